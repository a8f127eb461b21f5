package io.mpxyd.daemon.fabric;

import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.McmAddress;
import java.net.InetSocketAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The way to one daemon, perhaps this one, which carries CM messages and any number of lanes. */
public interface Route {
  /** The other daemon's address; empty for this daemon. */
  Optional<InetSocketAddress> peer();

  /** The address of an upstream peer; empty for our own daemons. */
  default Optional<McmAddress> published() {
    return Optional.empty();
  }

  /** The fabric's name, as users see it. */
  String fabric();

  default boolean isEncrypted() {
    return false;
  }

  default boolean carriesStreams() {
    return false;
  }

  /** Which cluster key each side signed with in our latest handshake; empty if it needs none. */
  default String describeKeys() {
    return "";
  }

  /** For how long it can be interrupted and still come back. */
  default long timeoutMs() {
    return 0;
  }

  /** Tells the echo once, perhaps before it returns, unless it is cancelled first. */
  void ping(Echo echo);

  void cancel(Echo echo);

  /** Why that echo is still waiting, with the remedy, if more is known than that it is late. */
  default Optional<String> explainDelay(Echo echo) {
    return Optional.empty();
  }

  /** Does not overtake that lane's frames, even if it has closed. Never calls back at once. */
  void send(CmMessage message, @Nullable Lane after);

  /**
   * Before our REQ or REP, which on a device must name queue pairs and rings that exist.
   *
   * @return the rings that the connection gets
   */
  default CmMessage.Rings reserve(Ends ends, Connection connection, CmMessage.Rings wanted) {
    return wanted;
  }

  /** After the last message of any connection that has used the route. */
  default void forget(Ends ends) {}

  Lane open(Ends ends, Connection connection);

  /** Each daemon has its own number for a connection, and one of the two asked for it. */
  record Ends(
      long id,
      CmMessage.End ours,
      CmMessage.End theirs,
      boolean weAsked,
      Claimant ourClient,
      Claimant theirClient) {
    public int ourNumber() {
      return ours.number();
    }

    public int theirNumber() {
      return theirs.number();
    }
  }

  /** One who waits for the other daemon to answer. */
  interface Echo {
    void onEcho(long roundTripNanos);

    void onNoRoute(Cause cause, String text);
  }
}
