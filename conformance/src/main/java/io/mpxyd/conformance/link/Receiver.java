package io.mpxyd.conformance.link;

import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Wc;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The suite as a connection's receiver. It numbers WCs, and holds each WR to the rings' rules. */
public final class Receiver {
  /** Counts of WRs. */
  public long taken;

  public long answered;
  public int credits = 1000;

  private final Connection connection;
  private long wcs;
  private long wcsReleased;

  Receiver(Connection connection) {
    this.connection = connection;
  }

  /** Checks every byte of a request's WRs, however it is cut, and returns their lengths. */
  public List<Integer> expect(Work work) {
    return expectFrom(work, 0);
  }

  public List<Integer> expectFrom(Work work, int start) {
    List<Integer> lengths = new ArrayList<>();
    int from = start;
    do {
      if (!lengths.isEmpty() && taken - answered == connection.ends.ourWrEnd) {
        answer();
      }
      lengths.add(expectSegment(work, from));
      from += lengths.get(lengths.size() - 1);
    } while (from < Segments.total(work));
    return lengths;
  }

  /** Checks the next WR, and returns its length. */
  public int expectSegment(Work work, int from) {
    Frame wr = takeWr();
    long length = wr.get("length");
    int most = Math.min(Segments.total(work) - from, LinkFrames.MAX_SEGMENT_BYTES);
    int least = Math.min(1, most);
    Expect.that("length of WR", length >= least && length <= most, least + " to " + most, wr);
    wr.expect(Segments.of(work, from, (int) length).adopt(wr, "slot", "connection", "wc_tail"));
    return (int) length;
  }

  /** Acknowledges all that has been taken. */
  public void answer() {
    answer(Frame.wc(0), taken);
  }

  /** Sends a WC whose tail is that WR. It waits for room in the ring first. */
  public void answer(Frame wc, long tail) {
    while (wcs - wcsReleased == connection.ends.theirWcEnd) {
      takeTail();
    }
    connection.link.send(number(wc, tail));
  }

  /** Answers the WRs of the oldest READ, which have those lengths. */
  public void answerRead(List<Integer> lengths, byte[] bytes) {
    int from = 0;
    for (int length : lengths) {
      answer(
          Frame.wc(Wc.DATA).carrying(Arrays.copyOfRange(bytes, from, from + length)), answered + 1);
      from += length;
    }
  }

  /** Sends HELD or REWIND, and forgets the WRs after so many. */
  public void signal(int flag, long placed) {
    answer(Frame.wc(flag), placed);
    taken = placed;
  }

  /** Makes it the next WC, and does not send it. */
  public Frame number(Frame wc, long tail) {
    Ends ends = connection.ends;
    answered = tail;
    return wc.with("connection", ends.theirNumber)
        .with("slot", ++wcs & ends.theirWcEnd)
        .with("wr_tail", tail & ends.ourWrEnd)
        .with("credits", credits);
  }

  /** Waits for TAILs, until at most so many WCs are outstanding. */
  public void expectTail(long outstanding) {
    while (wcs - wcsReleased > outstanding) {
      takeTail();
    }
  }

  public long outstandingWcs() {
    return wcs - wcsReleased;
  }

  void restart(long placed, long answeredBefore) {
    taken = placed;
    answered = answeredBefore;
    wcs = 0;
    wcsReleased = 0;
  }

  private Frame takeWr() {
    Ends ends = connection.ends;
    Frame wr = connection.next("a WR", each -> each.is(LinkFrames.WR) || each.is(LinkFrames.TAIL));
    while (wr.is(LinkFrames.TAIL)) {
      onTail(wr);
      wr = connection.next("a WR", each -> each.is(LinkFrames.WR) || each.is(LinkFrames.TAIL));
    }
    Expect.that("the next frame", wr.is(LinkFrames.WR), "a WR", wr);
    wr.expect("connection", ends.ourNumber).expect("slot", ++taken & ends.ourWrEnd);
    Expect.that(
        "outstanding WRs",
        taken - answered <= ends.ourWrEnd,
        "at most " + ends.ourWrEnd,
        taken - answered);
    release(wr, "wc_tail");
    return wr;
  }

  private void takeTail() {
    onTail(connection.next("a TAIL", each -> each.is(LinkFrames.TAIL)));
  }

  private void onTail(Frame tail) {
    release(
        tail.expect(
            Frame.of(LinkFrames.TAIL)
                .with("connection", connection.ends.ourNumber)
                .adopt(tail, "slot")),
        "slot");
  }

  private void release(Frame frame, String field) {
    int end = connection.ends.theirWcEnd;
    long tail = wcsReleased + ((frame.get(field) - wcsReleased) & end);
    Expect.that(
        "the WC tail",
        frame.get(field) <= end && tail <= wcs,
        "a slot from " + (wcsReleased & end) + " to " + (wcs & end),
        frame);
    wcsReleased = tail;
  }
}
