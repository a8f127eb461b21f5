package io.mpxyd.daemon.time;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;

/** The time of the current turn, and the actions that wait for a later one. */
public final class Timers {
  private final TreeSet<Timer> waiting =
      new TreeSet<>(
          Comparator.<Timer>comparingLong(timer -> timer.deadline)
              .thenComparingLong(timer -> timer.sequence));
  private final ArrayDeque<Runnable> soon = new ArrayDeque<>();
  private long now;
  private long earliest = Long.MAX_VALUE;
  private long started;

  /** Nanoseconds since the engine started. */
  public long now() {
    return now;
  }

  public void advanceTo(long nanos) {
    now = nanos;
  }

  /** When there may next be something to run; Long.MAX_VALUE if never. */
  public long nextDeadline() {
    return soon.isEmpty() ? earliest : now;
  }

  public Timer create(Runnable action) {
    return new Timer(action);
  }

  /** Runs the action once the current handler has returned, so that it may tear things down. */
  public void soon(Runnable action) {
    soon.add(action);
  }

  /** Runs what is due, but not what that schedules. Returns whether it ran anything queued. */
  public boolean runDue() {
    boolean queued = !soon.isEmpty();
    for (int left = soon.size(); left > 0; left--) {
      soon.remove().run();
    }
    while (earliest <= now) {
      Timer timer = waiting.first();
      timer.cancel();
      timer.action.run();
    }
    return queued;
  }

  /** Runs all that is to run soon, and all that this adds. */
  public void drain() {
    while (!soon.isEmpty()) {
      soon.remove().run();
    }
  }

  private void findEarliest() {
    earliest = waiting.isEmpty() ? Long.MAX_VALUE : waiting.first().deadline;
  }

  /** One action, which can be scheduled again and again. */
  public final class Timer {
    private final Runnable action;
    private long deadline;
    private long sequence;

    private Timer(Runnable action) {
      this.action = action;
    }

    public void startMs(long delayMs) {
      startAt(now + TimeUnit.MILLISECONDS.toNanos(Math.min(delayMs, 1L << 40)));
    }

    /** Keeps a deadline that comes sooner. */
    public void startNoLaterThanMs(long delayMs) {
      if (!waiting.contains(this) || TimeUnit.MILLISECONDS.toNanos(delayMs) < deadline - now) {
        startMs(delayMs);
      }
    }

    /** Replaces any earlier deadline. */
    public void startAt(long nanos) {
      cancel();
      deadline = Math.max(nanos, now + 1);
      sequence = ++started;
      waiting.add(this);
      findEarliest();
    }

    public void cancel() {
      if (waiting.remove(this)) {
        findEarliest();
      }
    }
  }
}
