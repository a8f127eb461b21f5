package io.mpxyd.daemon.fabric.tcp;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;

/** Opens streams. */
@FunctionalInterface
public interface Dialler {
  /**
   * The two ends of a dial.
   *
   * @param from empty if the system is to choose
   */
  record Path(Optional<InetAddress> from, InetSocketAddress to) {}

  /** Returns at once. If the connect fails later, a read or a write says so. */
  Stream dial(Path path) throws IOException;

  /** Whether both addresses are in one of the networks that this host is attached to. */
  default boolean areNeighbours(InetAddress own, InetAddress other) {
    return false;
  }

  /** Whether one of this host's interfaces has that address. */
  default boolean isOwn(InetAddress address) {
    return false;
  }
}
