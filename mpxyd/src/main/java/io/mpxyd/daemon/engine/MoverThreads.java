package io.mpxyd.daemon.engine;

import io.mpxyd.channel.YieldPolicy;
import io.mpxyd.daemon.engine.linux.Affinity;
import io.mpxyd.daemon.movers.Crew;
import io.mpxyd.daemon.movers.Job;
import io.mpxyd.daemon.movers.Movers;
import io.mpxyd.protocol.stat.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The real movers. Each yields for a moment after its last job, and then sleeps. */
final class MoverThreads implements Crew, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(MoverThreads.class);
  private static final long PATIENCE_NANOS = 200_000;

  private final Movers movers;
  private final Runnable engineAlarm;
  private final List<Mover> all = new ArrayList<>();
  private volatile boolean closed;

  MoverThreads(Movers movers, Runnable engineAlarm) {
    this.movers = movers;
    this.engineAlarm = engineAlarm;
  }

  /** On the engine, before its first turn. */
  void start(int count) {
    try {
      while (all.size() < count) {
        Mover mover = new Mover("mover-" + (all.size() + 1));
        mover.thread.start();
        all.add(mover);
      }
    } catch (OutOfMemoryError noThread) {
      LOG.warn(
          "only {} of {} movers could start: raise the daemon's limit on tasks, or lower"
              + " mover_threads",
          all.size(),
          count);
    }
    if (!all.isEmpty()) {
      movers.employ(this, Movers.LEAST_JOB_BYTES);
    }
  }

  @Override
  public int size() {
    return all.size();
  }

  @Override
  public void call() {
    for (Mover mover : all) {
      if (mover.asleep.compareAndSet(true, false)) {
        LockSupport.unpark(mover.thread);
        return;
      }
    }
  }

  @Override
  public void wakeEngine() {
    engineAlarm.run();
  }

  /** A sleep, as a yield would not make way for a thread of lower priority. */
  @Override
  public void giveTime() {
    LockSupport.parkNanos(1);
  }

  @Override
  public void describe(Consumer<Row> rows) {
    all.forEach(mover -> rows.accept(new Row.Worker(mover.name, mover.busyNanos.get())));
  }

  @Override
  public void close() {
    closed = true;
    all.forEach(mover -> LockSupport.unpark(mover.thread));
  }

  private final class Mover {
    final String name;
    final Thread thread;
    final AtomicBoolean asleep = new AtomicBoolean();
    final AtomicLong busyNanos = new AtomicLong();

    Mover(String name) {
      this.name = name;
      thread = Affinity.helper("mpxyd-" + name, this::run);
    }

    private void run() {
      YieldPolicy policy = new YieldPolicy(PATIENCE_NANOS);
      long lastWork = System.nanoTime();
      while (!closed) {
        long now = System.nanoTime();
        Job job = movers.take();
        if (job != null) {
          movers.run(job);
          lastWork = System.nanoTime();
          busyNanos.addAndGet(lastWork - now);
        } else if (policy.shouldYield(lastWork, now)) {
          policy.yieldCore(now);
        } else {
          asleep.set(true);
          if (!movers.hasOffers()) {
            LockSupport.park();
          }
          asleep.set(false);
        }
      }
    }
  }
}
