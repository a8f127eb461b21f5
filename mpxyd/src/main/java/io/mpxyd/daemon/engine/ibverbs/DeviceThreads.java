package io.mpxyd.daemon.engine.ibverbs;

import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Outcome;
import io.mpxyd.daemon.engine.linux.Affinity;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Makes the calls that can block, and tells the engine how each has ended. */
final class DeviceThreads {
  /** Runs on one of the threads. */
  interface Call<T> {
    T make() throws DeviceException;
  }

  private final Executor engine;
  private final ThreadPoolExecutor pool;

  /** The calls that wait behind each subject's current one. Only the engine touches it. */
  private final Map<Object, ArrayDeque<Runnable>> lines = new HashMap<>();

  DeviceThreads(Executor engine, String name, int count) {
    this.engine = engine;
    pool =
        new ThreadPoolExecutor(
            count,
            count,
            0,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            task -> Affinity.helper(name, task),
            new ThreadPoolExecutor.DiscardPolicy());
  }

  /** All at once, so that the engine never has to start one. */
  void start() throws DeviceException {
    try {
      pool.prestartAllCoreThreads();
    } catch (OutOfMemoryError refused) {
      throw new DeviceException(
          "cannot start its threads: raise TasksMax (systemd), --pids-limit (Docker) or ulimit -u");
    }
  }

  <T> void run(Call<T> call, Outcome<T> outcome) {
    pool.execute(
        () -> {
          try {
            T result = call.make();
            engine.execute(() -> outcome.done().accept(result));
          } catch (DeviceException refusal) {
            engine.execute(() -> outcome.refused().accept(refusal));
          }
        });
  }

  /** Calls about one subject go in order, so that a peer which is absent holds only one thread. */
  <T> void runInTurn(Object subject, Call<T> call, Outcome<T> outcome) {
    Runnable turn = () -> run(call, outcome.andThen(() -> startNext(subject)));
    ArrayDeque<Runnable> line = lines.putIfAbsent(subject, new ArrayDeque<>());
    if (line == null) {
      turn.run();
    } else {
      line.add(turn);
    }
  }

  /** Drops what has not begun, and waits for the rest, since the device cannot close under it. */
  void finish() {
    pool.shutdownNow();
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

  private void startNext(Object subject) {
    Runnable next = Objects.requireNonNull(lines.get(subject)).poll();
    if (next == null) {
      lines.remove(subject);
    } else {
      next.run();
    }
  }
}
