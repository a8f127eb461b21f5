package io.mpxyd.daemon.fabric;

import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;

/** What the fabrics tell the connection manager. */
public interface RouteEvents {
  void onMessage(Route route, CmMessage message);

  /** Whether any connection, in any state, uses the route. */
  boolean isInUse(Route route);

  /** The route works again, and messages may have been lost meanwhile. */
  void onResumed(Route route);

  /** The route works, but the other daemon has dropped all the connections that it knew of. */
  void onForgotten(Route route, String text);

  /** The route is gone for good. The text has the cause and the remedy. */
  void onLost(Route route, Cause cause, String text);
}
