package io.mpxyd.examples;

import io.mpxyd.provider.Adapter;

/** Attaches to the daemon and takes a port. */
public final class Hello {
  public static void main(String[] arguments) {
    try (Adapter adapter = Adapter.open()) {
      System.out.println("hello from " + adapter.listen(0).address());
    }
  }
}
