package io.mpxyd.daemon.proxy.out;

import io.mpxyd.daemon.proxy.pair.PairState;
import io.mpxyd.daemon.proxy.queue.Request;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Stall;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.RingIndex;
import org.jspecify.annotations.Nullable;

/** Since when proxy-out has been held up, for the statistics. */
final class SendStalls {
  /** An answer is always awaited for a moment. */
  private static final long PATIENCE_NANOS = 250_000_000;

  private final PairState pair;
  private long unansweredSince;
  private long heldSince;
  private long ringFullSince;

  /** The WR ring's tail when it was last found full. */
  private long ringFullAt = -1;

  SendStalls(PairState pair) {
    this.pair = pair;
  }

  void beforeWr(RingIndex wrs) {
    if (wrs.outstanding() == 0) {
      onProgress();
    }
  }

  void onProgress() {
    unansweredSince = pair.timers.now();
  }

  void onHeld() {
    heldSince = pair.timers.now();
  }

  void onRingFull(RingIndex wrs) {
    if (ringFullAt != wrs.tail()) {
      ringFullAt = wrs.tail();
      ringFullSince = pair.timers.now();
      pair.counters.increment(Counter.MCM_MX_WR_STALL);
    }
  }

  @Nullable Stall describe(
      boolean held, @Nullable Request oldest, long linkFullSince, RingIndex wrs) {
    // The peer holds any other request for its copies or its budget.
    if (held
        && oldest != null
        && Opcode.takesReceive(oldest.opcode)
        && oldest.firstWr == Request.UNSENT) {
      return new Stall(Stall.Reason.NO_PEER_RECEIVE, heldSince);
    }
    Stall limited = pair.valve == null ? null : pair.valve.stall();
    if (limited != null) {
      return limited;
    }
    if (linkFullSince >= 0) {
      return new Stall(Stall.Reason.LINK_FULL, linkFullSince);
    }
    if (wrs.isFull() && ringFullAt == wrs.tail()) {
      return new Stall(Stall.Reason.WR_RING_FULL, ringFullSince);
    }
    boolean late = pair.timers.now() - unansweredSince >= PATIENCE_NANOS;
    return late && (held || wrs.outstanding() > 0)
        ? new Stall(Stall.Reason.NO_ANSWER, unansweredSince)
        : null;
  }
}
