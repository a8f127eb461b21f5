package io.mpxyd.provider;

import io.mpxyd.channel.YieldPolicy;
import java.io.IOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.function.BooleanSupplier;

/**
 * A completion queue's key in a selector. At any moment the key is ready, or the ring is armed so
 * that the daemon's next entry makes it readable. For news from our own threads it is made ready by
 * asking whether the channel is writable, which it always is.
 */
final class Selection {
  private static final long SPELL_NANOS = 10_000;

  final SelectionKey key;
  private final Notifier notifier;
  private final Rings.Placed placed;
  private final BooleanSupplier hasWork;

  // These are the draining thread's.
  private final YieldPolicy policy = new YieldPolicy(Waiter.PATIENCE_NANOS);
  private long lastWork = System.nanoTime() - Waiter.PATIENCE_NANOS;

  private boolean raised;

  /** Takes over the notifier. Someone must raise the key once others can find this. */
  Selection(Notifier notifier, Selector selector, Rings.Placed placed, BooleanSupplier hasWork) {
    this.notifier = notifier;
    this.placed = placed;
    this.hasWork = hasWork;
    try {
      key = notifier.channel.register(selector, SelectionKey.OP_READ);
    } catch (ClosedChannelException | IllegalStateException | IllegalArgumentException unfit) {
      notifier.close();
      throw Checks.invalid("that selector is closed, or is not of the JDK's default provider");
    }
  }

  /** For use after a change that hasWork can see. */
  void raise() {
    if (setRaised(true)) {
      key.selector().wakeup();
    }
  }

  /**
   * Like a thread that waits, a loop stays awake for a moment after its last work, and looks at its
   * other keys between short spells of yielding. Returns whether work came during this one.
   */
  boolean afterPoll(boolean worked) {
    long start = System.nanoTime();
    if (worked) {
      lastWork = start;
      return false;
    }
    for (long now = start; policy.shouldYield(lastWork, now); ) {
      now = policy.yieldCore(now);
      if (hasWork.getAsBoolean()) {
        lastWork = now;
        return true;
      }
      if (now - start >= SPELL_NANOS) {
        return false;
      }
    }
    lower();
    return false;
  }

  void close() {
    notifier.close();
  }

  private void lower() {
    setRaised(false);
    try {
      if (key.isValid()) {
        var unused = notifier.read(tag -> {});
        notifier.arm(placed);
      } else {
        close();
      }
    } catch (IOException gone) {
      // The queue has been closed, or is about to hear that the daemon has gone.
    }
    if (hasWork.getAsBoolean()) {
      raise();
    }
  }

  /** Returns whether that changed anything. */
  private synchronized boolean setRaised(boolean wanted) {
    if (raised == wanted) {
      return false;
    }
    raised = wanted;
    try {
      key.interestOps(SelectionKey.OP_READ | (wanted ? SelectionKey.OP_WRITE : 0));
      return true;
    } catch (CancelledKeyException | ClosedSelectorException cancelled) {
      return false;
    }
  }
}
