package io.mpxyd.daemon.time;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * The time of the current turn, and the actions that wait for a later one. Each action runs under
 * the guard of whoever it was made for, so that a fault in it costs only that client or link.
 */
public final class Timers {
  private static final class Agenda {
    final TreeSet<Timer> waiting =
        new TreeSet<>(
            Comparator.<Timer>comparingLong(timer -> timer.deadline)
                .thenComparingLong(timer -> timer.sequence));
    final ArrayDeque<Runnable> soon = new ArrayDeque<>();
    long now;
    long earliest = Long.MAX_VALUE;
    long started;
    long wakeBy = Long.MAX_VALUE;

    void findEarliest() {
      earliest = waiting.isEmpty() ? Long.MAX_VALUE : waiting.first().deadline;
    }
  }

  private final Agenda agenda;
  private final Consumer<RuntimeException> guard;

  public Timers(Consumer<RuntimeException> guard) {
    this(new Agenda(), guard);
  }

  private Timers(Agenda agenda, Consumer<RuntimeException> guard) {
    this.agenda = agenda;
    this.guard = guard;
  }

  /** The same time and turns, under another guard. A fault in that guard goes to this one's. */
  public Timers guardedBy(Consumer<RuntimeException> inner) {
    return new Timers(agenda, fault -> run(() -> inner.accept(fault)));
  }

  /** Nanoseconds since the engine started. */
  public long now() {
    return agenda.now;
  }

  public void advanceTo(long nanos) {
    agenda.now = nanos;
  }

  /** When there may next be something to run; Long.MAX_VALUE if never. */
  public long nextDeadline() {
    return agenda.soon.isEmpty() ? Math.min(agenda.earliest, agenda.wakeBy) : agenda.now;
  }

  /** Bounds this turn's sleep. Unlike a timer, it makes no garbage. */
  public void wakeBy(long nanos) {
    agenda.wakeBy = Math.min(agenda.wakeBy, nanos);
  }

  public Timer create(Runnable action) {
    return new Timer(action);
  }

  /** Runs the action now, under the guard. */
  public void run(Runnable action) {
    try {
      action.run();
    } catch (RuntimeException fault) {
      guard.accept(fault);
    }
  }

  /** Runs the action once the current handler has returned, so that it may tear things down. */
  public void soon(Runnable action) {
    agenda.soon.add(() -> run(action));
  }

  /** Runs what is due, but not what that schedules. Returns whether it ran anything queued. */
  public boolean runDue() {
    agenda.wakeBy = Long.MAX_VALUE;
    boolean queued = !agenda.soon.isEmpty();
    for (int left = agenda.soon.size(); left > 0; left--) {
      agenda.soon.remove().run();
    }
    while (agenda.earliest <= agenda.now) {
      Timer timer = agenda.waiting.first();
      timer.cancel();
      timer.run();
    }
    return queued;
  }

  /** Runs all that is to run soon, and all that this adds. */
  public void drain() {
    while (!agenda.soon.isEmpty()) {
      agenda.soon.remove().run();
    }
  }

  /** One action, which can be scheduled again and again. */
  public final class Timer {
    private final Runnable action;
    private long deadline;
    private long sequence;

    private void run() {
      Timers.this.run(action);
    }

    private Timer(Runnable action) {
      this.action = action;
    }

    public void startMs(long delayMs) {
      startAt(agenda.now + TimeUnit.MILLISECONDS.toNanos(Math.min(delayMs, 1L << 40)));
    }

    /** Keeps a deadline that comes sooner. */
    public void startNoLaterThanMs(long delayMs) {
      if (!agenda.waiting.contains(this)
          || TimeUnit.MILLISECONDS.toNanos(delayMs) < deadline - agenda.now) {
        startMs(delayMs);
      }
    }

    /** Replaces any earlier deadline. */
    public void startAt(long nanos) {
      cancel();
      deadline = Math.max(nanos, agenda.now + 1);
      sequence = ++agenda.started;
      agenda.waiting.add(this);
      agenda.findEarliest();
    }

    public void cancel() {
      if (agenda.waiting.remove(this)) {
        agenda.findEarliest();
      }
    }
  }
}
