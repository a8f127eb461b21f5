package io.mpxyd.conformance.link;

import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Wc;

/** The suite as a connection's sender. It numbers WRs, and holds each WC to the rings' rules. */
public final class Sender {
  /** Counts of WRs. */
  public long sent;

  public long answered;

  /** Whether it tells the daemon of the WCs that it has consumed without being asked. */
  public boolean reportsTail = true;

  private final Connection connection;
  private long consumed;
  private long reported;

  Sender(Connection connection) {
    this.connection = connection;
  }

  /** Sends a request, cut after each of those lengths. */
  public void send(Work work, int... cuts) {
    int from = 0;
    for (int length : cuts) {
      send(Segments.of(work, from, length));
      from += length;
    }
    send(Segments.of(work, from, Segments.total(work) - from));
  }

  /** Waits for room in the ring first. */
  public void send(Frame wr) {
    while (sent - answered == connection.ends.theirWrEnd) {
      expectPlain(takeWc());
    }
    connection.link.send(number(wr));
  }

  /** Makes it the next WR, and does not send it. */
  public Frame number(Frame wr) {
    if (reportsTail) {
      reported = consumed;
    }
    Ends ends = connection.ends;
    return wr.with("connection", ends.theirNumber)
        .with("slot", ++sent & ends.theirWrEnd)
        .with("wc_tail", reported & ends.ourWcEnd);
  }

  public void reportTail() {
    reported = consumed;
    connection.link.send(tail(reported & connection.ends.ourWcEnd));
  }

  public Frame tail(long slot) {
    return Frame.of(LinkFrames.TAIL)
        .with("connection", connection.ends.theirNumber)
        .with("slot", slot);
  }

  /** Takes WCs that only acknowledge, until all that was sent is answered. */
  public void expectAnswered() {
    while (answered < sent) {
      expectPlain(takeWc());
    }
  }

  public void expectData(long wr, byte[] bytes) {
    expect(Frame.wc(Wc.DATA).carrying(bytes), wr, wr - 1);
  }

  public void expectValue(long wr, long value) {
    expect(Frame.wc(Wc.VALUE).with("value", value), wr, wr - 1);
  }

  /** Checks for HELD or REWIND after so many WRs. */
  public void expectSignal(int flag, long placed) {
    expect(Frame.wc(flag), placed, placed);
  }

  public void expectRefusal(int status, long placed, boolean partial) {
    expect(Frame.wc(partial ? Wc.PARTIAL : 0).with("status", status), placed, placed);
  }

  /** Takes back the WRs that have not been answered. */
  public void rewind() {
    sent = answered;
  }

  public Frame takeWc() {
    Ends ends = connection.ends;
    Frame wc = connection.next("a WC", each -> each.is(LinkFrames.WC));
    Expect.that("the next frame", wc.is(LinkFrames.WC), "a WC", wc);
    wc.expect("connection", ends.ourNumber).expect("slot", ++consumed & ends.ourWcEnd);
    Expect.that(
        "outstanding WCs",
        consumed - reported <= ends.ourWcEnd,
        "at most " + ends.ourWcEnd,
        consumed - reported);
    long tail = answered + ((wc.get("wr_tail") - answered) & ends.theirWrEnd);
    Expect.that(
        "wr_tail of WC",
        wc.get("wr_tail") <= ends.theirWrEnd && tail <= sent,
        "a slot from " + (answered & ends.theirWrEnd) + " to " + (sent & ends.theirWrEnd),
        wc);
    answered = tail;
    if (reportsTail && consumed - reported > ends.ourWcEnd / 2) {
      reportTail();
    }
    return wc;
  }

  void restart(long placed, long answeredBefore) {
    sent = placed;
    answered = answeredBefore;
    consumed = 0;
    reported = 0;
  }

  /** WCs that only acknowledge may come first, for the WRs up to the last that is plain. */
  private void expect(Frame expected, long tail, long lastPlain) {
    Frame wc = takeWc();
    while (wc.get("flags") == 0 && wc.get("status") == 0 && answered <= lastPlain) {
      wc = takeWc();
    }
    wc.expect(
        expected
            .adopt(wc, "slot", "connection", "credits")
            .with("wr_tail", tail & connection.ends.theirWrEnd));
  }

  private static void expectPlain(Frame wc) {
    wc.expect(Frame.wc(0).adopt(wc, "slot", "connection", "wr_tail", "credits"));
  }
}
