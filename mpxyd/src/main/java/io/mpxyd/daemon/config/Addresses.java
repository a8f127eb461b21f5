package io.mpxyd.daemon.config;

import static io.mpxyd.protocol.Limits.DEFAULT_DAEMON_PORT;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import java.util.stream.Collectors;

/** What each key that takes addresses allows, and which of them are this host's. */
public final class Addresses {
  private Addresses() {}

  /** {@code ADDRESS:PORT}, with an IPv6 address in brackets. */
  public static String text(InetSocketAddress address) {
    return host(address.getAddress()) + ":" + address.getPort();
  }

  static String host(InetAddress address) {
    String whole = address.getHostAddress();
    String digits = needsZone(address) ? whole : whole.split("%", 2)[0];
    return address instanceof Inet6Address ? "[" + digits + "]" : digits;
  }

  static AddressRange listen(String text) {
    AddressRange range = AddressRange.parse(text).withOnePort(DEFAULT_DAEMON_PORT);
    if (!range.isNetwork() && range.address().isAnyLocalAddress()) {
      throw new BadValue(
          "is a wildcard, but the daemon must know the address that peers dial: name this host's"
              + " address, or its network, as in 10.0.0.0/24");
    }
    return range;
  }

  static AddressRange alias(String text) {
    AddressRange range = AddressRange.parse(text).withOnePort(DEFAULT_DAEMON_PORT);
    if (range.isNetwork() || range.address().isAnyLocalAddress() || range.firstPort() == 0) {
      throw new BadValue("is not one address and port that a peer can dial");
    }
    return range;
  }

  static AddressRange peer(String text) {
    AddressRange range = AddressRange.parse(text);
    if (!range.isNetwork() && range.address().isAnyLocalAddress()) {
      throw new BadValue("is no host's address: for every IPv4 host write 0.0.0.0/0");
    }
    if (range.lastPort() == 0) {
      throw new BadValue("has port 0, which no peer has: for every port write :1-65535");
    }
    return range;
  }

  static InetSocketAddress server(String text) {
    AddressRange range = AddressRange.parse(text).withOnePort(AddressRange.ABSENT);
    if (range.isNetwork() || range.firstPort() == AddressRange.ABSENT) {
      throw new BadValue("is not one address with a port");
    }
    return new InetSocketAddress(range.address(), range.firstPort());
  }

  /** The one address of this host in a range. */
  static InetAddress ownIn(AddressRange range) {
    if (!range.isNetwork() && range.address().isLoopbackAddress()) {
      return range.address();
    }
    return onlyIn(range, own(range.address()));
  }

  static InetAddress onlyIn(AddressRange range, List<InetAddress> own) {
    List<InetAddress> matches = own.stream().filter(range::contains).toList();
    if (matches.isEmpty()) {
      throw new BadValue(
          "%s matches none of this host's addresses. Use one of %s".formatted(range, hosts(own)));
    }
    if (matches.size() > 1) {
      throw new BadValue(
          "%s is ambiguous: this host has %s there. Name one, or a smaller network"
              .formatted(range, hosts(matches)));
    }
    return matches.get(0);
  }

  private static boolean needsZone(InetAddress address) {
    return address instanceof Inet6Address && address.isLinkLocalAddress();
  }

  private static int zone(InetAddress address) {
    return address instanceof Inet6Address ip ? ip.getScopeId() : 0;
  }

  /** IPv6 link-local addresses count only if one is wanted, and then those of its zone, if any. */
  private static List<InetAddress> own(InetAddress wanted) {
    try {
      return NetworkInterface.networkInterfaces()
          .flatMap(NetworkInterface::inetAddresses)
          .filter(
              address ->
                  !needsZone(address)
                      || (needsZone(wanted)
                          && (zone(wanted) == 0 || zone(wanted) == zone(address))))
          .distinct()
          .toList();
    } catch (SocketException fault) {
      throw new BadValue(
          "cannot list this host's addresses (" + fault.getMessage() + "). Bring the network up");
    }
  }

  private static String hosts(List<InetAddress> addresses) {
    return addresses.stream().map(Addresses::host).collect(Collectors.joining(", "));
  }
}
