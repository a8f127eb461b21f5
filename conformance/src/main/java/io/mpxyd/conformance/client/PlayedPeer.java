package io.mpxyd.conformance.client;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixOp;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.stream.IntStream;

/** The client's queue pair as its daemon sees it, and the program at the other end. */
final class PlayedPeer {
  private static final long ADDRESS = 0x7f6e5d4c3b2a1000L;
  private static final int KEY = 0xc1d2e3f4;
  private static final int MOST_BYTES = 4096;

  /** How many looks an answer waits before it is read, unless all that are due have come. */
  private static final int LATENESS = 4;

  private final PlayedDaemon daemon;
  private final int token;
  private final WorkSide sends;
  private final WorkSide receives;
  private final ClientMemory.Watched completions;
  private long written;
  private long released;
  private int delivered;
  private int answered;
  private int looks;

  /** A work ring, and how far the daemon has come in it. */
  private static final class WorkSide {
    final ClientMemory.Watched watched;
    long posted;
    long ended;

    WorkSide(ClientMemory.Watched watched) {
      this.watched = watched;
    }

    long waiting() {
      if (watched.isWorthALook()) {
        long produced = watched.ring.produced();
        long most = ended + watched.ring.slots();
        Expect.that(
            "produced of a work ring",
            produced >= posted && produced <= most,
            posted + " to " + most,
            produced);
        posted = produced;
      }
      return posted - ended;
    }

    ByteBuffer oldest(int bytes) {
      return watched
          .ring
          .bytes()
          .slice(watched.ring.slotAt(ended), bytes)
          .order(ByteOrder.LITTLE_ENDIAN);
    }
  }

  PlayedPeer(
      PlayedDaemon daemon,
      int token,
      ClientMemory.Watched sends,
      ClientMemory.Watched receives,
      ClientMemory.Watched completions) {
    this.daemon = daemon;
    this.token = token;
    this.sends = new WorkSide(sends);
    this.receives = new WorkSide(receives);
    this.completions = completions;
  }

  /** The entry comes before its event here, and after it at the end. */
  void accept() {
    put(0, 0, 0, 0, CompletionSlot.outcome(CompletionSlot.KIND_ESTABLISHED, 0, 0));
    byte[] handle = ByteBuffer.allocate(20).putLong(ADDRESS).putInt(KEY).putLong(1 << 20).array();
    daemon.socket.send(
        Message.of(MixOp.CM_REP)
            .with(MixCm.QP_ID, PlayedDaemon.PAIR)
            .with(McmMsg.VER, MixCm.MSG_AT, 1)
            .with(McmMsg.OP, MixCm.MSG_AT, CmOp.REP.code)
            .with(McmMsg.P_SIZE, MixCm.MSG_AT, handle.length)
            .with(McmMsg.P_DATA, MixCm.MSG_AT, handle));
  }

  /** Sends so many messages, of which at most so many are unanswered, and checks each answer. */
  void exchange(int messages, int atOnce) {
    while (answered < messages) {
      int before = delivered + answered;
      daemon.await(
          "a receive, or the answer to message " + answered + ", and the doorbell",
          () -> {
            if (delivered < Math.min(messages, answered + atOnce) && receives.waiting() > 0) {
              deliver(message(delivered), immediate(delivered++));
            } else if (isAnswerDue()) {
              takeAnswer(WcStatus.SUCCESS);
            }
            return delivered + answered > before;
          });
    }
  }

  void failAnAnswer() {
    daemon.await("a receive", () -> receives.waiting() > 0);
    deliver(message(delivered), immediate(delivered++));
    daemon.await("an answer", () -> sends.waiting() > 0);
    takeAnswer(WcStatus.REMOTE_ACCESS);
  }

  void sendLast() {
    daemon.await("a receive", () -> receives.waiting() > 0);
    deliver(new byte[0], 0);
  }

  /** Flushes the receives but for one, as if that had been posted too late. */
  void end(Cause cause) {
    while (receives.waiting() > 1 && hasRoom()) {
      finish(receives, true, 0, 0, CompletionSlot.outcome(Opcode.RECEIVE, WcStatus.FLUSHED, 0));
    }
    daemon.socket.send(
        Message.of(MixOp.ENDED)
            .with(MixEnded.QP_ID, PlayedDaemon.PAIR)
            .with(MixEnded.CAUSE, cause.code)
            .with(MixEnded.TEXT, "the suite ended it"));
    if (hasRoom()) {
      put(
          sends.ended,
          receives.ended,
          0,
          0,
          CompletionSlot.outcome(CompletionSlot.KIND_ENDED, 0, 0));
    }
  }

