package io.mpxyd.conformance.peer;

import static io.mpxyd.conformance.link.Segments.REMOTE;

import io.mpxyd.conformance.link.Connection;
import io.mpxyd.conformance.link.Frame;
import io.mpxyd.conformance.link.Segments;
import io.mpxyd.conformance.raw.Handle;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.Mix;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;

/** The index rules of the WR ring and the WC ring, on both sides of each. */
final class RingCases {
  private static final int WRAPS = 3;

  private RingCases() {}

  static void declare(Cases.Group cases) {
    for (int end : List.of(1, 3, 15)) {
      cases.add(
          "MCM-22 MCM-23",
          "WRs wrap at a wr_end of " + end + ", and wait while the ring is full",
          trial -> wrsWrap(trial, end));
      cases.add("MCM-24", "WCs wrap at a wc_end of " + end, trial -> wcsWrap(trial, end));
    }
    cases.add("MCM-22 MCM-24", "rings of 65536 slots are taken", RingCases::largest);
    cases.add(
        "MCM-22", "WRs are taken through three wraps of the daemon's ring", RingCases::takesWrs);
    cases.add("MCM-23", "a WC that frees one slot lets one WR go", RingCases::oneSlot);
    cases.add(
        "MCM-24 MCM-26",
        "WCs are taken through three wraps of the daemon's ring",
        RingCases::takesWcs);
    cases.add(
        "MCM-25", "WCs wait while their ring is full, and a TAIL frees it", RingCases::fullWcRing);
    cases.add(
        "MCM-25", "the tail in a WR frees the WC ring, and no result is lost", RingCases::tailInWr);
    cases.add("MCM-26", "each WR has the last WC consumed", RingCases::tailRides);
    cases.add(
        "MCM-26", "an idle sender reports the tail after a result", RingCases::tailAfterResult);
    cases.add(
        "MCM-27", "a first WR in slot 0 ends the connection", trial -> badWr(trial, "slot", 0));
    cases.add(
        "MCM-27", "a WR that skips a slot ends the connection", trial -> badWr(trial, "slot", 2));
    cases.add(
        "MCM-27",
        "a WR with a WC tail that was never sent ends the connection",
        trial -> badWr(trial, "wc_tail", 1));
    cases.add(
        "MCM-27",
        "a repeated WR ends the connection, and is not applied twice",
        RingCases::repeatedWr);
    cases.add("MCM-27", "a WR that overfills the ring ends the connection", RingCases::overfilled);
    cases.add("MCM-27", "a TAIL that goes backwards ends the connection", RingCases::tailBackwards);
    cases.add("MCM-27", "a TAIL beyond the ring ends the connection", RingCases::tailBeyond);
    cases.add(
        "MCM-28", "a first WC in slot 0 ends the connection", trial -> badWc(trial, "slot", 0));
    cases.add(
        "MCM-28", "a WC that skips a slot ends the connection", trial -> badWc(trial, "slot", 2));
    cases.add(
        "MCM-28",
        "a WC for a WR that was never sent ends the connection",
        trial -> badWc(trial, "wr_tail", 2));
    cases.add(
        "MCM-28",
        "a WC whose tail is beyond the ring ends the connection",
        trial -> badWc(trial, "wr_tail", 513));
    cases.add(
        "MCM-28",
        "a repeated WC ends the connection, and completes nothing twice",
        RingCases::repeatedWc);
  }

  private static Connection open(Trial trial, int wrEnd, int wcEnd) throws IOException {
    Connection c = Connection.toListener(trial);
    c.ends.ourWrEnd = wrEnd;
    c.ends.ourWcEnd = wcEnd;
    return c.establish();
  }

