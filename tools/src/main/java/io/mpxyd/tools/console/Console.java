package io.mpxyd.tools.console;

import io.mpxyd.protocol.Text;

/** Results go to stdout and all else to stderr, a printable line at a time. */
public final class Console {
  private Console() {}

  public static void result(String line) {
    System.out.println(Text.printable(line));
    if (System.out.checkError()) {
      throw new Failure("cannot write to standard output");
    }
  }

  public static void progress(String line) {
    System.err.println(Text.printable(line));
  }
}
