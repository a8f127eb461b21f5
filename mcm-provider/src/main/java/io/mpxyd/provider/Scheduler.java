package io.mpxyd.provider;

import java.util.concurrent.locks.ReentrantLock;

/** The control path's time, locks and watcher thread. A test puts its own in their place. */
class Scheduler {
  long now() {
    return System.nanoTime();
  }

  ReentrantLock newLock() {
    return new ReentrantLock();
  }

  void start(String name, Runnable work) {
    Threads.start(name, work);
  }
}
