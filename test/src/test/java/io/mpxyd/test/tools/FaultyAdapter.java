package io.mpxyd.test.tools;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.Region;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicReference;

/** A transport that damages data, to show that the tools' checks can fail. */
final class FaultyAdapter {
  private FaultyAdapter() {}

  /** Just before the first post, one byte in the middle of the first mebibyte is changed. */
  static Adapter around(Adapter real) {
    AtomicReference<Region> intact = new AtomicReference<>();
    return proxy(
        Adapter.class,
        (self, method, arguments) -> {
          Object made = call(real, method, arguments);
          if (made instanceof Region region) {
            intact.set(region);
          }
          return made instanceof Endpoint endpoint ? around(endpoint, intact) : made;
        });
  }

  private static Endpoint around(Endpoint real, AtomicReference<Region> intact) {
    return proxy(
        Endpoint.class,
        (self, method, arguments) -> {
          if (method.getName().matches("post|postSend") && intact.get() != null) {
            ByteBuffer victim = intact.getAndSet(null).buffer(Samples.MIB / 2, 1);
            victim.put(0, (byte) ~victim.get(0));
          }
          return call(real, method, arguments);
        });
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  private static Object call(Object real, Method method, Object[] arguments) throws Throwable {
    try {
      return method.invoke(real, arguments);
    } catch (InvocationTargetException thrown) {
      throw thrown.getCause();
    }
  }
}
