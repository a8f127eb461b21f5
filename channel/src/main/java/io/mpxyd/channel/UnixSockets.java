package io.mpxyd.channel;

import static io.mpxyd.channel.Libc.C;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.OptionalInt;
import jnr.unixsocket.UnixServerSocketChannel;
import jnr.unixsocket.UnixSocketAddress;
import jnr.unixsocket.UnixSocketChannel;

/** Opens Unix stream sockets as plain descriptors: non-blocking, and closed on exec. */
public final class UnixSockets {
  public static final int NONBLOCK_CLOEXEC = 0x800 | 0x80000;

  private static final int MAX_PATH_BYTES = 107;
  private static final int F_DUPFD_CLOEXEC = 1030;
  private static final int SOL_SOCKET = 1;
  private static final int SO_PEERCRED = 17;
  private static final int SHUT_RDWR = 2;
  private static final short POLLIN = 1;
  private static final short POLLOUT = 4;

  private UnixSockets() {}

  /** The kernel's word on who connected. The pid is 0 from another pid namespace. */
  public record Credentials(int pid, int uid, int gid) {}

  /** Binds and listens. Only the owner can connect until the file's mode is changed. */
  public static int listen(Path path, int backlog) throws IOException {
    try (UnixServerSocketChannel channel = UnixServerSocketChannel.open()) {
      Errno.check(C.fchmod(channel.getFD(), 0600), "fchmod");
      channel.configureBlocking(false);
      channel.socket().bind(address(path), backlog);
      return keep(channel.getFD());
    }
  }

  /** Connects. Empty if the listener's backlog is full. */
  public static OptionalInt connect(Path path) throws IOException {
    try (UnixSocketChannel channel = UnixSocketChannel.create()) {
      channel.configureBlocking(false);
      return channel.connect(address(path))
          ? OptionalInt.of(keep(channel.getFD()))
          : OptionalInt.empty();
    }
  }

  public static Credentials credentials(int socket) throws IOException {
    int[] ucred = new int[3];
    Errno.check(
        C.getsockopt(socket, SOL_SOCKET, SO_PEERCRED, ucred, new int[] {12}), "SO_PEERCRED");
    return new Credentials(ucred[0], ucred[1], ucred[2]);
  }

  /** Hangs up at once, and ends every wait on the socket. It must still be closed. */
  public static void hangUp(int socket) {
    C.shutdown(socket, SHUT_RDWR);
  }

  /** Waits, perhaps for less long; -1 is for ever. */
  public static void awaitReadable(int socket, int timeoutMs) {
    await(socket, POLLIN, timeoutMs);
  }

  public static void awaitWritable(int socket, int timeoutMs) {
    await(socket, POLLOUT, timeoutMs);
  }

  private static void await(int socket, short events, int timeoutMs) {
    NativeStruct pollfd = NativeStruct.scratch();
    pollfd.bytes.putInt(0, socket).putShort(4, events);
    C.poll(pollfd.address, 1, timeoutMs);
  }

  /** jnr's channels cannot pass descriptors, make garbage, and stay open across exec. */
  private static int keep(int fd) throws IOException {
    return Errno.check(C.fcntl(fd, F_DUPFD_CLOEXEC, 0), "duplicating a socket");
  }

  private static UnixSocketAddress address(Path path) throws IOException {
    int bytes = path.toString().getBytes(StandardCharsets.UTF_8).length;
    if (bytes > MAX_PATH_BYTES) {
      throw new IOException(
          "the path has %d bytes, but a socket's may have only %d: choose a shorter one"
              .formatted(bytes, MAX_PATH_BYTES));
    }
    return new UnixSocketAddress(path.toString());
  }
}
