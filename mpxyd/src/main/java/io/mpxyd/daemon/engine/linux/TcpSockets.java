package io.mpxyd.daemon.engine.linux;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.Errno;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.fabric.tcp.Dialler;
import io.mpxyd.daemon.fabric.tcp.Stream;
import io.mpxyd.protocol.IpAddresses;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Opens the daemon's TCP sockets. Their buffers are left to the kernel's tuning, which is best. */
public final class TcpSockets implements Dialler {
  static final int IPPROTO_TCP = 6;

  private static final int SOCK_STREAM = 1;
  private static final int SOL_SOCKET = 1;
  private static final int SO_REUSEADDR = 2;
  private static final int TCP_NODELAY = 1;
  private static final int IPPROTO_IP = 0;
  private static final int IP_BIND_ADDRESS_NO_PORT = 24;
  private static final int BACKLOG = 1024;
  private static final int[] ON = {1};

  private final Poller poller;
  private List<InterfaceAddress> networks = List.of();
  private long listedAt;

  /** A listening socket, and the address that it really has. */
  public record Bound(int fd, InetSocketAddress address) {}

  public TcpSockets(Poller poller) {
    this.poller = poller;
  }

  public static Bound listen(InetSocketAddress address) throws IOException {
    int fd = open(address);
    byte[] struct = SocketAddresses.encode(address);
    if (fd < 0
        || C.setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, ON, Integer.BYTES) != 0
        || C.bind(fd, struct, struct.length) != 0
        || C.listen(fd, BACKLOG) != 0
        || C.getsockname(fd, struct, new int[] {struct.length}) != 0) {
      throw closed(fd, TcpErrors.ofListener(Errno.last(), address));
    }
    int port = SocketAddresses.decode(struct).getPort();
    return new Bound(fd, new InetSocketAddress(address.getAddress(), port));
  }

  @Override
  public Stream dial(Path path) throws IOException {
    InetAddress host = path.to().getAddress();
    if (host instanceof Inet6Address && host.isLinkLocalAddress() && path.from().isEmpty()) {
      throw new IOException(
          "a link-local address can be dialled only from another: add one to our daemon's"
              + " fabric_listen, or use another address of that host");
    }
    Descriptors.requireRoom(poller.descriptor());
    int fd = open(path.to());
    if (fd < 0) {
      throw TcpErrors.ofStream(Errno.last());
    }
    if (path.from().isPresent()) {
      leaveFrom(fd, path.from().get());
    }
    byte[] struct = SocketAddresses.encode(path.to());
    if (C.connect(fd, struct, struct.length) != 0 && Errno.last() != Errno.EINPROGRESS) {
      throw closed(fd, TcpErrors.ofStream(Errno.last()));
    }
    return adopt(fd);
  }

  @Override
  public boolean areNeighbours(InetAddress own, InetAddress other) {
    return networks().stream()
        .anyMatch(network -> contains(network, own) && contains(network, other));
  }

  @Override
  public boolean isOwn(InetAddress address) {
    return networks().stream().anyMatch(network -> network.getAddress().equals(address));
  }

  /** Listing them is slow, and any client can make us ask, so the list is kept for a second. */
  private List<InterfaceAddress> networks() {
    long now = System.nanoTime();
    if (networks.isEmpty() || now - listedAt > TimeUnit.SECONDS.toNanos(1)) {
      listedAt = now;
      try {
        networks =
            NetworkInterface.networkInterfaces()
                .flatMap(each -> each.getInterfaceAddresses().stream())
                .toList();
      } catch (SocketException unlisted) {
        networks = List.of();
      }
    }
    return networks;
  }

  /** Takes over a connected socket, and closes it on failure. */
  public Stream adopt(int fd) throws IOException {
    try {
      Errno.check(C.setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, ON, Integer.BYTES), "TCP_NODELAY");
      return new TcpStream(poller, fd);
    } catch (IOException failure) {
      C.close(fd);
      throw failure;
    }
  }

  public static InetAddress source(byte[] acceptedFrom) {
    return SocketAddresses.decode(acceptedFrom).getAddress();
  }

  private static boolean contains(InterfaceAddress network, InetAddress address) {
    return IpAddresses.isInNetwork(address, network.getAddress(), network.getNetworkPrefixLength());
  }

  private static void leaveFrom(int fd, InetAddress source) throws IOException {
    // The port is then chosen at connect, and may be shared with dials to other hosts.
    C.setsockopt(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, ON, Integer.BYTES);
    byte[] struct = SocketAddresses.encode(new InetSocketAddress(source, 0));
    if (C.bind(fd, struct, struct.length) != 0) {
      throw closed(fd, TcpErrors.ofSource(Errno.last(), source));
    }
  }

  private static int open(InetSocketAddress address) {
    return C.socket(SocketAddresses.family(address), SOCK_STREAM | UnixSockets.NONBLOCK_CLOEXEC, 0);
  }

  private static IOException closed(int fd, IOException failure) {
    if (fd >= 0) {
      C.close(fd);
    }
    return failure;
  }
}
