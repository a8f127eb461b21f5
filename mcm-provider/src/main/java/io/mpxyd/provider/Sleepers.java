package io.mpxyd.provider;

import io.mpxyd.protocol.mix.Mix;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Where virtual threads wait for rings. On a futex they would pin their carriers, so they park, and
 * one platform thread, which the first of them starts, wakes them at the daemon's notices.
 */
final class Sleepers {
  private static final long LEAST_NAP_NANOS = 100_000;
  private static final long LONGEST_NAP_NANOS = 100_000_000;
  private static final long RETRY_NANOS = 10_000_000_000L;

  private final DaemonAdapter adapter;
  private final Map<Integer, Set<Thread>> byTag = new ConcurrentHashMap<>();
  private final AtomicBoolean started = new AtomicBoolean();
  private volatile @Nullable Notifier notifier;

  Sleepers(DaemonAdapter adapter) {
    this.adapter = adapter;
  }

  /** Parks unless ready holds, and may return early. Without a notifier, it only naps. */
  void park(Rings.Awaited placed, LongPredicate ready, long argument, long waited, long left) {
    if (!started.get() && !started.getAndSet(true)) {
      start();
    }
    Set<Thread> parked =
        byTag.computeIfAbsent(placed.tag(), unused -> ConcurrentHashMap.newKeySet());
    parked.add(Thread.currentThread());
    Notifier open = notifier;
    if (open != null) {
      open.arm(placed);
    }
    if (!ready.test(argument)) {
      long nap = Math.min(Math.max(waited / 4, LEAST_NAP_NANOS), LONGEST_NAP_NANOS);
      LockSupport.parkNanos(this, open != null ? left : Math.min(left, nap));
    }
    parked.remove(Thread.currentThread());
  }

  void wake(int tag) {
    if (started.get()) {
      byTag.getOrDefault(tag, Set.of()).forEach(LockSupport::unpark);
    }
  }

  /** A daemon that is paused would not close its end. */
  void onLost() {
    Notifier open = notifier;
    if (open != null) {
      open.close();
    }
  }

  private void start() {
    try {
      if (adapter.daemonCan(Mix.CAN_NOTIFY)) {
        Threads.start("mpxyd-notices", this::run);
      }
    } catch (ProxyException noThread) {
      // Naps will do.
    }
  }

  private void run() {
    Monitor monitor = adapter.session.monitor;
    do {
      try {
        relay(Notifier.open(adapter, monitor.now() + Deadlines.NEVER_NANOS));
      } catch (IOException | ProxyException unavailable) {
        // Naps will do until the next try.
      }
      Thread.interrupted();
    } while (!monitor.await(adapter.session.over, monitor.now() + RETRY_NANOS));
  }

  private void relay(Notifier open) throws IOException {
    try {
      open.channel.configureBlocking(true);
      notifier = open;
      IntConsumer wake = this::wake;
      for (boolean more = true; more; ) {
        more = adapter.session.lost() == null && open.read(wake);
      }
    } finally {
      notifier = null;
      open.close();
      byTag.keySet().forEach(this::wake);
    }
  }
}
