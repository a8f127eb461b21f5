package io.mpxyd.daemon.proxy;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Stall;
import io.mpxyd.protocol.mcm.RingIndex;
import org.jspecify.annotations.Nullable;

/** Since when proxy-out has been held up, for the statistics. */
final class SendStalls {
  private final Proxy proxy;
  private long heldSince;
  private long ringFullSince;

  /** The WR ring's tail when it was last found full. */
  private long ringFullAt = -1;

  SendStalls(Proxy proxy) {
    this.proxy = proxy;
  }

  void onHeld() {
    heldSince = proxy.timers.now();
  }

  void onRingFull(RingIndex wrs) {
    if (ringFullAt != wrs.tail()) {
      ringFullAt = wrs.tail();
      ringFullSince = proxy.timers.now();
      proxy.counters.increment(Counter.MCM_MX_WR_STALL);
    }
  }

  @Nullable Stall describe(boolean held, long linkFullSince, RingIndex wrs) {
    if (held) {
      return new Stall(Stall.Reason.NO_PEER_RECEIVE, heldSince);
    }
    if (linkFullSince >= 0) {
      return new Stall(Stall.Reason.LINK_FULL, linkFullSince);
    }
    boolean ringFull = wrs.isFull() && ringFullAt == wrs.tail();
    return ringFull ? new Stall(Stall.Reason.WR_RING_FULL, ringFullSince) : null;
  }
}
