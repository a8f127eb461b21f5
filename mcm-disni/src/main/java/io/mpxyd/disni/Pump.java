package io.mpxyd.disni;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.ProxyException;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * Drains the one completion queue that all endpoints and listeners share. A thread of its own does
 * that, so that events come while the program makes no call. It stands aside while the program
 * polls and waits for no notification, which saves each completion a change of threads.
 */
final class Pump {
  private static final int DEPTH = 16_384;
  private static final long ASIDE_NANOS = 2_000_000;
  private static final Duration LONG_WAIT = Duration.ofHours(1);

  final CompletionQueue queue;

  private final CompletionHandler handler;
  private final Consumer<ProxyException> onLost;
  private final Thread thread = new Thread(this::run, "mpxyd-disni");
  private final AtomicBoolean draining = new AtomicBoolean();
  private final AtomicInteger armed = new AtomicInteger();
  private volatile boolean polled;
  private volatile boolean waiting;
  private volatile boolean aside;

  Pump(Adapter adapter, CompletionHandler handler, Consumer<ProxyException> onLost) {
    this.handler = handler;
    this.onLost = onLost;
    queue = adapter.createCompletionQueue(DEPTH);
  }

  void start() throws IOException {
    thread.setDaemon(true);
    try {
      thread.start();
    } catch (OutOfMemoryError refused) {
      throw new IOException("cannot start the thread mpxyd-disni: " + refused.getMessage());
    }
  }

  /** Counts the queues that await a notification. */
  void countArmed(int change) {
    armed.addAndGet(change);
    if (change > 0 && aside) {
      LockSupport.unpark(thread);
    }
  }

  /** Drains on the calling thread, unless another is at it. */
  void poll() {
    if (armed.get() > 0) {
      return;
    }
    if (!polled) {
      polled = true;
    }
    if (draining.compareAndSet(false, true)) {
      try {
        queue.poll(handler);
      } catch (ProxyException lost) {
        polled = false; // The pump's thread meets it too, and tells of it.
      } finally {
        draining.set(false);
      }
    } else if (waiting) {
      waiting = false;
      queue.wakeup();
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // Correctness never rests on the yield.
  private void run() {
    try {
      while (true) {
        boolean programPolls = polled;
        polled = false;
        if (programPolls && standAside()) {
          continue;
        }
        if (draining.compareAndSet(false, true)) {
          drain();
        } else {
          Thread.yield();
        }
      }
    } catch (ProxyException lost) {
      onLost.accept(lost);
    }
  }

  private boolean standAside() {
    aside = true;
    boolean unneeded = armed.get() == 0;
    if (unneeded) {
      LockSupport.parkNanos(ASIDE_NANOS);
    }
    aside = false;
    return unneeded;
  }

  private void drain() {
    waiting = true;
    try {
      queue.await(handler, LONG_WAIT);
    } catch (ProxyException failure) {
      // Every connection of the program depends on this thread, so no interrupt ends it.
      if (!Thread.interrupted()) {
        throw failure;
      }
    } finally {
      waiting = false;
      draining.set(false);
    }
  }
}
