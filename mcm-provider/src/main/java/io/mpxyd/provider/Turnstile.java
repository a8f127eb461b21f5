package io.mpxyd.provider;

import java.util.concurrent.locks.AbstractQueuedSynchronizer;

/** A lock that knows no owner. A ReentrantLock takes as long as the rest of a small send. */
@SuppressWarnings("serial")
final class Turnstile extends AbstractQueuedSynchronizer {
  boolean tryLock() {
    return compareAndSetState(0, 1);
  }

  boolean tryLock(long nanos) throws InterruptedException {
    return tryAcquireNanos(1, nanos);
  }

  void unlock() {
    release(1);
  }

  boolean isLocked() {
    return getState() != 0;
  }

  @Override
  protected boolean tryAcquire(int unused) {
    return tryLock();
  }

  @Override
  protected boolean tryRelease(int unused) {
    setState(0);
    return true;
  }
}
