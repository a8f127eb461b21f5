package io.mpxyd.daemon.config;

import io.mpxyd.protocol.Limits;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;

/** Whom the daemon dials for its clients, and whom it accepts links from. */
public interface PeerPolicy {
  /** Any other host on port 6868 or our own; loopback, on any port, only if we listen there. */
  PeerPolicy DEFAULT =
      new PeerPolicy() {
        @Override
        public boolean mayDial(InetSocketAddress target, List<InetSocketAddress> listening) {
          InetAddress host = target.getAddress();
          if (host.isAnyLocalAddress() || host.isMulticastAddress()) {
            return false;
          }
          if (host.isLoopbackAddress()) {
            return mayAccept(host, listening);
          }
          return target.getPort() == Limits.DEFAULT_DAEMON_PORT
              || listening.stream().anyMatch(own -> own.getPort() == target.getPort());
        }

        @Override
        public boolean mayAccept(InetAddress source, List<InetSocketAddress> listening) {
          return !source.isLoopbackAddress()
              || listening.stream().anyMatch(own -> own.getAddress().isLoopbackAddress());
        }
      };

  boolean mayDial(InetSocketAddress target, List<InetSocketAddress> listening);

  boolean mayAccept(InetAddress source, List<InetSocketAddress> listening);

  /** What the configuration lists, if it does. */
  default List<AddressRange> ranges() {
    return List.of();
  }
}
