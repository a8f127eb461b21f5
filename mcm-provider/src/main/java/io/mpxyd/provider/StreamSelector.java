package io.mpxyd.provider;

import io.mpxyd.channel.YieldPolicy;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.IntConsumer;

/**
 * Lets one thread serve many streams of an adapter. It polls those that are busy, and an idle one
 * costs no time. Only {@link #wakeup} may be called by other threads, and none of those may wait in
 * a direction that is being watched.
 */
public final class StreamSelector implements AutoCloseable {
  /** While some streams keep it busy, it hears of the others so often. */
  private static final long LISTEN_NANOS = 50_000;

  private final DaemonAdapter adapter;
  private final Notifier notifier;
  private final Selector selector;
  private final Map<RingStream, Watch> watches = new HashMap<>();
  private final Map<Integer, Watch> byTag = new HashMap<>();
  private final List<Watch> polled = new ArrayList<>();
  private final Queue<Watch> news = new ConcurrentLinkedQueue<>();
  private final YieldPolicy policy = new YieldPolicy(Waiter.PATIENCE_NANOS);
  private final IntConsumer onNotice = this::onNotice;
  private long lastWork = System.nanoTime();
  private long listenedAt = lastWork;
  private volatile boolean woken;
  private volatile boolean asleep;

  private static final class Watch {
    final RingStream stream;
    Runnable onReady = () -> {};
    boolean reading;
    boolean writing;
    boolean isPolled;
    long readyAt;

    Watch(RingStream stream) {
      this.stream = stream;
    }

    boolean isReady() {
      return (reading && stream.in.isReady()) || (writing && stream.out.isReady());
    }
  }

  private StreamSelector(DaemonAdapter adapter, Notifier notifier) throws IOException {
    this.adapter = adapter;
    this.notifier = notifier;
    selector = Selector.open();
    notifier.channel.register(selector, SelectionKey.OP_READ);
  }

  /** Opens one. It counts against the daemon's {@code limit_clients}. */
  public static StreamSelector open(Adapter adapter) {
    DaemonAdapter ours = DaemonAdapter.own(adapter);
    Notifier notifier = Notifier.open(ours, ours.session.monitor.endOfPatience());
    try {
      return new StreamSelector(ours, notifier);
    } catch (IOException failure) {
      notifier.close();
      throw unusable(failure);
    }
  }

  /**
   * From now on each {@link #select} runs the action while a read, or a write, would not wait: also
   * at the end, and after a failure. A stream is writable once it has come to stand. With neither,
   * the stream is forgotten, which it must be when it is closed.
   */
  public void watch(ByteStream stream, boolean reading, boolean writing, Runnable onReady) {
    if (!(stream instanceof RingStream ours) || ours.adapter != adapter) {
      throw Checks.invalid("that stream was not made by this selector's adapter");
    }
    Watch watch = watches.get(ours);
    if (watch == null) {
      watch = add(ours);
    }
    watch.reading = reading;
    watch.writing = writing;
    watch.onReady = onReady;
    if (reading || writing) {
      poll(watch);
    } else {
      ours.onNews = null;
      watches.remove(ours);
      byTag.remove(ours.in.header.tag(), watch);
      byTag.remove(ours.out.header.tag(), watch);
    }
  }

  /**
   * Runs the action of each stream that is ready, once. It waits for one until the time-out, a
   * wake-up or an interrupt.
   *
   * @return how many it ran
   */
  public int select(Duration timeout) {
    long now = System.nanoTime();
    long deadline = now + Deadlines.nanos(timeout);
    while (true) {
      if (now - listenedAt >= LISTEN_NANOS) {
        listen(now);
      }
      boolean yields = policy.shouldYield(lastWork, now) || deadline - now <= 0;
      int served = sweep(now, yields);
      if (served > 0 || woken || deadline - now <= 0 || Thread.currentThread().isInterrupted()) {
        lastWork = served > 0 || woken ? now : lastWork;
        woken = false;
        return served;
      }
      if (yields) {
        now = policy.yieldCore(now);
      } else {
        sleep(deadline - now);
        now = System.nanoTime();
        listen(now);
      }
    }
  }

  /** Ends the current select, or else the next. */
  public void wakeup() {
    woken = true;
    if (asleep) {
      selector.wakeup();
    }
  }

  /** Its streams stay open. */
  @Override
  public void close() {
    watches.keySet().forEach(stream -> stream.onNews = null);
    notifier.close();
    try {
      selector.close();
    } catch (IOException ignored) {
      // Its descriptors are closed all the same.
    }
  }

  private Watch add(RingStream stream) {
    Watch watch = new Watch(stream);
    watches.put(stream, watch);
    // The tags of one that is closed may already be another's.
    if (stream.isOpen()) {
      byTag.put(stream.in.header.tag(), watch);
      byTag.put(stream.out.header.tag(), watch);
    }
    stream.onNews =
        () -> {
          news.add(watch);
          wakeup();
        };
    return watch;
  }

  private void poll(Watch watch) {
    watch.readyAt = lastWork;
    if (!watch.isPolled) {
      watch.isPolled = true;
      polled.add(watch);
    }
  }

  /** Those that have been idle for a while, or before a sleep all, are left to the daemon. */
  private int sweep(long now, boolean keepsPolling) {
    for (Watch watch = news.poll(); watch != null; watch = news.poll()) {
      poll(watch);
    }
    int served = 0;
    for (int i = polled.size() - 1; i >= 0; i--) {
      Watch watch = polled.get(i);
      boolean ready = watch.isReady();
      if (!ready && (!keepsPolling || now - watch.readyAt > Waiter.PATIENCE_NANOS)) {
        arm(watch);
        ready = watch.isReady();
        if (!ready) {
          watch.isPolled = false;
          polled.set(i, polled.get(polled.size() - 1));
          polled.remove(polled.size() - 1);
        }
      }
      if (ready) {
        served++;
        watch.readyAt = now;
        watch.onReady.run();
      }
    }
    return served;
  }

  private void arm(Watch watch) {
    if (watch.reading) {
      notifier.arm(watch.stream.in.header);
    }
    if (watch.writing) {
      notifier.arm(watch.stream.out.header);
    }
  }

  private void onNotice(int tag) {
    Watch watch = byTag.get(tag);
    if (watch != null) {
      poll(watch);
    }
  }

  private void listen(long now) {
    listenedAt = now;
    try {
      if (notifier.channel.isOpen() && !notifier.read(onNotice)) {
        notifier.close();
      }
    } catch (IOException gone) {
      notifier.close(); // Its streams are about to hear that the daemon has gone.
    }
  }

  private void sleep(long nanos) {
    asleep = true;
    try {
      if (!woken) {
        selector.select(key -> {}, Deadlines.millis(nanos));
      }
    } catch (IOException failure) {
      throw unusable(failure);
    } finally {
      asleep = false;
    }
  }

  private static ProxyException unusable(IOException failure) {
    return new ProxyException(
        ErrorCode.NO_RESOURCES, "the JDK's selector has failed: " + failure.getMessage());
  }
}
