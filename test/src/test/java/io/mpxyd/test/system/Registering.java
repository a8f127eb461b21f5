package io.mpxyd.test.system;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Region;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;

/** Holds registered regions to the tests of allocated ones. */
public final class Registering {
  private Registering() {}

  /** The adapter, except that allocate registers a new direct buffer. */
  public static Adapter insteadOfAllocating(Adapter adapter) {
    return (Adapter)
        Proxy.newProxyInstance(
            Adapter.class.getClassLoader(),
            new Class<?>[] {Adapter.class},
            (proxy, method, arguments) -> {
              try {
                return method.getName().equals("allocate")
                    ? newRegion(adapter, Math.toIntExact((long) arguments[0]))
                    : method.invoke(adapter, arguments);
              } catch (InvocationTargetException thrown) {
                throw thrown.getCause();
              }
            });
  }

  static Region newRegion(Adapter adapter, int bytes) {
    return adapter.register(ByteBuffer.allocateDirect(bytes));
  }
}
