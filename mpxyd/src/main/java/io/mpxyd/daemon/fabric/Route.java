package io.mpxyd.daemon.fabric;

import io.mpxyd.protocol.mcm.CmMessage;
import java.net.InetSocketAddress;
import java.util.Optional;

/** The way to one daemon, perhaps this one, which carries CM messages and any number of lanes. */
public interface Route {
  /** The other daemon's address; empty for this daemon. */
  Optional<InetSocketAddress> peer();

  /** Never calls back before it returns. */
  void send(CmMessage message);

  /** Each daemon has its own number for the connection. */
  Lane open(int ourNumber, int theirNumber, Connection connection);
}
