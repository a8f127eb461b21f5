package io.mpxyd.daemon.engine.linux;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Runs tasks on a few threads for each user, so that one user's stuck tasks delay no other's. */
final class UserThreads {
  static final int PER_USER = 4;

  /** The JVM prints a warning for each thread that it fails to start. */
  private static final long RETRY_NANOS = 1_000_000_000;

  private static final class Lane {
    final ArrayDeque<Runnable> tasks = new ArrayDeque<>();
    int threads;
  }

  private final Map<Integer, Lane> lanes = new HashMap<>();
  private final String name;
  private final ExecutorService pool;

  /** Started beforehand, for what must be done even if no thread can be started then. */
  private final ThreadPoolExecutor standby;

  private volatile long failedAt = System.nanoTime() - RETRY_NANOS;

  UserThreads(String name) {
    this.name = name;
    pool = Executors.newCachedThreadPool(this::newThread);
    standby =
        new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            this::newThread,
            (task, stopped) -> task.run());
    standby.prestartCoreThread();
  }

  void run(int uid, Runnable task) {
    if (!tryRun(uid, task)) {
      standby.execute(task);
    }
  }

  /** False if the user has no thread, and none can be started. */
  synchronized boolean tryRun(int uid, Runnable task) {
    Lane lane = lanes.computeIfAbsent(uid, unused -> new Lane());
    if (lane.threads < PER_USER && start(() -> work(uid, lane))) {
      lane.threads++;
    }
    if (lane.threads == 0) {
      lanes.remove(uid);
      return false;
    }
    lane.tasks.add(task);
    return true;
  }

  /** What has been queued is still done, and later tasks run on the caller's thread. */
  void shutDown() {
    pool.shutdown();
    standby.shutdown();
  }

  private boolean start(Runnable worker) {
    try {
      pool.execute(worker);
      return true;
    } catch (RejectedExecutionException stoppedOrTooSoon) {
      return false;
    } catch (OutOfMemoryError noThread) {
      failedAt = System.nanoTime();
      return false;
    }
  }

  private @Nullable Thread newThread(Runnable worker) {
    return System.nanoTime() - failedAt < RETRY_NANOS ? null : Affinity.helper(name, worker);
  }

  private void work(int uid, Lane lane) {
    for (Runnable task = next(uid, lane); task != null; task = next(uid, lane)) {
      task.run();
    }
  }

  private synchronized @Nullable Runnable next(int uid, Lane lane) {
    Runnable task = lane.tasks.poll();
    if (task == null && --lane.threads == 0) {
      lanes.remove(uid);
    }
    return task;
  }
}
