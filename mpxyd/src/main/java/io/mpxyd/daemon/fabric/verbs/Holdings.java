package io.mpxyd.daemon.fabric.verbs;

import java.util.ArrayDeque;
import java.util.function.Consumer;

/** What has been taken from a device, to be given back in the opposite order. */
final class Holdings {
  private final ArrayDeque<Runnable> closers = new ArrayDeque<>();

  <T> T add(T resource, Consumer<T> closer) {
    closers.push(() -> closer.accept(resource));
    return resource;
  }

  void release() {
    while (!closers.isEmpty()) {
      closers.pop().run();
    }
  }
}
