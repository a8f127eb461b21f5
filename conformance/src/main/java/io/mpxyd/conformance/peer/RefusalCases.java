package io.mpxyd.conformance.peer;

import static io.mpxyd.conformance.link.Segments.REMOTE;

import io.mpxyd.conformance.link.Connection;
import io.mpxyd.conformance.link.Frame;
import io.mpxyd.conformance.link.Segments;
import io.mpxyd.conformance.raw.Handle;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import java.io.IOException;
import java.util.List;

/** Every status that a WC can have, from the daemon and to it. */
final class RefusalCases {
  private static final int ALL_RIGHTS = Mix.RIGHT_READ | Mix.RIGHT_WRITE | Mix.RIGHT_ATOMIC;
  private static final int GRANTED = 64;

  private RefusalCases() {}

  static void declare(Cases.Group cases) {
    denied(
        cases,
        "a WRITE with a wrong key",
        ALL_RIGHTS,
        (c, at) -> Work.write(new Handle(at.address(), ~at.key()), c.data(8)));
    denied(
        cases,
        "a WRITE without the right",
        Mix.RIGHT_READ | Mix.RIGHT_ATOMIC,
        (c, at) -> Work.write(at, c.data(8)));
    denied(
        cases,
        "a READ without the right",
        Mix.RIGHT_WRITE | Mix.RIGHT_ATOMIC,
        (c, at) -> Work.read(at, c.data(8)));
    denied(
        cases,
        "an atomic without the right",
        Mix.RIGHT_READ | Mix.RIGHT_WRITE,
        (c, at) -> Work.fetchAndAdd(at, 1));
    denied(
        cases,
        "a WRITE that starts before its grant",
        ALL_RIGHTS,
        (c, at) -> Work.write(at.plus(-1), c.data(8)));
    denied(
        cases,
        "a WRITE whose last segment would pass its grant",
        ALL_RIGHTS,
        (c, at) -> Work.write(at, c.data(GRANTED + 1)));
    denied(
        cases,
        "a READ whose range wraps at 2^64",
        ALL_RIGHTS,
        (c, at) -> Work.read(new Handle(-4, at.key()), c.data(8)));
    refused(
        cases,
        "a misaligned atomic",
        ALL_RIGHTS,
        (c, at) -> Work.fetchAndAdd(at.plus(4), 1),
        WcStatus.REMOTE_INVALID_REQUEST,
        Cause.MISALIGNED);
    cases.add(
        "MCM-35", "a SEND that is longer than its receive gets status 9", RefusalCases::tooLong);
    cases.add(
        "MCM-35", "a SEND whose receive has no memory gets status 11", RefusalCases::noMemory);
    cases.add(
        "MCM-36",
        "a grant that closes between two segments gets status 10, with PARTIAL",
        RefusalCases::grantCloses);
    cases.add(
        "MCM-36",
        "a receive's region that closes between two segments gets status 11, with PARTIAL",
        RefusalCases::regionCloses);
    declareSenders(cases);
  }

  private static void declareSenders(Cases.Group cases) {
    takes(
        cases,
        "status 10 fails a WRITE",
        Opcode.WRITE,
        WcStatus.REMOTE_ACCESS,
        0,
        Cause.ACCESS_DENIED);
    takes(
        cases,
        "status 10 fails a READ",
        Opcode.READ,
        WcStatus.REMOTE_ACCESS,
        0,
        Cause.ACCESS_DENIED);
    takes(
        cases,
        "status 10 with PARTIAL marks its request",
        Opcode.WRITE,
        WcStatus.REMOTE_ACCESS,
        Wc.PARTIAL,
        Cause.ACCESS_DENIED);
    takes(
        cases,
        "status 9 fails a SEND",
        Opcode.SEND,
        WcStatus.REMOTE_INVALID_REQUEST,
        0,
        Cause.RECEIVE_TOO_SMALL);
    takes(
        cases,
        "status 9 fails an atomic",
        Opcode.FETCH_AND_ADD,
        WcStatus.REMOTE_INVALID_REQUEST,
        0,
        Cause.MISALIGNED);
    takes(
        cases,
        "status 11 fails a SEND",
        Opcode.SEND,
        WcStatus.REMOTE_OPERATION,
        0,
        Cause.REGION_CLOSED);
    cases.add("MCM-28", "each other status ends the connection", RefusalCases::otherStatuses);
    cases.add(
        "MCM-28",
        "a status while nothing is unanswered ends the connection",
        trial -> unasked(trial, Frame.wc(0).with("status", WcStatus.REMOTE_ACCESS)));
    cases.add(
        "MCM-28",
        "REWIND while nothing is unanswered ends the connection",
        trial -> unasked(trial, Frame.wc(Wc.REWIND)));
  }

  private interface Request {
    Work of(Connection c, Handle grant);
  }

  private static void denied(Cases.Group cases, String what, int rights, Request request) {
    refused(cases, what, rights, request, WcStatus.REMOTE_ACCESS, Cause.ACCESS_DENIED);
  }

