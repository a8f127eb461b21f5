package io.mpxyd.conformance.raw;

import io.mpxyd.conformance.run.Mismatch;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** A wait that polls, ever less often, until its time is up. */
public final class Patience {
  private static final long FIRST_PAUSE_NANOS = 20_000;
  private static final long LONGEST_PAUSE_NANOS = 4_000_000;

  private final Duration time;
  private final long deadline;
  private long pauseNanos = FIRST_PAUSE_NANOS;

  public Patience(Duration time) {
    this.time = time;
    deadline = System.nanoTime() + time.toNanos();
  }

  /** Pauses after a look that found nothing, or fails. */
  public void pause(String awaited) {
    if (System.nanoTime() - deadline > 0) {
      throw new Mismatch("a wait", awaited, "nothing for " + time.toSeconds() + " s");
    }
    LockSupport.parkNanos(pauseNanos);
    pauseNanos = Math.min(2 * pauseNanos, LONGEST_PAUSE_NANOS);
  }
}
