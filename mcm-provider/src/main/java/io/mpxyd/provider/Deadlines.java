package io.mpxyd.provider;

import java.time.Duration;

/** Time-outs in nanoseconds. */
final class Deadlines {
  /** Far enough to mean never, and near enough that sums do not overflow. */
  static final long NEVER_NANOS = 1L << 60;

  /**
   * Where the daemon keeps a deadline, it says why that passed. We step in only this much later.
   */
  static final long GRACE_NANOS = 1_000_000_000;

  private Deadlines() {}

  static long nanos(Duration timeout) {
    if (timeout.isNegative()) {
      return 0;
    }
    return timeout.toSeconds() < 1L << 30 ? timeout.toNanos() : NEVER_NANOS;
  }

  /** As MIX carries it: rounded up, at least 1, and within 32 bits. */
  static long millis(long nanos) {
    return Math.min(Math.max(nanos, 0) / 1_000_000 + 1, 0xffff_ffffL);
  }
}
