package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.protocol.mcm.Progress;

/**
 * When a connection last got something done, or had nothing to do. A new link is no sign of that: a
 * path can pass every handshake and no payload. It is worked out only when the connection moves.
 */
final class Headway {
  private long progressedAt;
  private long runningSince;

  /** The last moment at which the link that it left is known to have worked. */
  private long soundAt;

  /** Whether work went out on that link, and no later round trip shows that any arrived. */
  private boolean inDoubt;

  /** The WRs that the two sides had placed and answered, at the last resume. */
  private long done;

  private long doneByUs;

  Headway(long now) {
    progressedAt = now;
    soundAt = now;
  }

  long progressedAt() {
    return progressedAt;
  }

  void onRunning(long now) {
    runningSince = now;
  }

  void onLeft(Seat seat, long now) {
    Link link = seat.link;
    soundAt = Math.max(Math.max(runningSince, link.lastEchoed()), now - link.silenceNanos());
    inDoubt = seat.sentWork && link.lastEchoed() <= runningSince;
    if (!inDoubt) {
      progressedAt = soundAt;
    }
  }

  void onPaused(Progress ours) {
    doneByUs = ours.placed() + ours.answered();
  }

  /** Returns whether the link that it left carried none of its work. */
  boolean onResumed(Progress theirs) {
    long before = done;
    done = doneByUs + theirs.placed() + theirs.answered();
    if (done != before) {
      progressedAt = soundAt;
    }
    return inDoubt && done == before;
  }
}
