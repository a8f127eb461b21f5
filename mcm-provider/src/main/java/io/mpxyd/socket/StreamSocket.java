package io.mpxyd.socket;

import io.mpxyd.provider.Address;
import io.mpxyd.provider.ByteStream;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.ProxyException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What lies inside a {@link Socket}, which keeps the states and checks the arguments. */
final class StreamSocket extends BaseSocket {
  /** About as long as the kernel tries. */
  private static final Duration LONGEST_CONNECT = Duration.ofMinutes(2);

  private volatile @Nullable ByteStream stream;
  private volatile boolean wroteInVain;

  StreamSocket(Attachment attachment) {
    super(attachment);
  }

  Socket outside() throws SocketException {
    return new Socket(this) {};
  }

  void onAccepted(ByteStream accepted, InetAddress own, int ownPort) throws IOException {
    Address peer = accepted.peer();
    stream = accepted;
    address = peer.toSocketAddress().getAddress();
    port = peer.port();
    bind(peer.isLocal() ? address : own, ownPort);
  }

  @Override
  protected void connect(SocketAddress peer, int timeoutMs) throws IOException {
    InetSocketAddress target = (InetSocketAddress) peer;
    if (target.isUnresolved()) {
      throw new UnknownHostException(target.getHostName());
    }
    address = target.getAddress();
    port = target.getPort();
    Duration patience = timeoutMs == 0 ? LONGEST_CONNECT : Duration.ofMillis(timeoutMs);
    boolean interrupted = Thread.interrupted();
    try {
      stream = attachment.make(adapter -> ByteStream.startConnect(adapter, target, patience));
      if (closed) {
        close();
      }
      interrupted |= awaitConnection(patience);
    } catch (ProxyException failure) {
      close();
      throw translate(failure);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  protected InputStream getInputStream() {
    return new InputStream() {
      @Override
      public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        return receive(ByteBuffer.wrap(bytes, offset, length));
      }

      @Override
      public int available() throws IOException {
        return StreamSocket.this.available();
      }
    };
  }

  @Override
  protected OutputStream getOutputStream() {
    return new OutputStream() {
      @Override
      public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        send(ByteBuffer.wrap(bytes, offset, length));
      }
    };
  }

  @Override
  protected int available() throws IOException {
    try {
      return stream().available();
    } catch (ProxyException failure) {
      throw translate(failure);
    }
  }

  @Override
  protected void shutdownInput() {
    stream().shutdownInput();
  }

  @Override
  protected void shutdownOutput() throws IOException {
    try {
      stream().shutdownOutput();
    } catch (ProxyException failure) {
      throw translate(failure);
    }
  }

  @Override
  protected void close() {
    closed = true;
    ByteStream open = stream;
    int lingerSeconds = (Integer) getOption(SO_LINGER);
    if (open == null) {
      return;
    } else if (lingerSeconds == 0) {
      open.abort();
    } else if (lingerSeconds > 0) {
      open.close();
    } else {
      open.startClose();
    }
  }

  /** Returns whether it was interrupted meanwhile. */
  private boolean awaitConnection(Duration patience) throws IOException {
    long start = System.nanoTime();
    for (boolean interrupted = false; ; interrupted = true) {
      try {
        // The daemon has the same deadline, and says why it passed.
        if (stream().finishConnect(patience.plusSeconds(1).minusNanos(System.nanoTime() - start))) {
          return interrupted;
        }
        throw new ProxyException(ErrorCode.TIMED_OUT, "Connect timed out");
      } catch (ProxyException failure) {
        requireInterrupt(failure);
      }
    }
  }

  private int receive(ByteBuffer target) throws IOException {
    if (!target.hasRemaining()) {
      return 0;
    }
    Duration left = timeout;
    long start = left.equals(FOR_EVER) ? 0 : System.nanoTime();
    boolean interrupted = false;
    try {
      while (true) {
        try {
          int count = stream().read(target, left);
          if (count == 0) {
            throw new SocketTimeoutException("Read timed out");
          }
          return count;
        } catch (ProxyException failure) {
          requireInterrupt(failure);
          interrupted = true;
          left = left.equals(FOR_EVER) ? left : timeout.minusNanos(System.nanoTime() - start);
        }
      }
    } catch (ProxyException failure) {
      throw translate(failure);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void send(ByteBuffer source) throws IOException {
    int start = source.position();
    boolean interrupted = false;
    try {
      while (source.hasRemaining()) {
        try {
          stream().write(source, FOR_EVER);
        } catch (ProxyException failure) {
          // As with TCP, it takes one write to learn that the peer has closed.
          if (failure.code() == ErrorCode.DISCONNECTED && !wroteInVain) {
            wroteInVain = true;
            if (source.position() == start) {
              return;
            }
          }
          requireInterrupt(failure);
          interrupted = true;
        }
      }
    } catch (ProxyException failure) {
      throw translate(failure);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void requireInterrupt(ProxyException failure) throws IOException {
    if (failure.code() != ErrorCode.INTERRUPTED) {
      throw failure;
    }
    onInterrupt();
  }

  private IOException translate(ProxyException failure) {
    return closed && failure.code() == ErrorCode.CLOSED
        ? closedException()
        : failure.asIoException();
  }

  private ByteStream stream() {
    return Objects.requireNonNull(stream);
  }
}
