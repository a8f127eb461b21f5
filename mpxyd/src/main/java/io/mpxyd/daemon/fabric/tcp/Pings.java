package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.mcm.Cause;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Those who wait for a link to answer. Each waits for two round trips: a bare one, which is timed,
 * and one behind packets of full size, which a path with too small an MTU drops.
 */
final class Pings {
  private static final long UNTIMED = -1;

  private record Wait(long askedAt, long roundTripNanos) {}

  private final Link link;
  private final Timers timers;
  private final Map<Route.Echo, Wait> waits = new LinkedHashMap<>();

  Pings(Link link, Timers timers) {
    this.link = link;
    this.timers = timers;
  }

  void add(Route.Echo echo) {
    waits.put(echo, new Wait(timers.now(), UNTIMED));
    link.ping();
  }

  void cancel(Route.Echo echo) {
    waits.remove(echo);
  }

  /** Only the latest PING is answered, and it stands for the earlier ones. */
  void onPong(long token, long roundTripNanos) {
    if (waits.isEmpty()) {
      return;
    }
    for (Route.Echo echo : List.copyOf(waits.keySet())) {
      Wait wait = waits.get(echo);
      if (wait == null || wait.askedAt() > token) {
        continue;
      }
      if (wait.roundTripNanos() == UNTIMED) {
        waits.put(echo, new Wait(timers.now(), roundTripNanos));
        link.pingBehindPadding();
      } else {
        waits.remove(echo);
        echo.onEcho(wait.roundTripNanos());
      }
    }
  }

  /** Empty unless the wait is the path's doing: the peer is known to be awake. */
  Optional<String> explainDelay(Route.Echo echo) {
    Wait wait = waits.get(echo);
    if (wait == null || !link.isBlockedSince(wait.askedAt())) {
      return Optional.empty();
    }
    boolean heardLately = link.lastHeard() - wait.askedAt() > timers.now() - link.lastHeard();
    return heardLately || wait.roundTripNanos() != UNTIMED
        ? Optional.of(
            "small packets cross the link, but large ones do not: " + NetworkFailure.CHECK_MTU)
        : Optional.empty();
  }

  void onClosed(Cause cause, String text) {
    for (Route.Echo echo : List.copyOf(waits.keySet())) {
      echo.onNoRoute(cause, cause == Cause.LINK_LOST ? explainDelay(echo).orElse(text) : text);
    }
  }
}
