package io.mpxyd.daemon.fabric;

import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import java.net.InetSocketAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The way to one daemon, perhaps this one, which carries CM messages and any number of lanes. */
public interface Route {
  /** The other daemon's address; empty for this daemon. */
  Optional<InetSocketAddress> peer();

  /** The fabric's name, as users see it. */
  String fabric();

  /** Tells the echo once, perhaps before it returns, unless it is cancelled first. */
  void ping(Echo echo);

  void cancel(Echo echo);

  /** Does not overtake that lane's frames, even if it has closed. Never calls back at once. */
  void send(CmMessage message, @Nullable Lane after);

  Lane open(Ends ends, Connection connection);

  /** Each daemon has its own number for a connection, and one of the two asked for it. */
  record Ends(int ourNumber, int theirNumber, boolean weAsked) {}

  /** One who waits for the other daemon to answer. */
  interface Echo {
    void onEcho(long roundTripNanos);

    void onNoRoute(Cause cause, String text);
  }
}
