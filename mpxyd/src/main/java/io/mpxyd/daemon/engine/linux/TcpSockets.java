package io.mpxyd.daemon.engine.linux;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.Errno;
import io.mpxyd.channel.MessageHeader;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.daemon.fabric.tcp.Dialler;
import io.mpxyd.daemon.fabric.tcp.LinkSizes;
import io.mpxyd.daemon.fabric.tcp.Stream;
import io.mpxyd.protocol.IpAddresses;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** Opens the daemon's TCP sockets. Their buffers are left to the kernel's tuning, which is best. */
public final class TcpSockets implements Dialler {
  static final int IPPROTO_TCP = 6;

  private static final int SOCK_STREAM = 1;
  private static final int SOL_SOCKET = 1;
  private static final int SO_REUSEADDR = 2;
  private static final int TCP_NODELAY = 1;
  private static final int BACKLOG = 1024;
  private static final int[] ON = {1};

  private final Poller poller;
  private final MessageHeader header = new MessageHeader(LinkSizes.MAX_SPANS);

  /** A listening socket, and the address that it really has. */
  public record Bound(int fd, InetSocketAddress address) {}

  public TcpSockets(Poller poller) {
    this.poller = poller;
  }

  public static Bound listen(InetSocketAddress address) throws IOException {
    int fd = open(address);
    byte[] struct = SocketAddresses.encode(address);
    if (C.setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, ON, Integer.BYTES) != 0
        || C.bind(fd, struct, struct.length) != 0
        || C.listen(fd, BACKLOG) != 0
        || C.getsockname(fd, struct, new int[] {struct.length}) != 0) {
      String why = Errno.describe(Errno.last());
      C.close(fd);
      throw new IOException(
          "cannot listen for peers on %s: %s. Set fabric_listen to an address of this host and a free port"
              .formatted(IpAddresses.format(address), why));
    }
    return new Bound(fd, SocketAddresses.decode(struct));
  }

  @Override
  public Stream dial(InetSocketAddress address) throws IOException {
    Descriptors.requireRoom(poller.descriptor());
    int fd = open(address);
    byte[] struct = SocketAddresses.encode(address);
    if (C.connect(fd, struct, struct.length) != 0 && Errno.last() != Errno.EINPROGRESS) {
      IOException failure = new IOException(Errno.describe(Errno.last()));
      C.close(fd);
      throw failure;
    }
    return adopt(fd);
  }

  /** Takes over a connected socket, and closes it on failure. */
  public Stream adopt(int fd) throws IOException {
    try {
      Errno.check(C.setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, ON, Integer.BYTES), "TCP_NODELAY");
      return new TcpStream(poller, header, fd);
    } catch (IOException failure) {
      C.close(fd);
      throw failure;
    }
  }

  public static InetAddress source(byte[] acceptedFrom) {
    return SocketAddresses.decode(acceptedFrom).getAddress();
  }

  private static int open(InetSocketAddress address) throws IOException {
    int type = SOCK_STREAM | UnixSockets.NONBLOCK_CLOEXEC;
    return Errno.check(C.socket(SocketAddresses.family(address), type, 0), "socket");
  }
}
