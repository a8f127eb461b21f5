package io.mpxyd.daemon.config;

import io.mpxyd.protocol.Limits;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;

/** The peers that {@code fabric_peers} lists, and no others. */
record ListedPeers(List<AddressRange> ranges) implements PeerPolicy {
  @Override
  public boolean mayDial(InetSocketAddress target, List<InetSocketAddress> listening) {
    InetAddress host = target.getAddress();
    return !host.isAnyLocalAddress()
        && !host.isMulticastAddress()
        && ranges.stream()
            .anyMatch(range -> covers(range, host) && opens(range, target.getPort(), listening));
  }

  @Override
  public boolean mayAccept(InetAddress source, List<InetSocketAddress> listening) {
    return ranges.stream().anyMatch(range -> covers(range, source));
  }

  /** A wide network such as 0.0.0.0/0 must not open this host's own services to a container. */
  private static boolean covers(AddressRange range, InetAddress host) {
    return range.contains(host) && host.isLoopbackAddress() == range.address().isLoopbackAddress();
  }

  private static boolean opens(AddressRange range, int port, List<InetSocketAddress> listening) {
    if (range.firstPort() != AddressRange.ABSENT) {
      return port >= range.firstPort() && port <= range.lastPort();
    }
    return port == Limits.DEFAULT_DAEMON_PORT
        || listening.stream().anyMatch(own -> own.getPort() == port);
  }
}
