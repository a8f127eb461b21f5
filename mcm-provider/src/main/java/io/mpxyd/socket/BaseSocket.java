package io.mpxyd.socket;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketImpl;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The options of both kinds of socket, and their way with interrupts. */
abstract class BaseSocket extends SocketImpl {
  static final Duration FOR_EVER = ChronoUnit.FOREVER.getDuration();

  private static final int BUFFER_BYTES = 4 << 20;
  private static final Map<Integer, Object> DEFAULTS =
      Map.of(
          SO_TIMEOUT,
          0,
          SO_LINGER,
          -1,
          SO_SNDBUF,
          BUFFER_BYTES,
          SO_RCVBUF,
          BUFFER_BYTES,
          IP_TOS,
          0,
          SO_BINDADDR,
          new InetSocketAddress(0).getAddress());
  private static final Map<SocketOption<?>, Integer> STANDARD =
      Map.of(
          StandardSocketOptions.SO_LINGER, SO_LINGER,
          StandardSocketOptions.SO_SNDBUF, SO_SNDBUF,
          StandardSocketOptions.SO_RCVBUF, SO_RCVBUF,
          StandardSocketOptions.IP_TOS, IP_TOS,
          StandardSocketOptions.SO_KEEPALIVE, SO_KEEPALIVE,
          StandardSocketOptions.SO_REUSEADDR, SO_REUSEADDR,
          StandardSocketOptions.TCP_NODELAY, TCP_NODELAY);

  final Attachment attachment;
  volatile boolean closed;
  volatile Duration timeout = FOR_EVER;

  /** Only the time-out and lingering have any effect. Nothing is delayed, and links are watched. */
  private final Map<Integer, Object> options = new ConcurrentHashMap<>();

  BaseSocket(Attachment attachment) {
    this.attachment = attachment;
  }

  static SocketException closedException() {
    return new SocketException("Socket closed");
  }

  static Duration orForEver(int timeoutMs) {
    return timeoutMs == 0 ? FOR_EVER : Duration.ofMillis(timeoutMs);
  }

  /**
   * As with the JDK's sockets, an interrupt closes that of a virtual thread. A platform thread goes
   * on waiting, and the caller must interrupt it again afterwards.
   */
  final void onInterrupt() throws IOException {
    if (Thread.currentThread().getClass().getName().equals("java.lang.VirtualThread")) {
      Thread.currentThread().interrupt();
      close();
      throw new SocketException("Closed by interrupt");
    }
    Thread.interrupted();
  }

  @Override
  public final void setOption(int option, Object value) {
    options.put(option, option == SO_LINGER && value instanceof Boolean ? -1 : value);
    if (option == SO_TIMEOUT) {
      timeout = orForEver((Integer) value);
    }
  }

  @Override
  public final Object getOption(int option) {
    return options.getOrDefault(option, DEFAULTS.getOrDefault(option, false));
  }

  @Override
  protected final <T> void setOption(SocketOption<T> option, T value) {
    setOption(numberOf(option), value);
  }

  @Override
  protected final <T> T getOption(SocketOption<T> option) {
    return option.type().cast(getOption(numberOf(option)));
  }

  @Override
  protected final Set<SocketOption<?>> supportedOptions() {
    return STANDARD.keySet();
  }

  @Override
  protected final void create(boolean stream) {}

  @Override
  protected void bind(InetAddress host, int wantedPort) throws IOException {
    setOption(SO_BINDADDR, host);
    localport = wantedPort;
  }

  @Override
  protected final void connect(String host, int peerPort) throws IOException {
    connect(new InetSocketAddress(host, peerPort), 0);
  }

  @Override
  protected final void connect(InetAddress host, int peerPort) throws IOException {
    connect(new InetSocketAddress(host, peerPort), 0);
  }

  @Override
  protected void connect(SocketAddress peer, int timeoutMs) throws IOException {
    throw unsupported();
  }

  @Override
  protected void listen(int backlog) throws IOException {
    throw unsupported();
  }

  @Override
  protected void accept(SocketImpl accepted) throws IOException {
    throw unsupported();
  }

  @Override
  protected InputStream getInputStream() throws IOException {
    throw unsupported();
  }

  @Override
  protected OutputStream getOutputStream() throws IOException {
    throw unsupported();
  }

  @Override
  protected int available() throws IOException {
    throw unsupported();
  }

  @Override
  protected final void sendUrgentData(int data) throws IOException {
    throw unsupported();
  }

  private static SocketException unsupported() {
    return new SocketException("this kind of socket has no such operation");
  }

  private static int numberOf(SocketOption<?> option) {
    Integer number = STANDARD.get(option);
    if (number == null) {
      throw new UnsupportedOperationException("'" + option + "' not supported");
    }
    return number;
  }
}
