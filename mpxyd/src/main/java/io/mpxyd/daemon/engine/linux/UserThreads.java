package io.mpxyd.daemon.engine.linux;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** Runs tasks on a few threads for each user, so that one user's stuck tasks delay no other's. */
final class UserThreads {
  static final int PER_USER = 4;

  private static final class Lane {
    final ArrayDeque<Runnable> tasks = new ArrayDeque<>();
    int threads;
  }

  private final Map<Integer, Lane> lanes = new HashMap<>();
  private final ExecutorService pool;

  UserThreads(String name) {
    pool =
        Executors.newCachedThreadPool(
            task -> {
              Thread thread = new Thread(task, name);
              thread.setDaemon(true);
              return thread;
            });
  }

  void run(int uid, Runnable task) {
    Lane lane;
    synchronized (this) {
      lane = lanes.computeIfAbsent(uid, unused -> new Lane());
      lane.tasks.add(task);
      if (lane.threads == PER_USER) {
        return;
      }
      lane.threads++;
    }
    try {
      pool.execute(() -> work(uid, lane));
    } catch (RejectedExecutionException stopped) {
      work(uid, lane);
    }
  }

  /** What has been queued is still done, and later tasks run on the caller's thread. */
  void shutDown() {
    pool.shutdown();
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
