package io.mpxyd.daemon.fabric;

import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;

/** What the fabrics tell the connection manager. */
public interface RouteEvents {
  void onMessage(Route route, CmMessage message);

  /** The route is gone for good. The text has the cause and the remedy. */
  void onLost(Route route, Cause cause, String text);
}
