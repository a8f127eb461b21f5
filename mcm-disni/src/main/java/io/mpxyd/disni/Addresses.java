package io.mpxyd.disni;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Listener;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.util.Set;

/** Turns DiSNI's IP:PORT into a port at that host's daemon, and back. */
final class Addresses {
  private static final Set<String> LOOPBACK = Set.of("127.0.0.1", "0:0:0:0:0:0:0:1");

  /** Of any listener on our own daemon. */
  private final Address own;

  private Addresses(Address own) {
    this.own = own;
  }

  static Addresses of(Adapter adapter) {
    try (Listener probe = adapter.listen(0)) {
      return new Addresses(probe.address());
    }
  }

  static InetSocketAddress resolved(String call, SocketAddress address) throws IOException {
    if (address instanceof InetSocketAddress inet && !inet.isUnresolved()) {
      return inet;
    }
    throw new IOException(call + ": " + address + " is not an IP address, nor resolves to one");
  }

  Address toDial(InetSocketAddress target) {
    InetAddress ip = target.getAddress();
    String host = ip.getHostAddress().replaceFirst("%.*", "");
    if (ip.isAnyLocalAddress() || LOOPBACK.contains(host)) {
      return Address.local(target.getPort());
    }
    String daemon = (host.contains(":") ? "[" + host + "]" : host) + ":" + own.daemonPort();
    return Address.parse(daemon + "/" + target.getPort());
  }

  InetSocketAddress own(int port) {
    return toSocket(own, port);
  }

  /** An address that came from the daemon, and so is numeric. */
  static InetSocketAddress toSocket(Address address, int port) {
    return address.isLocal()
        ? new InetSocketAddress(InetAddress.getLoopbackAddress(), port)
        : new InetSocketAddress(address.host(), port);
  }

  /** Further words for a connect that found no daemon at that address. */
  String hint(InetSocketAddress target) {
    try {
      new DatagramSocket(0, target.getAddress()).close();
    } catch (SocketException anotherHosts) {
      return "";
    }
    return (". %s is this program's own address, but not its daemon's, and a container's own"
            + " address is not dialable: use %s")
        .formatted(
            target.getAddress().getHostAddress(),
            own.isLocal() ? "localhost" : "localhost, or " + own.host() + " from other hosts");
  }
}
