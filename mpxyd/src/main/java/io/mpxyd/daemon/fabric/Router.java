package io.mpxyd.daemon.fabric;

import io.mpxyd.protocol.mcm.Cause;
import java.net.InetSocketAddress;

/** Finds the route to a daemon. */
public interface Router {
  /** The route to this daemon. */
  Route local();

  /** Tells the waiter once, perhaps before it returns, unless it is cancelled first. */
  void find(InetSocketAddress daemon, Waiter waiter);

  void cancel(InetSocketAddress daemon, Waiter waiter);

  /** One who needs a route. */
  interface Waiter {
    void onRoute(Route route);

    void onNoRoute(Cause cause, String text);
  }
}
