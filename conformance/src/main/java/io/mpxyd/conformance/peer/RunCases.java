package io.mpxyd.conformance.peer;

import io.mpxyd.conformance.link.Connection;
import io.mpxyd.conformance.link.Frame;
import io.mpxyd.conformance.link.Runs;
import io.mpxyd.conformance.link.Segments;
import io.mpxyd.conformance.raw.Handle;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.Mix;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Small requests that share a frame. */
final class RunCases {
  private static final int LENGTH = 10;

  private RunCases() {}

  static void declare(Cases.Group cases) {
    cases.add("LINK-33", "a run is so many SENDs", trial -> taken(trial, 5));
    cases.add(
        "LINK-33 MCM-38", "a run is held where the receives run out", trial -> taken(trial, 2));
    cases.add(
        "LINK-33 MCM-22",
        "the daemon's small SENDs arrive in order, in runs or not, across the ring's end",
        RunCases::sent);
    cases.add("LINK-33", "a run may mix kinds and lengths", RunCases::mixed);
    cases.add("LINK-33 MCM-35", "a run is refused at a WRITE with a wrong key", RunCases::refused);
    Frame one = send(LENGTH);
    Frame atomic = Segments.whole(Work.fetchAndAdd(Segments.REMOTE, 1)).with("length", 8);
    byte[] table = {Opcode.SEND, 0, 0, LENGTH};
    faulty(cases, "an atomic", () -> Runs.of(List.of(List.of(atomic))));
    faulty(cases, "an empty request", () -> Runs.of(List.of(List.of(one, send(0)))));
    faulty(cases, "no request", () -> Runs.of(List.of()));
    faulty(
        cases, "257 requests", () -> Runs.of(List.of(Collections.nCopies(256, one), List.of(one))));
    faulty(cases, "over 32 KiB", () -> Runs.of(List.of(List.of(send((32 << 10) - 3)))));
    faulty(cases, "a wrong count", () -> Frame.run(2, new byte[LENGTH], table));
    faulty(cases, "too few payload bytes", () -> Frame.run(1, new byte[LENGTH - 1], table));
    faulty(cases, "too many payload bytes", () -> Frame.run(1, new byte[LENGTH + 1], table));
    faulty(
        cases,
        "a table that is cut short",
        () -> Frame.run(1, new byte[LENGTH], new byte[] {Opcode.WRITE, 0, 0, LENGTH}));
  }

  private static void taken(Trial trial, int receives) throws IOException {
    Connection c = Connection.open(trial);
    List<Posted> posted = Stream.generate(() -> c.postReceive(LENGTH)).limit(receives).toList();
    List<Work> sends = Stream.generate(() -> Work.send(c.data(LENGTH))).limit(5).toList();
    sendRun(c, List.of(sends));
    if (receives < 5) {
      c.out.expectSignal(Wc.HELD, receives);
    } else {
      c.out.expectAnswered();
    }
    for (int i = 0; i < receives; i++) {
      c.expectReceipt(posted.get(i), sends.get(i));
    }
  }

  private static void mixed(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    List<Posted> posted = Stream.generate(() -> c.postReceive(200)).limit(3).toList();
    Span target = c.client.allocate(LENGTH);
    Handle handle = c.client.grant(target, Mix.RIGHT_WRITE | Mix.RIGHT_READ);
    Span written = c.data(LENGTH);
    List<Work> sends =
        List.of(Work.send(c.data(1)).withImmediate(-1), Work.send(c.data(99)).withImmediate(2));
    Work write = Work.write(handle, written).withImmediate(3);
    sendRun(c, List.of(sends, List.of(write)));
    c.out.expectAnswered();
    sendRun(c, List.of(List.of(Work.read(handle, target))));
    c.out.expectData(c.out.sent, written.bytes());
    c.expectReceipt(posted.get(0), sends.get(0));
    c.expectReceipt(posted.get(1), sends.get(1));
    c.expectReceipt(posted.get(2), write);
  }

  private static void refused(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Span target = c.client.allocate(LENGTH);
    Handle handle = c.client.grant(target, Mix.RIGHT_WRITE);
    Span first = c.data(LENGTH);
    sendRun(
        c,
        List.of(
            List.of(
                Work.write(handle, first),
                Work.write(Segments.REMOTE, c.data(LENGTH)),
                Work.write(handle, c.data(LENGTH)))));
    c.out.expectRefusal(WcStatus.REMOTE_ACCESS, 1, false);
    target.expect("the granted bytes", first.bytes());
  }

  private static void sent(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    c.ends.ourWrEnd = 7;
    c.establish().expectTransmission(Work.send(c.data(1)));
    List<Posted> posted =
        Stream.generate(() -> c.pair.sends.stage(Work.send(c.data(LENGTH)))).limit(30).toList();
    c.pair.sends.publish();
    for (Posted each : posted) {
      c.in.expect(each.work());
      c.in.answer();
      c.pair.expectSuccess(each);
    }
  }

  private static void faulty(Cases.Group cases, String fault, Supplier<Frame> run) {
    cases.add(
        "LINK-33 LINK-17",
        "a run with " + fault + " breaks the link",
        trial -> {
          Connection c = Connection.open(trial);
          c.link.send(c.out.number(run.get()));
          c.link
              .next("BYE")
              .expect(Frame.of(LinkFrames.BYE).with("slot", Cause.PROTOCOL_ERROR.code));
          c.pair.expectEnded(Cause.PROTOCOL_ERROR);
        });
  }

  private static void sendRun(Connection c, List<List<Work>> groups) {
    Frame run =
        Runs.of(
            groups.stream().map(group -> group.stream().map(Segments::whole).toList()).toList());
    c.link.send(c.out.number(run));
    c.out.sent += run.get("count") - 1;
  }

  private static Frame send(int length) {
    return Frame.wr(LinkFrames.FIRST | LinkFrames.LAST, Opcode.SEND).carrying(new byte[length]);
  }
}
