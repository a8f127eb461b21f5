package io.mpxyd.tools.console;

import io.mpxyd.protocol.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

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

  /** Whether that descriptor is one. System.console() speaks only of stdin and stdout together. */
  public static boolean isTerminal(int descriptor) {
    try {
      String device = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor)).toString();
      return device.matches("/dev/(pts/.*|tty.*|console)");
    } catch (IOException unknown) {
      return false;
    }
  }

  public static void clearScreen() {
    System.out.print("\u001b[H\u001b[2J");
  }
}
