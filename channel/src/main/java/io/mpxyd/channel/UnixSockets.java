package io.mpxyd.channel;

import static io.mpxyd.channel.Libc.C;

import java.io.IOException;
import java.net.ConnectException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.OptionalInt;

/** Opens Unix stream sockets as plain descriptors: non-blocking, and closed on exec. */
public final class UnixSockets {
  public static final int NONBLOCK_CLOEXEC = 0x800 | 0x80000;

  private static final int MAX_PATH_BYTES = 107;
  private static final short AF_UNIX = 1;
  private static final int SOCK_STREAM = 1;
  private static final int ENOENT = 2;
  private static final int ECONNREFUSED = 111;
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
    byte[] address = address(path);
    int fd = Errno.check(C.socket(AF_UNIX, SOCK_STREAM | NONBLOCK_CLOEXEC, 0), "socket");
    try {
      Errno.check(C.fchmod(fd, 0600), "fchmod");
      if (C.bind(fd, address, address.length) != 0 || C.listen(fd, backlog) != 0) {
        throw failure("bind", path, Errno.last());
      }
      return fd;
    } catch (IOException failure) {
      C.close(fd);
      throw failure;
    }
  }

  /**
   * Connects. Empty if the listener's backlog is full.
   *
   * @throws AccessDeniedException if the socket or its folder is closed to this user
   * @throws ConnectException if nobody listens there
   */
  public static OptionalInt connect(Path path) throws IOException {
    byte[] address = address(path);
    int fd = Errno.check(C.socket(AF_UNIX, SOCK_STREAM | NONBLOCK_CLOEXEC, 0), "socket");
    if (C.connect(fd, address, address.length) == 0) {
      return OptionalInt.of(fd);
    }
    int errno = Errno.last();
    C.close(fd);
    if (errno == Errno.EAGAIN) {
      return OptionalInt.empty();
    }
    throw failure("connect", path, errno);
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
    NativeStruct pollfd = NativeStruct.scratch();
    pollfd.bytes.putInt(0, socket).putShort(4, POLLIN);
    C.poll(pollfd.address, 1, timeoutMs);
  }

  /** Waits for input, perhaps for room, or for an eventfd, which it then resets. */
  public static void await(int socket, boolean room, int eventFd) {
    NativeStruct pollfds = NativeStruct.scratch();
    pollfds.bytes.putInt(0, socket).putShort(4, room ? POLLIN | POLLOUT : POLLIN);
    pollfds.bytes.putInt(8, eventFd).putShort(12, POLLIN);
    if (C.poll(pollfds.address, 2, -1) > 0 && pollfds.bytes.getShort(14) != 0) {
      C.read(eventFd, pollfds.address, Long.BYTES);
    }
  }

  private static IOException failure(String call, Path path, int errno) {
    return switch (errno) {
      case ENOENT -> new NoSuchFileException(path.toString(), null, Errno.describe(errno));
      case Errno.EACCES -> new AccessDeniedException(path.toString());
      case ECONNREFUSED -> new ConnectException(Errno.describe(errno));
      default -> new Errno.Failure(call, errno);
    };
  }

  private static byte[] address(Path path) throws IOException {
    byte[] name = NativePaths.bytes(path);
    if (name.length - 1 > MAX_PATH_BYTES) {
      throw new IOException(
          "the path has %d bytes, but a socket's may have only %d: choose a shorter one"
              .formatted(name.length - 1, MAX_PATH_BYTES));
    }
    ByteBuffer address = ByteBuffer.allocate(Short.BYTES + name.length);
    return address.order(ByteOrder.nativeOrder()).putShort(AF_UNIX).put(name).array();
  }
}
