package io.mpxyd.channel;

/**
 * Decides between yielding and sleeping, for one waiting thread.
 *
 * <p>Yielding answers as fast as spinning, and lets a partner on the same core run. Beside a busy
 * process, though, each yield gives away a whole time slice, whereas a sleeper is woken at once. So
 * a slow yield bans yielding for a period, which grows while slow yields keep coming back.
 */
public final class YieldPolicy {
  private static final long SLOW_YIELD_NANOS = 1_000_000;
  private static final long FIRST_BAN_NANOS = 2_000_000;
  private static final long LONGEST_BAN_NANOS = 256_000_000;

  /**
   * So many quick yields show that the core is free again, as it is soon after a JIT compilation.
   */
  private static final int RECOVERY_YIELDS = 200;

  private final long patienceNanos;
  private long banNanos = FIRST_BAN_NANOS;
  private long bannedUntil = System.nanoTime();
  private int quickYields = RECOVERY_YIELDS;

  /** After patienceNanos without work, the thread sleeps. */
  public YieldPolicy(long patienceNanos) {
    this.patienceNanos = patienceNanos;
  }

  public boolean shouldYield(long idleSince, long now) {
    return now - idleSince < patienceNanos && now - bannedUntil >= 0;
  }

  /** Yields, and returns the time afterwards. */
  @SuppressWarnings("ThreadPriorityCheck") // Correctness never rests on the yield.
  public long yieldCore(long before) {
    Thread.yield();
    long after = System.nanoTime();
    if (after - before > SLOW_YIELD_NANOS) {
      boolean relapse = quickYields < RECOVERY_YIELDS;
      banNanos = relapse ? Math.min(2 * banNanos, LONGEST_BAN_NANOS) : FIRST_BAN_NANOS;
      bannedUntil = after + banNanos;
      quickYields = 0;
    } else if (quickYields < RECOVERY_YIELDS) {
      quickYields++;
    }
    return after;
  }
}
