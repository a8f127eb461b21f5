package io.mpxyd.tools.doctor;

import io.mpxyd.tools.console.Console;

/** Prints each finding at once, as a line, and remembers whether any was a failure. */
final class Findings {
  private boolean healthy = true;

  boolean isHealthy() {
    return healthy;
  }

  void ok(String check, String text) {
    print("ok", check, text);
  }

  /** Worth knowing, but not wrong. */
  void note(String check, String text) {
    print("note", check, text);
  }

  void skip(String check, String why) {
    print("skip", check, why);
  }

  /** The text has the cause and the fix. */
  void fail(String check, String text) {
    healthy = false;
    print("FAIL", check, text);
  }

  private static void print(String verdict, String check, String text) {
    Console.result("%-4s  %-13s  %s".formatted(verdict, check, text));
  }
}
