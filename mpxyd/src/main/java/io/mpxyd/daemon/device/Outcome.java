package io.mpxyd.daemon.device;

import java.util.function.Consumer;

/**
 * How a call that may block has ended, on another thread. A device that closes tells of neither.
 */
public record Outcome<T>(Consumer<T> done, Consumer<DeviceException> refused) {
  /** The same, followed by that action whichever way it ends. */
  public Outcome<T> andThen(Runnable action) {
    return new Outcome<>(
        done.andThen(result -> action.run()), refused.andThen(cause -> action.run()));
  }
}
