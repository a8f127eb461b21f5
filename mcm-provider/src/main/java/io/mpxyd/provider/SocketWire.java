package io.mpxyd.provider;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.DaemonSocket;
import io.mpxyd.channel.Errno;
import io.mpxyd.channel.EventFd;
import io.mpxyd.channel.ResourceLimit;
import io.mpxyd.channel.Shortage;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.channel.UnixTransfer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.function.IntConsumer;

/** A real socket, and an eventfd that ends the wait for it. */
final class SocketWire implements Wire {
  private final DaemonSocket socket;
  private final int alarm;
  private final UnixTransfer output = new UnixTransfer();
  private final UnixTransfer input = new UnixTransfer();

  /** Takes over the socket. */
  SocketWire(DaemonSocket socket) {
    this.socket = socket;
    try {
      alarm = EventFd.create();
    } catch (Errno.Failure failure) {
      C.close(socket.fd());
      throw new ProxyException(
          ErrorCode.NO_RESOURCES,
          "cannot open an adapter: "
              + Shortage.ofDescriptors(failure.errno).orElse(failure.getMessage()));
    }
  }

  @Override
  public Path path() {
    return socket.path();
  }

  @Override
  public int send(ByteBuffer bytes, int descriptor) throws IOException {
    int sent = output.send(socket.fd(), bytes, descriptor);
    int errno = sent < 0 ? Errno.last() : Errno.EPIPE;
    if (errno == Errno.ETOOMANYREFS) {
      throw new IOException(
          "this user's programs have more descriptors on their way through sockets than this one may open: wait, or raise "
              + ResourceLimit.OPEN_FILES.setting);
    }
    if (errno != Errno.EPIPE && errno != Errno.ECONNRESET) {
      throw new Errno.Failure("sendmsg", errno);
    }
    return sent;
  }

  @Override
  public int receive(ByteBuffer bytes, IntConsumer descriptors) {
    return input.receive(socket.fd(), bytes, descriptors);
  }

  @Override
  public void await(boolean room) {
    UnixSockets.await(socket.fd(), room, alarm);
  }

  @Override
  public void wakeUp() {
    EventFd.ring(alarm);
  }

  @Override
  public void hangUp() {
    UnixSockets.hangUp(socket.fd());
  }

  @Override
  public void close() {
    C.close(socket.fd());
    C.close(alarm);
  }
}
