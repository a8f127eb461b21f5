package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.time.Timers;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The wait for a route to one address, by all the connections that need it. */
final class Dial {
  private static final int FIRST_PAUSE_MS = 2;

  final Set<Router.Waiter> waiters = new LinkedHashSet<>();
  final Timers.Timer retry;
  @Nullable Handshake handshake;
  boolean hasBegun;

  /** The rail that the address is on: a guess, until a JOIN or the listener's hello has said. */
  int rail;

  private long pauseMs = FIRST_PAUSE_MS;

  Dial(Timers timers, Runnable again) {
    retry = timers.create(again);
  }

  /** Whether a client waits for it, and not only a rail that is down. */
  boolean isForClients() {
    return waiters.stream().anyMatch(waiter -> !(waiter instanceof Rail));
  }

  /** The pause doubles each time. False once it would be longer than the limit. */
  boolean tryAgainLater(long limitMs) {
    handshake = null;
    pauseMs *= 2;
    if (pauseMs <= limitMs) {
      retry.startMs(pauseMs);
    }
    return pauseMs <= limitMs;
  }
}
