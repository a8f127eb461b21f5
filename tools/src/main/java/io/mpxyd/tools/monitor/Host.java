package io.mpxyd.tools.monitor;

import io.mpxyd.provider.Address;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.tools.console.Failure;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Optional;

/** A daemon as users name it: an address without the port of a listener. */
public final class Host {
  private final Address address;

  private Host(Address address) {
    this.address = address;
  }

  public static Host parse(String text) {
    try {
      return new Host(Address.parse(text.strip() + "/1"));
    } catch (ProxyException malformed) {
      throw new IllegalArgumentException(
          "'%s' is not a host: write HOST, HOST:DAEMON_PORT, [IPV6] or local, with a port from 1 to 65535 and no slash"
              .formatted(text),
          malformed);
    }
  }

  /**
   * Empty for our own daemon. Like the library, it prefers the family that our daemon listens in.
   */
  public Optional<InetSocketAddress> resolve(Optional<InetSocketAddress> own) {
    if (address.isLocal()) {
      return Optional.empty();
    }
    boolean wantsV6 = own.isPresent() && own.get().getAddress() instanceof Inet6Address;
    try {
      return Arrays.stream(InetAddress.getAllByName(address.host()))
          .min(Comparator.comparing(ip -> ip instanceof Inet6Address != wantsV6))
          .map(ip -> new InetSocketAddress(ip, address.daemonPort()));
    } catch (UnknownHostException unknown) {
      throw new Failure(
          "the name '%s' does not resolve: check its spelling, DNS and /etc/hosts, or use an IP address"
              .formatted(address.host()));
    }
  }

  @Override
  public String toString() {
    String whole = address.toString();
    return whole.substring(0, whole.lastIndexOf('/'));
  }
}
