package io.mpxyd.provider;

import io.mpxyd.channel.Shortage;

/** Starts the library's threads, none of which keeps the JVM alive. */
final class Threads {
  private Threads() {}

  static void start(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    try {
      thread.start();
    } catch (OutOfMemoryError refused) {
      throw new ProxyException(
          ErrorCode.NO_RESOURCES,
          "cannot start the thread %s: %s".formatted(name, Shortage.ofThreads()));
    }
  }
}
