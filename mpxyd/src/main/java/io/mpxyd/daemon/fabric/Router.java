package io.mpxyd.daemon.fabric;

import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.McmAddress;
import java.net.InetSocketAddress;

/** Finds the route to a daemon. */
public interface Router {
  /** The route to this daemon. */
  Route local();

  /** Tells the waiter once, perhaps before it returns, unless it is cancelled first. */
  void find(InetSocketAddress daemon, Waiter waiter);

  /** The route to an upstream peer. Tells the waiter before it returns. */
  default void find(McmAddress peer, Waiter waiter) {
    waiter.onNoRoute(
        Cause.UNREACHABLE,
        "the address is on an RDMA fabric, and our daemon has no device: see verbs_device");
  }

  void cancel(InetSocketAddress daemon, Waiter waiter);

  /** One who needs a route. */
  interface Waiter {
    void onRoute(Route route);

    void onNoRoute(Cause cause, String text);
  }
}