  private boolean isAnswerDue() {
    long waiting = sends.waiting();
    return waiting > 0 && (waiting >= delivered - answered || ++looks % LATENESS == 0);
  }

  private static byte[] message(int number) {
    return Span.pattern(number, number % 9 == 8 ? MOST_BYTES : 1 + number * 37 % 700);
  }

  /** 0 stands for none. */
  private static int immediate(int number) {
    return number % 3 == 0 ? 0x10203 + number : 0;
  }

  private void deliver(byte[] message, int immediate) {
    ByteBuffer slot = receives.oldest(WorkSlot.RECEIVE_BYTES);
    List<Span> spans = spansOf(slot);
    int room = spans.stream().mapToInt(Span::length).sum();
    Expect.that("a receive", room >= MOST_BYTES, "at least 4096 bytes", room);
    int at = 0;
    for (Span span : spans) {
      int bytes = Math.min(span.length(), message.length - at);
      span.view().put(message, at, bytes);
      at += bytes;
    }
    int flags = immediate == 0 ? 0 : CompletionSlot.HAS_IMMEDIATE;
    finish(
        receives,
        true,
        immediate,
        message.length,
        CompletionSlot.outcome(Opcode.RECEIVE, 0, flags));
  }

  private void takeAnswer(int status) {
    Expect.that("the client's requests", answered < delivered, "one for each message", "one more");
    ByteBuffer slot = sends.oldest(WorkSlot.SEND_BYTES);
    long head = slot.getLong(WorkSlot.OPCODE);
    int immediate = immediate(answered);
    String what = " of the answer to message " + answered;
    Expect.equal(
        "the opcode" + what,
        immediate == 0 ? Opcode.SEND : Opcode.WRITE_WITH_IMM,
        WorkSlot.opcode(head));
    if (immediate != 0) {
      Expect.equal("the immediate" + what, immediate, WorkSlot.immediate(head));
      Expect.equal(
          "remote_address" + what, ADDRESS + immediate, slot.getLong(WorkSlot.REMOTE_ADDRESS));
      Expect.equal("remote_key" + what, KEY, slot.getInt(WorkSlot.REMOTE_KEY));
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    spansOf(slot).forEach(span -> bytes.writeBytes(span.bytes()));
    Expect.bytes("the bytes" + what, message(answered++), bytes.toByteArray());
    boolean succeeded = status == WcStatus.SUCCESS;
    finish(
        sends,
        !succeeded || WorkSlot.isSignalled(head),
        0,
        succeeded ? bytes.size() : 0,
        CompletionSlot.outcome(WorkSlot.opcode(head), status, 0));
  }

  private List<Span> spansOf(ByteBuffer slot) {
    int count = WorkSlot.spanCount(slot.getLong(WorkSlot.OPCODE));
    Expect.that("span_count", count >= 1 && count <= Limits.MAX_SPANS, "1 to 4", count);
    Span first = spanAt(slot, WorkSlot.SPAN);
    if (count == 1) {
      return List.of(first);
    }
    Expect.equal(
        "the length of a list of spans", (long) count * WorkSlot.SPAN_BYTES, first.length());
    return IntStream.range(0, count)
        .mapToObj(i -> spanAt(first.view(), i * WorkSlot.SPAN_BYTES))
        .toList();
  }

  private Span spanAt(ByteBuffer bytes, int at) {
    return daemon.memory.span(
        bytes.getInt(at + WorkSlot.SPAN_REGION),
        bytes.getLong(at + WorkSlot.SPAN_OFFSET),
        bytes.getInt(at + WorkSlot.SPAN_LENGTH));
  }

  private void finish(WorkSide side, boolean completes, long value, int length, int outcome) {
    long id = side.oldest(WorkSlot.RECEIVE_BYTES).getLong(WorkSlot.ID);
    int position = (int) side.ended++;
    if (completes) {
      put(id, value, position, length, outcome);
    }
    side.watched.ring.release(side.ended);
    side.watched.wake();
  }

  private void put(long id, long value, int position, int length, int outcome) {
    daemon.await("room in the completion ring, and the doorbell", this::hasRoom);
    Ring ring = completions.ring;
    CompletionSlot.put(
        ring.bytes(), ring.slotAt(written++), id, value, token, position, length, outcome);
    ring.produce(written);
    completions.wake();
  }

  private boolean hasRoom() {
    if (written - released == completions.ring.slots() && completions.isWorthALook()) {
      long seen = completions.ring.released();
      Expect.that(
          "released of the completion ring",
          seen >= released && seen <= written,
          released + " to " + written,
          seen);
      released = seen;
    }
    return written - released < completions.ring.slots();
  }
}
