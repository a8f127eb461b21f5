package io.mpxyd.test.service;

import io.mpxyd.daemon.cli.Main;
import java.io.IOException;
import java.io.UncheckedIOException;

/** The daemon, beside a thread that takes all of its heap for good when stdin ends. */
final class StarvedDaemon {
  private static Object[] hoard;

  private StarvedDaemon() {}

  public static void main(String[] arguments) {
    Thread thief = new Thread(StarvedDaemon::steal);
    thief.setDaemon(true);
    thief.start();
    Main.main(arguments);
  }

  private static void steal() {
    try {
      System.in.readAllBytes();
    } catch (IOException fault) {
      throw new UncheckedIOException(fault);
    }
    for (int slots = 1 << 16; slots > 0; ) {
      try {
        Object[] more = new Object[slots];
        more[0] = hoard;
        hoard = more;
      } catch (OutOfMemoryError full) {
        slots /= 2;
      }
    }
  }
}
