package io.mpxyd.tools.monitor;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.DaemonSocket;
import io.mpxyd.channel.NativeCalls;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPing;
import io.mpxyd.protocol.mix.MixPong;
import io.mpxyd.protocol.mix.MixStatPage;
import io.mpxyd.protocol.mix.MixText;
import io.mpxyd.protocol.stat.RowReader;
import io.mpxyd.protocol.stat.Snapshot;
import io.mpxyd.tools.console.Failure;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A session that only asks. It needs no shared memory, and no call waits long for the daemon. */
public final class Observer implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(3);
  private static final int SLICE_MS = 100;

  /**
   * The outcome of a ping.
   *
   * @param failure empty if the daemon answered
   * @param fabric empty if no route was found
   */
  public record Pong(
      Optional<Cause> failure, String text, String fabric, boolean encrypted, long roundTripNanos) {
    /** Words to follow the fabric's name. What stays on this host needs none. */
    public String protection() {
      return fabric.equals("local") ? "" : encrypted ? ", encrypted" : ", in clear";
    }
  }

  private final DaemonSocket socket;
  private final UnixTransfer transfer = new UnixTransfer();
  private final ByteBuffer inbox = ByteBuffer.allocate(4 * Mix.MAX_MESSAGE_BYTES).flip();
  private final Duration patience;
  private McmAddress verbsAddress = McmAddress.NONE;
  private Optional<InetSocketAddress> daemonAddress = Optional.empty();

  /** Takes over the socket. The first call must be {@link #greet}. */
  public Observer(DaemonSocket socket) {
    this(socket, PATIENCE);
  }

  private Observer(DaemonSocket socket, Duration patience) {
    this.socket = socket;
    this.patience = patience;
  }

  /** Finds the daemon as a program would, and greets it. */
  public static Observer open(@Nullable Path given, String name) {
    return open(given, name, PATIENCE);
  }

  public static Observer open(@Nullable Path given, String name, Duration patience) {
    Observer observer;
    try {
      observer = new Observer(connect(DaemonSocket.candidates(given, System.getenv())), patience);
    } catch (DaemonSocket.Unavailable failure) {
      throw new Failure(failure.getMessage() + ". 'mpxy doctor' tells more");
    }
    try {
      observer.greet(name);
      return observer;
    } catch (Failure failure) {
      observer.close();
      throw failure;
    }
  }

  public static DaemonSocket connect(List<Path> candidates) throws DaemonSocket.Unavailable {
    NativeCalls.problem()
        .ifPresent(
            problem -> {
              throw new Failure(problem);
            });
    try {
      return DaemonSocket.connect(candidates, System.nanoTime() + PATIENCE.toNanos());
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      throw new Failure("interrupted");
    }
  }

  public void greet(String name) {
    ByteBuffer hello = Mix.message(MixOp.HELLO);
    MixHello.MIN_VER.put(hello, Mix.VERSION);
    MixHello.MAX_VER.put(hello, Mix.VERSION);
    MixHello.NAME.put(hello, 0, name);
    ByteBuffer answer = ask(hello, MixOp.HELLO, Duration.ZERO);
    verbsAddress = McmAddress.get(answer, MixHello.VERBS_ADDR_AT);
    int port = MixHello.DAEMON_PORT.get(answer);
    if (port != 0) {
      daemonAddress = Optional.of(IpAddresses.decode(MixHello.DAEMON_IP.get(answer, 0), port));
    }
  }

  /** Empty if the daemon uses no RDMA device. */
  public Optional<McmAddress> verbsAddress() {
    return Optional.of(verbsAddress).filter(McmAddress::isPublished);
  }

  /** The address at which peers reach the daemon, if it serves any. */
  public Optional<InetSocketAddress> daemonAddress() {
    return daemonAddress;
  }

  public DaemonProcess process() {
    try {
      return new DaemonProcess(UnixSockets.credentials(socket.fd()).pid());
    } catch (IOException unknown) {
      return new DaemonProcess(0);
    }
  }

  public Snapshot snapshot() {
    // The daemon keeps a snapshot for a limited time, so it is fetched whole before it is decoded.
    List<ByteBuffer> pages = new ArrayList<>();
    ByteBuffer page;
    do {
      int which = pages.isEmpty() ? MixStatPage.FIRST : MixStatPage.NEXT;
      page = ask(Mix.message(MixOp.STAT, which), MixOp.STAT_PAGE, Duration.ZERO);
      pages.add(page);
    } while (MixStatPage.MORE.get(page) != 0);
    try {
      return new Snapshot(pages.stream().flatMap(each -> RowReader.read(each).stream()).toList());
    } catch (ProtocolViolation violation) {
      throw strange(violation);
    }
  }

  /** For a request whose response has its own structure. */
  public ByteBuffer call(MixOp op, ByteBuffer request) {
    return ask(request, op, Duration.ZERO);
  }

  /** Has our daemon ping another; itself if the target is empty. */
  public Pong ping(Optional<InetSocketAddress> target) {
    return echo(MixOp.PING, target);
  }

  /** Likewise after a new handshake, even if a link stands. Its text names the two sides' keys. */
  public Pong tryKeys(Optional<InetSocketAddress> target) {
    return echo(MixOp.TRY_KEYS, target);
  }

  private Pong echo(MixOp op, Optional<InetSocketAddress> target) {
    ByteBuffer request = Mix.message(op);
    MixPing.TIMEOUT_MS.put(request, patience.toMillis());
    target.ifPresent(
        daemon -> {
          MixPing.DAEMON_IP.put(request, 0, IpAddresses.encode(daemon.getAddress()));
          MixPing.DAEMON_PORT.put(request, daemon.getPort());
        });
    long asked = System.nanoTime();
    ByteBuffer pong = ask(request, MixOp.PONG, patience);
    long ownNanos = System.nanoTime() - asked;
    int cause = MixPong.CAUSE.get(pong);
    String fabric = MixPong.FABRIC.get(pong, 0);
    return new Pong(
        cause == 0 ? Optional.empty() : Optional.of(Cause.of(cause)),
        MixPong.TEXT.get(pong, 0),
        fabric,
        MixPong.ENCRYPTED.get(pong) != 0,
        fabric.equals("local") ? ownNanos : MixPong.ROUND_TRIP_NS.getLong(pong));
  }

  @Override
  public void close() {
    C.close(socket.fd());
  }

  private ByteBuffer ask(ByteBuffer request, MixOp wanted, Duration extra) {
    // Each request is small and the one before it has been answered, so the socket has room. If it
    // is broken, the reason is waiting to be read.
    transfer.send(socket.fd(), Mix.framed(request), UnixTransfer.NO_DESCRIPTOR);
    try {
      while (true) {
        ByteBuffer message = receive(patience.plus(extra));
        int op = MixHdr.OP.get(message);
        if (op == MixOp.ERROR_TEXT.code && message.capacity() == MixText.LAYOUT.size()) {
          throw new Failure(MixText.TEXT.get(message, 0));
        }
        if (op == wanted.code && message.capacity() == wanted.layout.size()) {
          return message;
        }
        if (op != MixHdr.OP.get(request)) {
          throw new ProtocolViolation("it sent a message that nothing asked for");
        }
      }
    } catch (ProtocolViolation violation) {
      throw strange(violation);
    }
  }

  /** Time is counted in slices, so that a pause of this program is not blamed on the daemon. */
  private ByteBuffer receive(Duration patience) {
    Optional<ByteBuffer> message = Mix.unframe(inbox);
    for (long waitedMs = 0; message.isEmpty(); message = Mix.unframe(inbox)) {
      UnixSockets.awaitReadable(socket.fd(), SLICE_MS);
      int bytes = transfer.receive(socket.fd(), inbox.compact(), C::close);
      inbox.flip();
      if (bytes < 0) {
        throw new Failure(this + " has gone, killed or crashed: see its log, and start it");
      }
      if (bytes == 0) {
        waitedMs += SLICE_MS;
        requireProgress(waitedMs, patience);
      }
    }
    return message.get();
  }

  private void requireProgress(long waitedMs, Duration patience) {
    DaemonProcess process = process();
    if (waitedMs >= 3 * SLICE_MS && process.isStopped()) {
      throw new Failure(
          "%s is stuck: its process is stopped, by a signal or a debugger. Resume it with 'kill -CONT %d'"
              .formatted(this, process.pid()));
    }
    if (waitedMs >= patience.toMillis()) {
      String pid = process.pid() == 0 ? "PID" : Integer.toString(process.pid());
      throw new Failure(
          "%s is stuck: its engine has not answered for %d s. See its log and the host's load; 'jstack %s' shows where the thread mpxyd-engine is, and a restart frees it"
              .formatted(this, patience.toSeconds(), pid));
    }
  }

  private Failure strange(ProtocolViolation violation) {
    return new Failure(
        "%s is not an mpxyd's socket (%s): check the path"
            .formatted(socket.path(), violation.getMessage()));
  }

  @Override
  public String toString() {
    return "the daemon at " + socket.path();
  }
}
