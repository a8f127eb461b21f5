package io.mpxyd.provider;

import io.mpxyd.channel.ByteRing;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.Ring;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * What a stream's reader and its writer have alike: one thread at a time, which waits for the other
 * side of the ring and wakes it. That side is the daemon, or on one host the peer's program.
 */
abstract class Direction {
  static final int MOST_RING_BYTES = 4 << 20;

  /** A few microseconds, in which a peer on another core answers. */
  private static final int SPINS = 256;

  /** After spinning in vain, as for a peer on the same core, so many waits go without. */
  private static final int WAITS_WITHOUT_SPIN = 16;

  final RingStream stream;
  final Rings.Header header;

  /** The header that the other side moves, once the connection stands. */
  volatile @Nullable Ring other;

  volatile boolean shutDown;

  /** The thread that runs a program's code inside a call. Only that thread need see it. */
  @Nullable Thread inHandler;

  boolean local;
  ByteRing ring;
  long position;

  private final Turnstile lock = new Turnstile();
  private long patienceNanos;
  private int sleepsSeen;
  private int spinless;

  Direction(RingStream stream, Memory own, int headerAt, int ringAt) {
    this.stream = stream;
    header = stream.adapter.rings().place(ByteRing.header(own, headerAt));
    ring = ByteRing.first(own, ringAt);
  }

  /** Whether a call would not wait. It may throw what that would. */
  abstract boolean mayProceed();

  final boolean isOpened() {
    return other != null;
  }

  final boolean isInUse() {
    return lock.isLocked();
  }

  /** Begins a call that may wait so long in all. False if another thread's takes that long. */
  final boolean enter(long nanos) {
    long left = lock.tryLock() ? nanos : awaitTurn(nanos);
    if (left < 0) {
      return false;
    }
    Failure refused = stream.refusal;
    if (refused != null) {
      leave();
      throw refused.exception();
    }
    patienceNanos = left;
    return true;
  }

  final void leave() {
    lock.unlock();
    if (stream.refusal != null) {
      stream.retireIfUnused();
    }
  }

  /** For a selector. */
  final boolean isReady() {
    try {
      if (!enter(0)) {
        return false;
      }
      try {
        return mayProceed();
      } finally {
        leave();
      }
    } catch (ProxyException failed) {
      return true;
    }
  }

  final boolean mayWait() {
    return patienceNanos > 0;
  }

  /** For a condition that did not hold just now. False once the call's time is up. */
  final boolean awaitUntil(LongPredicate ready, long argument) {
    if (patienceNanos == 0) {
      return false;
    }
    if (local && --spinless < 0) {
      spinless = 0;
      for (int i = 0; i < SPINS; i++) {
        Thread.onSpinWait();
        if (ready.test(argument)) {
          return true;
        }
      }
      spinless = WAITS_WITHOUT_SPIN;
    }
    long start = System.nanoTime();
    boolean met = Waiter.await(header, ready, argument, start, start + patienceNanos);
    if (patienceNanos != Deadlines.NEVER_NANOS) {
      patienceNanos = Math.max(0, patienceNanos - (System.nanoTime() - start));
    }
    return met;
  }

  /** After moving our position. We cannot write a peer's header, so the daemon wakes it for us. */
  final void tellOtherSide() {
    Ring peers = other;
    if (local && peers != null) {
      int sleeps = peers.sleeps();
      if (sleeps == sleepsSeen) {
        return;
      }
      sleepsSeen = sleeps;
    } else if (!header.ring().claimDoorbell()) {
      return;
    }
    stream.adapter.rings().ringDoorbell(header.tag());
  }

  /** Returns the time that is left, or -1. */
  private long awaitTurn(long nanos) {
    if (inHandler == Thread.currentThread()) {
      throw new ProxyException(ErrorCode.IN_USE, "a handler cannot receive from its own channel");
    }
    long start = System.nanoTime();
    try {
      return nanos > 0 && lock.tryLock(nanos)
          ? Math.max(0, nanos - (System.nanoTime() - start))
          : -1;
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      throw Checks.interrupted();
    }
  }
}
