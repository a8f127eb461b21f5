package io.mpxyd.test.device;

import io.mpxyd.daemon.device.Outcome;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Waits for a call that a device makes on another thread. */
final class Outcomes {
  private Outcomes() {}

  /** The waiter lets the devices work until a condition holds. */
  static <T> T of(Consumer<Outcome<T>> call, Consumer<BooleanSupplier> waiter) {
    CompletableFuture<T> result = new CompletableFuture<>();
    call.accept(new Outcome<>(result::complete, result::completeExceptionally));
    waiter.accept(result::isDone);
    return result.join();
  }
}
