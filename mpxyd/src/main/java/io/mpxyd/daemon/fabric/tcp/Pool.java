package io.mpxyd.daemon.fabric.tcp;

import java.util.ArrayDeque;
import java.util.function.Supplier;

/** Buffers that links borrow while they are busy, also on a mover. */
final class Pool<T> {
  private static final int MAX_SPARE = 8;

  private final Supplier<T> maker;
  private final ArrayDeque<T> spare = new ArrayDeque<>();

  Pool(Supplier<T> maker) {
    this.maker = maker;
  }

  synchronized T take() {
    return spare.isEmpty() ? maker.get() : spare.pop();
  }

  synchronized void give(T buffer) {
    if (spare.size() < MAX_SPARE) {
      spare.push(buffer);
    }
  }
}
