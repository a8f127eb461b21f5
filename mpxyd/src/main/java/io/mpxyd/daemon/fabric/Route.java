package io.mpxyd.daemon.fabric;

import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import java.net.InetSocketAddress;
import java.util.Optional;

/** The way to one daemon, perhaps this one, which carries CM messages and any number of lanes. */
public interface Route {
  /** The other daemon's address; empty for this daemon. */
  Optional<InetSocketAddress> peer();

  /** The fabric's name, as users see it. */
  String fabric();

  /** Tells the echo once, perhaps before it returns, unless it is cancelled first. */
  void ping(Echo echo);

  void cancel(Echo echo);

  /** Never calls back before it returns. */
  void send(CmMessage message);

  /** Each daemon has its own number for the connection. */
  Lane open(int ourNumber, int theirNumber, Connection connection);

  /** One who waits for the other daemon to answer. */
  interface Echo {
    void onEcho(long roundTripNanos);

    void onNoRoute(Cause cause, String text);
  }
}
