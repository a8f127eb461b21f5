package io.mpxyd.daemon.proxy;

/**
 * Looks less often at a send ring while its client streams from another core. Each look takes the
 * ring's cache lines from that core, so close polling slows the client to a fraction of its rate.
 */
final class Pace {
  private static final long REST_NANOS = 10_000;

  /** So many looks in a row that each find several requests are a stream, not a conversation. */
  private static final int STREAK = 3;

  /** A smaller ring could fill during a rest. */
  private static final int LEAST_SLOTS = 1024;

  /** A look that finds so many has been worth its cost. */
  private static final int PLENTY = 512;

  private int streak;
  private long restUntil;

  boolean isResting(long now) {
    return now < restUntil;
  }

  void onLook(int found, int slots, long now) {
    streak = found < 2 ? 0 : Math.min(streak + 1, STREAK);
    if (streak == STREAK && found < PLENTY && slots >= LEAST_SLOTS) {
      restUntil = now + REST_NANOS;
    }
  }
}
