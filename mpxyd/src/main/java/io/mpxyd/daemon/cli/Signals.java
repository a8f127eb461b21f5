package io.mpxyd.daemon.cli;

import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;

/**
 * Signal handlers, through the JDK's sun.misc.Signal: the only way that runs Java code safely. It
 * is reached by reflection because javac's warning about it cannot be suppressed.
 */
final class Signals {
  private Signals() {}

  /** Runs the action, on a new thread, each time that a signal such as "TERM" arrives. */
  static void handle(String name, Runnable action) throws IOException {
    try {
      Class<?> signalType = Class.forName("sun.misc.Signal");
      Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
      MethodHandle run =
          MethodHandles.publicLookup()
              .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
              .bindTo(action);
      Object handler =
          MethodHandleProxies.asInterfaceInstance(
              handlerType, MethodHandles.dropArguments(run, 0, signalType));
      Object signal = signalType.getConstructor(String.class).newInstance(name);
      Method handle = signalType.getMethod("handle", signalType, handlerType);
      if (handlerType.getField("SIG_IGN").get(null).equals(handle.invoke(null, signal, handler))) {
        // The JVM leaves alone a signal that it inherits as ignored, as under nohup or after &.
        Libc.C.signal((Integer) signalType.getMethod("getNumber").invoke(signal), Libc.SIG_DFL);
        handle.invoke(null, signal, handler);
      }
    } catch (ReflectiveOperationException fault) {
      throw new IOException(
          "cannot handle SIG%s. Use a JRE with the module jdk.unsupported, and without -Xrs"
              .formatted(name),
          fault);
    }
  }
}
