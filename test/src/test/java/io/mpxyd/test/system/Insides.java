package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Field;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Reaches into a daemon of this JVM by the names of fields, so that faults need no hooks in it. */
final class Insides {
  private final Object daemon;

  Insides(Host host) {
    daemon = get(host, "embedded");
  }

  /** Returns once it has run on the engine's thread. */
  <T> T call(Supplier<T> action) {
    return CompletableFuture.supplyAsync(action, poller())
        .orTimeout(SystemTestBase.PATIENCE.toSeconds(), TimeUnit.SECONDS)
        .join();
  }

  void run(Runnable action) {
    call(
        () -> {
          action.run();
          return null;
        });
  }

  Executor poller() {
    return (Executor) get(daemon, "poller");
  }

  Object engine(String path) {
    return get(daemon, "engine." + path);
  }

  Object client(String name) {
    return ((Set<?>) engine("clients.sessions"))
        .stream()
            .filter(client -> client.toString().contains("'" + name + "'"))
            .findAny()
            .orElseThrow();
  }

  /** Of a client that has only one. */
  Object endpoint(String name) {
    return only(get(client(name), "handlers.endpoints.handles.objects"));
  }

  /** The only value of a map. */
  static Object only(Object map) {
    assertThat((Map<?, ?>) map).hasSize(1);
    return ((Map<?, ?>) map).values().iterator().next();
  }

  static Object get(Object root, String path) {
    Object found = root;
    try {
      for (String name : path.split("\\.", -1)) {
        found = field(found, name).get(found);
      }
    } catch (IllegalAccessException refused) {
      throw new AssertionError(refused);
    }
    return found;
  }

  static void set(Object owner, String name, Object value) {
    try {
      field(owner, name).set(owner, value);
    } catch (IllegalAccessException refused) {
      throw new AssertionError(refused);
    }
  }

  private static Field field(Object owner, String name) {
    for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (field.getName().equals(name)) {
          field.setAccessible(true);
          return field;
        }
      }
    }
    throw new AssertionError(owner.getClass() + " has no field " + name);
  }
}
