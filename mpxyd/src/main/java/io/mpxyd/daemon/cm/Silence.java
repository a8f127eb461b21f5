package io.mpxyd.daemon.cm;

import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.mcm.Cause;
import org.jspecify.annotations.Nullable;

/**
 * Finds out who keeps a REQ waiting. A daemon says nothing until its listener has answered, so a
 * ping must tell a slow program from a daemon that is stuck or out of reach.
 */
final class Silence implements Route.Echo {
  /** A ping with less time than this may only be on its way. */
  private static final long LEAST_PING_MS = 200;

  private static final long AMPLE_PING_MS = 2000;

  private final Route route;
  private final Timers.Timer ping;
  private final long pingMs;
  private boolean echoed;
  private @Nullable String obstacle;

  /** The ping goes shortly before the patience ends, so most connections never need one. */
  Silence(Timers timers, Route route, long patienceMs) {
    this.route = route;
    pingMs = Math.min(patienceMs / 2, AMPLE_PING_MS);
    ping = timers.create(() -> route.ping(this));
    if (route.published().isEmpty()) {
      ping.startMs(patienceMs - pingMs);
    }
  }

  @Override
  public void onEcho(long roundTripNanos) {
    echoed = true;
  }

  @Override
  public void onNoRoute(Cause cause, String text) {
    obstacle = text;
  }

  String explain(int port) {
    if (route.published().isPresent()) {
      return "nothing answered at that address: check that the peer runs and still has it, that its"
          + " program takes requests on port %d, and the RDMA network".formatted(port);
    } else if (echoed || route.peer().isEmpty()) {
      return "the listening program did not accept in time: check that it is calling accept";
    } else if (obstacle != null) {
      return "the host's daemon did not answer in time: " + obstacle;
    } else if (pingMs >= LEAST_PING_MS) {
      return "the host's daemon did not answer in time, not even a ping: check the network, and"
          + " that mpxyd is not stopped or stuck there";
    }
    return "no answer came in so short a time: allow longer, to learn whether the host's daemon is"
        + " silent or its program is not calling accept";
  }

  void close() {
    ping.cancel();
    route.cancel(this);
  }
}