  private static void refused(
      Cases.Group cases, String what, int rights, Request request, int status, Cause cause) {
    cases.add(
        "MCM-35",
        what + " gets status " + status,
        trial -> {
          Connection c = Connection.open(trial);
          Span target = c.client.allocate(GRANTED);
          expectRefusal(c, request.of(c, c.client.grant(target, rights)), status, cause);
          target.expectUntouched("the grant");
        });
  }

  /** Sends it, in two segments if it can be cut, between two good WRITEs. */
  private static void expectRefusal(Connection c, Work bad, int status, Cause cause) {
    Span source = c.data(2);
    Span target = c.client.allocate(2);
    Handle handle = c.client.grant(target, Mix.RIGHT_WRITE);
    c.out.send(Work.write(handle, source.part(0, 1)));
    c.out.send(bad, Opcode.isAtomic(bad.opcode()) ? new int[0] : new int[] {1});
    c.out.send(Work.write(handle.plus(1), source.part(1, 1)));
    c.out.expectRefusal(status, 1, false);
    c.expectQuiet();
    target.expect("the targets of the WRITEs before and after", new byte[] {source.bytes()[0], 0});
    c.end(cause, 0, false);
    c.link.expectService();
  }

  private static void tooLong(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Posted receive = c.postReceive(8);
    expectRefusal(
        c, Work.send(c.data(9)), WcStatus.REMOTE_INVALID_REQUEST, Cause.RECEIVE_TOO_SMALL);
    c.pair.expectFailure(receive, WcStatus.LOCAL_LENGTH);
    receive.work().spans().get(0).expectUntouched("the receive");
  }

  private static void noMemory(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Span region = c.client.mapRegion(4096);
    Posted receive = c.pair.post(Work.receive(region));
    c.client.session.call(Message.freeRegion(region.region()));
    expectRefusal(c, Work.send(c.data(9)), WcStatus.REMOTE_OPERATION, Cause.REGION_CLOSED);
    c.pair.expectFailure(receive, WcStatus.LOCAL_PROTECTION);
  }

  private static void grantCloses(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Span target = c.client.allocate(30);
    Handle handle = c.client.grant(target, Mix.RIGHT_WRITE);
    closesMidway(
        c,
        Work.write(handle, c.data(30)),
        Message.of(MixOp.GRANT_CLOSE, handle.key()),
        WcStatus.REMOTE_ACCESS);
    target.part(10, 20).expectUntouched("the rest of the target");
  }

  private static void regionCloses(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Span region = c.client.mapRegion(4096);
    c.pair.post(Work.receive(region));
    closesMidway(
        c, Work.send(c.data(30)), Message.freeRegion(region.region()), WcStatus.REMOTE_OPERATION);
    region.part(10, 20).expectUntouched("the rest of the receive");
  }

  private static void closesMidway(Connection c, Work work, Message close, int status) {
    c.out.send(Segments.of(work, 0, 10));
    c.out.expectAnswered();
    c.client.session.call(close);
    c.out.send(Segments.of(work, 10, 20));
    c.out.expectRefusal(status, 1, true);
    c.link.expectService();
  }

  private static void takes(
      Cases.Group cases, String title, int opcode, int status, int flags, Cause cause) {
    cases.add(
        "MCM-37",
        title + ", and the connection ends with " + cause,
        trial -> {
          Connection c = Connection.open(trial);
          Posted before = c.pair.post(Work.write(REMOTE, c.data(1)));
          Posted failing =
              c.pair.post(
                  Opcode.isAtomic(opcode)
                      ? Work.fetchAndAdd(REMOTE, 1)
                      : Work.of(opcode, REMOTE, c.data(1)));
          Posted after = c.pair.post(Work.write(REMOTE, c.data(1)));
          c.in.expect(before.work());
          c.in.expect(failing.work());
          c.in.answer(Frame.wc(flags).with("status", status), 1);
          c.expectEnd(cause, 0, false);
          c.pair.expectSuccess(before);
          EndingCases.expectFailure(c, failing, status, flags == Wc.PARTIAL);
          EndingCases.expectFailure(c, after, WcStatus.FLUSHED, false);
          c.pair.expectNoMore();
        });
  }

  private static void otherStatuses(Trial trial) throws IOException {
    Connection first = Connection.open(trial);
    for (int status : List.of(1, 2, 4, 5, 8, 12, 21, 255)) {
      Connection c = first.sibling().establish();
      Posted send = c.pair.post(Work.send(c.data(1)));
      c.in.expect(send.work());
      c.in.answer(Frame.wc(0).with("status", status), 0);
      c.expectProtocolError();
      c.pair.expectFailure(send, WcStatus.FLUSHED);
    }
  }

  private static void unasked(Trial trial, Frame wc) throws IOException {
    Connection c = Connection.open(trial);
    c.in.answer(wc, 0);
    c.expectProtocolError();
  }
}