  /** Each is one WR, as it has one byte. */
  private static List<Posted> postWrites(Connection c, int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> c.pair.post(Work.write(REMOTE.plus(i), c.data(1))))
        .toList();
  }

  private static void wrsWrap(Trial trial, int end) throws IOException {
    Connection c = open(trial, end, 255);
    List<Posted> writes = postWrites(c, WRAPS * (end + 1) + 1);
    for (Posted write : writes) {
      if (c.in.taken - c.in.answered == end) {
        c.expectQuiet();
        c.in.answer();
      }
      c.in.expect(write.work());
    }
    c.in.answer();
    writes.forEach(c.pair::expectSuccess);
  }

  private static void wcsWrap(Trial trial, int end) throws IOException {
    Connection c = open(trial, 511, end);
    for (int i = 0; i <= WRAPS * (end + 1); i++) {
      c.expectDelivery(Work.send(c.data(1)));
    }
  }

  private static void largest(Trial trial) throws IOException {
    open(trial, 0xffff, 0xffff).expectWorking();
  }

  private static void takesWrs(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    int count = WRAPS * (c.ends.theirWrEnd + 1) + 1;
    Span source = c.data(count);
    Span target = c.client.allocate(count);
    Handle handle = c.client.grant(target, Mix.RIGHT_WRITE);
    IntStream.range(0, count)
        .forEach(i -> c.out.send(Work.write(handle.plus(i), source.part(i, 1))));
    c.out.expectAnswered();
    target.expect("the target", source.bytes());
  }

  private static void oneSlot(Trial trial) throws IOException {
    Connection c = open(trial, 3, 255);
    List<Posted> writes = postWrites(c, 9);
    writes.subList(0, 3).forEach(each -> c.in.expect(each.work()));
    for (int i = 3; i < writes.size(); i++) {
      c.expectQuiet();
      c.in.answer(Frame.wc(0), c.in.answered + 1);
      c.in.expect(writes.get(i).work());
      c.pair.expectSuccess(writes.get(i - 3));
    }
  }

  private static void takesWcs(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    int end = c.ends.theirWcEnd;
    for (int wrap = 0; wrap < WRAPS; wrap++) {
      IntStream.range(0, end).forEach(i -> c.in.answer());
      c.in.expectTail(end / 2);
      c.expectTransmission(Work.send(c.data(1)));
    }
  }

  private static void fullWcRing(Trial trial) throws IOException {
    Connection c = open(trial, 511, 3);
    c.out.reportsTail = false;
    IntStream.range(0, 3).forEach(i -> c.expectDelivery(Work.send(c.data(1))));
    Work message = Work.send(c.data(8));
    Posted receive = c.postReceive(8);
    c.out.send(message);
    c.expectReceipt(receive, message);
    c.expectQuiet();
    c.out.reportTail();
    c.out.expectAnswered();
  }

  private static void tailInWr(Trial trial) throws IOException {
    Connection c = open(trial, 511, 1);
    Work add = Work.fetchAndAdd(c.client.grant(c.client.allocate(8), Mix.RIGHT_ATOMIC), 1);
    c.out.send(add);
    for (int wr = 1; wr <= 4; wr++) {
      c.out.reportsTail = false;
      c.out.send(add);
      c.out.expectValue(wr, wr - 1);
      c.expectQuiet();
      c.out.reportsTail = true;
      c.out.send(add);
    }
  }

  private static void tailRides(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    for (int i = 0; i < 4; i++) {
      c.expectTransmission(Work.send(c.data(1)));
      Expect.equal("WCs after the tail of the last WR", 1, c.in.outstandingWcs());
    }
  }

  private static void tailAfterResult(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.in.expect(c.pair.post(Work.fetchAndAdd(REMOTE, 1)).work());
    c.in.answer(Frame.wc(Wc.VALUE), 1);
    c.in.expectTail(0);
    c.in.answerRead(c.in.expect(c.pair.post(Work.read(REMOTE, c.data(1))).work()), new byte[1]);
    c.in.expectTail(0);
  }

  private static void badWr(Trial trial, String field, int value) throws IOException {
    Connection c = Connection.open(trial);
    Connection bystander = c.sibling().establish();
    Span target = c.client.allocate(8);
    Work write = Work.write(c.client.grant(target, Mix.RIGHT_WRITE), c.data(8));
    c.link.send(c.out.number(Segments.whole(write)).with(field, value));
    c.expectProtocolError();
    target.expectUntouched("the target");
    bystander.expectWorking();
  }

  private static void repeatedWr(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Span word = c.client.allocate(8);
    Frame add =
        c.out.number(Segments.whole(Work.fetchAndAdd(c.client.grant(word, Mix.RIGHT_ATOMIC), 1)));
    c.link.send(add);
    c.link.send(add);
    c.expectEnd(Cause.PROTOCOL_ERROR, 1, false);
    Expect.equal("the word", 1, RequestCases.valueOf(word));
  }

  private static void overfilled(Trial trial) throws IOException {
    Connection c = open(trial, 511, 1);
    c.out.reportsTail = false;
    // This fills the WC ring, so that nothing more can be answered.
    c.expectDelivery(Work.send(c.data(1)));
    for (int i = 0; i <= c.ends.theirWrEnd; i++) {
      c.link.send(c.out.number(Segments.whole(Work.write(REMOTE))));
    }
    c.expectEnd(Cause.PROTOCOL_ERROR, 1L + c.ends.theirWrEnd, false);
  }

  private static void tailBackwards(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.expectDelivery(Work.send(c.data(1)));
    c.out.reportTail();
    c.link.send(c.out.tail(0));
    c.expectEnd(Cause.PROTOCOL_ERROR, 1, false);
  }

  private static void tailBeyond(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.link.send(c.out.tail(c.ends.ourWcEnd + 1L));
    c.expectProtocolError();
  }

  private static void badWc(Trial trial, String field, int value) throws IOException {
    Connection c = Connection.open(trial);
    Connection bystander = c.sibling().establish();
    Posted write = postWrites(c, 1).get(0);
    c.in.expect(write.work());
    c.link.send(c.in.number(Frame.wc(0), 1).with(field, value));
    c.expectProtocolError();
    EndingCases.expectFailure(c, write, WcStatus.FLUSHED, true);
    bystander.expectWorking();
  }

  private static void repeatedWc(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    List<Posted> writes = postWrites(c, 2);
    writes.forEach(each -> c.in.expect(each.work()));
    Frame wc = c.in.number(Frame.wc(0), 1);
    c.link.send(wc);
    c.link.send(wc);
    c.expectProtocolError();
    c.pair.expectSuccess(writes.get(0));
    c.pair.expectFailure(writes.get(1), WcStatus.FLUSHED);
    c.pair.expectNoMore();
  }
}
