package io.mpxyd.provider;

import java.time.Duration;

/** Deadlines as values of {@link System#nanoTime}. */
final class Deadlines {
  /** Far enough to mean never, and near enough that sums do not overflow. */
  static final long NEVER_NANOS = 1L << 60;

  private Deadlines() {}

  static long nanos(Duration timeout) {
    if (timeout.isNegative()) {
      return 0;
    }
    return timeout.toSeconds() < 1L << 30 ? timeout.toNanos() : NEVER_NANOS;
  }

  static long after(Duration timeout) {
    return System.nanoTime() + nanos(timeout);
  }

  static long never() {
    return System.nanoTime() + NEVER_NANOS;
  }

  static long nanosLeft(long deadline) {
    return deadline - System.nanoTime();
  }

  /** As MIX carries it: rounded up, at least 1, and within 32 bits. */
  static long millisLeft(long deadline) {
    return Math.min(Math.max(nanosLeft(deadline), 0) / 1_000_000 + 1, 0xffff_ffffL);
  }
}
