package io.mpxyd.daemon.engine.ibverbs;

import io.mpxyd.daemon.engine.linux.Poller;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** The threads that pin and unpin clients' memory, which takes time by its size. */
final class Pinners {
  private static final int THREADS = 4;

  private final Poller engine;
  private final ExecutorService pool =
      Executors.newFixedThreadPool(
          THREADS,
          task -> {
            Thread thread = new Thread(task, "mpxyd-pinner");
            thread.setDaemon(true);
            return thread;
          });

  Pinners(Poller engine) {
    this.engine = engine;
  }

  /** What the work returns then runs on the engine. */
  void run(Supplier<Runnable> work) {
    try {
      pool.execute(() -> engine.execute(work.get()));
    } catch (RejectedExecutionException finished) {
      // The engine is running its last tasks, and would take no more.
      work.get().run();
    }
  }

  /** Waits for all that was begun, since the device cannot close under it. */
  void finish() {
    pool.shutdown();
    boolean interrupted = false;
    while (!pool.isTerminated()) {
      try {
        pool.awaitTermination(1, TimeUnit.MINUTES);
      } catch (InterruptedException stillNeeded) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
