package io.mpxyd.conformance.run;

import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** What the cases of one run have in common, by its type. */
final class Shared {
  private final Map<Class<?>, FutureTask<?>> instances = new ConcurrentHashMap<>();
  private final Map<Class<?>, AutoCloseable> opened = new ConcurrentHashMap<>();

  <T> T get(Class<T> type, Callable<T> maker) throws Exception {
    FutureTask<?> making = instances.computeIfAbsent(type, absent -> new FutureTask<>(maker));
    making.run();
    try {
      T instance = type.cast(making.get());
      if (instance instanceof AutoCloseable closeable) {
        opened.put(type, closeable);
      }
      return instance;
    } catch (ExecutionException failed) {
      throw failed.getCause() instanceof Exception cause ? cause : failed;
    }
  }

  void end() {
    for (AutoCloseable each : opened.values()) {
      try {
        each.close();
      } catch (Exception e) {
        throw new IllegalStateException("cannot close " + each, e);
      }
    }
  }
}
