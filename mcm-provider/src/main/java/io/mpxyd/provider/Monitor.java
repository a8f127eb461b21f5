package io.mpxyd.provider;

import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An adapter's one lock, and the one way to wait for its daemon.
 *
 * <p>The lock guards all of the control path's state, and nobody blocks while holding it. A call
 * changes that state, queues requests, and then waits here for an {@link Outcome}, without the
 * lock. A caller that stops waiting fails its outcome, just as a refusal would, so the same
 * followers undo its work in both cases. The lock of a work ring may be held while this one is
 * taken, but not the other way round.
 */
final class Monitor {
  /** Patience is counted in slices, so that a pause of this program uses up only one of them. */
  private static final int SLICES = 16;

  private final Scheduler scheduler;
  private final ReentrantLock lock;
  private final Runnable onSilence;
  private final Set<Outcome<?>> beingTaken = new LinkedHashSet<>();
  private long patienceNanos;
  private long messagesHeard;
  private @Nullable Failure closed;

  /** OnSilence must make every outcome that the daemon owes known. */
  Monitor(Scheduler scheduler, long patienceNanos, Runnable onSilence) {
    this.scheduler = scheduler;
    this.patienceNanos = patienceNanos;
    this.onSilence = onSilence;
    lock = scheduler.newLock();
  }

  long now() {
    return scheduler.now();
  }

  long after(Duration timeout) {
    return now() + Deadlines.nanos(timeout);
  }

  /** That deadline, or one so far from now if that is later. */
  long atLeast(long nanos, long deadline) {
    long now = now();
    return now + Math.max(nanos, deadline - now);
  }

  /** When a daemon that is silent from now on counts as dead. */
  long endOfPatience() {
    return now() + get(() -> patienceNanos);
  }

  <T> Outcome<T> outcome() {
    return new Outcome<>(lock.newCondition());
  }

  <T extends @Nullable Object> T get(Supplier<T> underLock) {
    lock.lock();
    try {
      return underLock.get();
    } finally {
      lock.unlock();
    }
  }

  void run(Runnable underLock) {
    lock.lock();
    try {
      underLock.run();
    } finally {
      lock.unlock();
    }
  }

  /** Under the lock, as are the next three. */
  void onHeard() {
    messagesHeard++;
  }

  /** For work that keeps a healthy daemon silent. It is taken back with a negative amount. */
  void extendPatience(long nanos) {
    patienceNanos += nanos;
  }

  /** Fails what is being taken, and all that will be. */
  void close(Failure why) {
    closed = why;
    List.copyOf(beingTaken).forEach(outcome -> outcome.fail(why));
  }

  void requireOpen() {
    if (closed != null) {
      throw closed.exception();
    }
  }

  /**
   * Waits for an outcome that is the caller's alone. The deadline, an interrupt and the adapter's
   * close each fail it.
   */
  <T> T take(Outcome<T> outcome, long deadline, Supplier<Failure> late) {
    return take(outcome, () -> await(outcome, deadline), late);
  }

  /** Likewise for a call that has no deadline: a daemon that stays silent counts as dead. */
  <T> T take(Outcome<T> outcome) {
    return take(outcome, () -> awaitDaemon(outcome, true), () -> Failure.INTERRUPTED);
  }

  /** For a close, which promises that the daemon has let go. An interrupt only stays set. */
  void awaitRelease(Outcome<?> outcome) {
    run(() -> awaitDaemon(outcome, false));
  }

  /** Only watches. False at the deadline, or on an interrupt, which stays set. */
  boolean await(Outcome<?> outcome, long deadline) {
    lock.lock();
    try {
      for (long left = deadline - now(); !outcome.isKnown() && left > 0; ) {
        left = outcome.known.awaitNanos(left);
      }
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
    } finally {
      lock.unlock();
    }
    return outcome.isKnown();
  }

  private <T> T take(Outcome<T> outcome, Runnable wait, Supplier<Failure> late) {
    run(
        () -> {
          if (closed != null) {
            outcome.fail(closed);
          }
          beingTaken.add(outcome);
          wait.run();
          beingTaken.remove(outcome);
          if (!outcome.isKnown()) {
            outcome.fail(Thread.currentThread().isInterrupted() ? Failure.INTERRUPTED : late.get());
          }
        });
    return outcome.get();
  }

  private void awaitDaemon(Outcome<?> outcome, boolean interruptibly) {
    boolean interrupted = false;
    for (int silentSlices = 0; !outcome.isKnown(); ) {
      if (silentSlices >= SLICES) {
        onSilence.run();
      }
      long heardBefore = messagesHeard;
      long end = now() + Math.max(patienceNanos / SLICES, 1_000_000);
      while (!await(outcome, end) && Thread.currentThread().isInterrupted()) {
        if (interruptibly) {
          return;
        }
        interrupted = Thread.interrupted();
      }
      silentSlices = messagesHeard == heardBefore ? silentSlices + 1 : 0;
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
