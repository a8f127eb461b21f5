package io.mpxyd.provider;

import io.mpxyd.channel.Futex;
import io.mpxyd.channel.YieldPolicy;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.spi.AbstractSelectableChannel;
import java.nio.channels.spi.AbstractSelector;
import java.util.Set;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * One thread's way of waiting on a ring. A platform thread yields for a while, and then sleeps on
 * the wake word. A virtual one parks among the {@link Sleepers}.
 */
final class Waiter {
  static final long PATIENCE_NANOS = 200_000;

  /** What a thread writes within this time can share one of the daemon's system calls. */
  private static final long TURN_NANOS = 50_000;

  private static final ThreadLocal<Waiter> OWN = ThreadLocal.withInitial(Waiter::new);

  private final boolean virtual = isVirtual(Thread.currentThread());
  private final YieldPolicy policy = new YieldPolicy(PATIENCE_NANOS);
  private final InterruptHook hook = new InterruptHook();

  private long gaveWayAt = System.nanoTime();

  private Waiter() {}

  /** Waits until ready holds for the argument. False at the deadline. */
  static boolean await(
      Rings.Awaited placed, LongPredicate ready, long argument, long start, long deadline) {
    Waiter waiter = OWN.get();
    for (long now = start; !ready.test(argument); ) {
      if (now - deadline >= 0) {
        return false;
      }
      if (Thread.currentThread().isInterrupted()) {
        throw Checks.interrupted();
      }
      if (waiter.virtual) {
        placed.sleepers().park(placed, ready, argument, now - start, deadline - now);
        now = System.nanoTime();
      } else if (waiter.policy.shouldYield(start, now)) {
        now = waiter.policy.yieldCore(now);
      } else {
        int word = placed.ring().announceSleep();
        if (!ready.test(argument)) {
          waiter.hook.sleep(placed, word, deadline - now);
        }
        now = System.nanoTime();
      }
    }
    return true;
  }

  /** Lets a daemon on this core run, unless a busy process would take the turn. */
  static void giveWay() {
    Waiter waiter = OWN.get();
    long now = System.nanoTime();
    if (!waiter.virtual
        && now - waiter.gaveWayAt > TURN_NANOS
        && waiter.policy.shouldYield(now, now)) {
      waiter.gaveWayAt = waiter.policy.yieldCore(now);
    }
  }

  /** Java 17 has no Thread.isVirtual. */
  private static boolean isVirtual(Thread thread) {
    return thread.getClass().getName().equals("java.lang.VirtualThread");
  }

  /** A futex ignores interrupts. A selector is the JDK's one reusable way to run code on one. */
  private static final class InterruptHook extends AbstractSelector {
    private volatile Rings.@Nullable Awaited sleepingOn;

    @SuppressWarnings("NullAway") // The provider is only handed back by provider().
    InterruptHook() {
      super(null);
    }

    void sleep(Rings.Awaited placed, int word, long nanos) {
      sleepingOn = placed;
      begin();
      try {
        Futex.await(placed.ring().wakeAddress(), word, nanos);
      } finally {
        end();
        sleepingOn = null;
      }
    }

    @Override
    public Selector wakeup() {
      Rings.Awaited placed = sleepingOn;
      if (placed != null) {
        placed.wake();
      }
      return this;
    }

    @Override
    protected void implCloseSelector() {}

    @Override
    protected SelectionKey register(AbstractSelectableChannel channel, int ops, Object attachment) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Set<SelectionKey> keys() {
      return Set.of();
    }

    @Override
    public Set<SelectionKey> selectedKeys() {
      return Set.of();
    }

    @Override
    public int selectNow() {
      return 0;
    }

    @Override
    public int select(long timeout) {
      return 0;
    }

    @Override
    public int select() {
      return 0;
    }
  }
}
