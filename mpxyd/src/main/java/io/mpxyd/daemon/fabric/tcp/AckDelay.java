package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.time.Timers;

/**
 * Decides whether a link's acknowledgements wait for a reply while the engine sleeps. Sent alone,
 * they double a round trip's packets and wake-ups. But a sender may be waiting for them, so they
 * wait only once replies have kept following, and ever more rarely if that then fails.
 */
final class AckDelay {
  private static final long LONGEST_NANOS = 1_000_000;
  private static final int LEAST_STREAK = 16;
  private static final int MOST_STREAK = 1 << 16;

  /** So many spared packets make up for one wait in vain. */
  private static final int WORTH_A_MISS = 64;

  private final Timers timers;
  private int needed = LEAST_STREAK;

  /** How many in a row have had a reply soon after them, or with them. */
  private int streak;

  private boolean holding;
  private boolean awaitsReply;
  private long awaitedUntil;

  AckDelay(Timers timers) {
    this.timers = timers;
  }

  /** The link has only acknowledgements to send. Returns whether it keeps them in this turn. */
  boolean holds() {
    if (!holding && streak >= needed) {
      holding = true;
      awaitReply();
    }
    boolean keeps = holding && timers.now() < awaitedUntil;
    if (keeps) {
      timers.wakeBy(awaitedUntil);
    }
    return keeps;
  }

  void onWrite(boolean onlyAcknowledges) {
    boolean late = timers.now() >= awaitedUntil;
    if (holding && late) {
      needed = streak >= needed + WORTH_A_MISS ? LEAST_STREAK : Math.min(2 * needed, MOST_STREAK);
    }
    if (awaitsReply) {
      boolean replied = !onlyAcknowledges && !late;
      streak = replied ? Math.min(streak + 1, 2 * MOST_STREAK) : 0;
    }
    holding = false;
    awaitsReply = false;
    if (onlyAcknowledges) {
      awaitReply();
    }
  }

  private void awaitReply() {
    awaitsReply = true;
    awaitedUntil = timers.now() + LONGEST_NANOS;
  }
}
