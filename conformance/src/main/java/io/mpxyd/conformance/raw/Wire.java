package io.mpxyd.conformance.raw;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.DaemonSocket;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.conformance.run.Mismatch;
import io.mpxyd.protocol.mix.Mix;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;

/** One end of a channel's socket. No call blocks. */
public final class Wire implements AutoCloseable {
  private final int socket;
  private final UnixTransfer transfer = new UnixTransfer();
  private final ByteBuffer inbox = ByteBuffer.allocate(Mix.LENGTH_BYTES + Mix.MAX_MESSAGE_BYTES);
  private final Queue<Integer> descriptors = new ArrayDeque<>();
  private boolean hungUp;
  private boolean closed;

  /** Takes over the descriptor. */
  public Wire(int socket) {
    this.socket = socket;
  }

  public static Wire connect(Path path, Duration patience) {
    try {
      long deadline = System.nanoTime() + patience.toNanos();
      return new Wire(DaemonSocket.connect(List.of(path), deadline).fd());
    } catch (DaemonSocket.Unavailable | InterruptedException failure) {
      throw new Mismatch(
          "the daemon's socket", "a connection", String.valueOf(failure.getMessage()));
    }
  }

  /**
   * Sends what fits. Returns the bytes sent, with which the descriptor has gone; or -1 at the end.
   */
  public int write(ByteBuffer bytes, int descriptor) {
    return closed ? -1 : transfer.send(socket, bytes, descriptor);
  }

  /**
   * The next message, if all of it has come.
   *
   * @throws ProtocolViolation if its length is impossible
   */
  public Optional<Message> poll() {
    while (true) {
      Optional<ByteBuffer> message = Mix.unframe(inbox.flip());
      inbox.compact();
      if (message.isPresent() || hungUp) {
        return message.map(Message::new);
      }
      int read = transfer.receive(socket, inbox, descriptors::add);
      hungUp = read < 0;
      if (read <= 0) {
        return Optional.empty();
      }
    }
  }

  /** Whether a poll has met the end of the stream. */
  public boolean hasEnded() {
    return hungUp;
  }

  /** The oldest descriptor that has come, which the caller must close; or NO_DESCRIPTOR. */
  public int takeDescriptor() {
    return descriptors.isEmpty() ? UnixTransfer.NO_DESCRIPTOR : descriptors.remove();
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      hungUp = true;
      UnixSockets.hangUp(socket);
      C.close(socket);
      descriptors.forEach(C::close);
      descriptors.clear();
    }
  }
}
