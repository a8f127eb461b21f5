package io.mpxyd.test.soak;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;

/** Turns SIGINT and SIGTERM into an interrupt, so that a command ends the processes it started. */
public final class Interruptible {
  private Interruptible() {}

  public static void exitWith(IntSupplier command) {
    Thread main = Thread.currentThread();
    CompletableFuture<Void> ended = new CompletableFuture<>();
    Runnable stop =
        () -> {
          main.interrupt();
          ended.completeOnTimeout(null, 30, TimeUnit.SECONDS).join();
        };
    Runtime.getRuntime().addShutdownHook(new Thread(stop));
    int status;
    try {
      status = command.getAsInt();
    } finally {
      ended.complete(null);
    }
    System.exit(status);
  }
}
