package io.mpxyd.bench.route;

import java.io.IOException;

/** Background work that must not fail, and lasts as long as its process. */
final class Threads {
  interface Step {
    void run() throws IOException, InterruptedException;
  }

  private Threads() {}

  static void repeat(Step step) {
    Runnable loop =
        () -> {
          try {
            while (true) {
              step.run();
            }
          } catch (IOException | InterruptedException | RuntimeException failure) {
            System.err.println(failure);
            Runtime.getRuntime().halt(1);
          }
        };
    new Thread(loop).start();
  }
}
