package io.mpxyd.daemon.cli;

import io.mpxyd.protocol.Text;

/** What the command itself says, as opposed to the daemon's log. */
final class Terminal {
  private Terminal() {}

  static void result(String line) {
    System.out.println(Text.printable(line));
  }

  static void tell(String lines) {
    lines.lines().forEach(line -> System.err.println("mpxyd: " + Text.printable(line)));
  }
}
