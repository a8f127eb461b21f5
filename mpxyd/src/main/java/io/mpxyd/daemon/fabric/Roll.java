package io.mpxyd.daemon.fabric;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;

/** Waits for several to answer. */
public final class Roll {
  private Roll() {}

  /** Asks each, and runs done at the last answer: at once if there is nobody. */
  public static <T> void call(List<T> all, BiConsumer<T, Runnable> ask, Runnable done) {
    Set<T> owing = new HashSet<>(all);
    if (owing.isEmpty()) {
      done.run();
    }
    for (T each : all) {
      ask.accept(
          each,
          () -> {
            if (owing.remove(each) && owing.isEmpty()) {
              done.run();
            }
          });
    }
  }
}
