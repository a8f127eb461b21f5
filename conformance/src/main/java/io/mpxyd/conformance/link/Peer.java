package io.mpxyd.conformance.link;

import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Patience;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.run.Skip;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixOp;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/** One run of a daemon that the suite plays. Each has its own incarnation and listening address. */
public final class Peer implements AutoCloseable {
  private static final int ACCEPT_SLICE_MS = 50;

  public final Trial trial;

  /** So great that it is we who say whether to use a link. */
  public long incarnation = Long.MAX_VALUE - ThreadLocalRandom.current().nextLong(1L << 32);

  public long session = 0x0102030405060708L;

  final List<Ends> connections = new ArrayList<>();

  private final ServerSocket door;
  private final List<Socket> sockets = new ArrayList<>();
  private final List<Link> links = new ArrayList<>();
  private final Set<ByteBuffer> messagesSeen = new HashSet<>();

  private Peer(Trial trial) throws IOException {
    this.trial = trial;
    door = listen();
  }

  public static Peer of(Trial trial) throws IOException {
    return trial.own(new Peer(trial));
  }

  /** Checks that the daemon links with a new peer, and answers it. */
  public static void expectServed(Trial trial) throws IOException {
    of(trial).link().expectService();
  }

  /** Leaves it to the daemon to say whether to use a link. */
  public Peer lesser() {
    incarnation = ThreadLocalRandom.current().nextLong(1, 1L << 32);
    return this;
  }

  public InetSocketAddress address() {
    return (InetSocketAddress) door.getLocalSocketAddress();
  }

  /** A further address, on the interface that leads to the daemon. */
  public ServerSocket listen() throws IOException {
    // Connecting a datagram socket sends nothing, and picks the source address.
    try (DatagramSocket probe = new DatagramSocket()) {
      probe.connect(trial.peer().address());
      return trial.own(new ServerSocket(0, 0, probe.getLocalAddress()));
    }
  }

  public Frame join() {
    return Frame.of(LinkFrames.JOIN)
        .with("slot", 1)
        .with("session", session)
        .with("rails.", address());
  }

  public Link link() throws IOException {
    return dial().complete();
  }

  public Handshake dial() throws IOException {
    Socket socket = new Socket();
    sockets.add(socket);
    socket.connect(trial.peer().address(), (int) trial.patience().toMillis());
    return new Handshake(this, socket, true);
  }

  /** Waits for the daemon to dial us for that client, or for that client's connections. */
  public Handshake answer(RawClient client) throws IOException {
    return answer(client, door);
  }

  public Handshake answer(RawClient client, ServerSocket at) throws IOException {
    Patience patience = new Patience(trial.patience());
    at.setSoTimeout(ACCEPT_SLICE_MS);
    while (true) {
      try {
        Socket socket = at.accept();
        sockets.add(socket);
        return new Handshake(this, socket, false);
      } catch (SocketTimeoutException notYet) {
        for (Message ended : client.session.events(MixOp.ENDED)) {
          if (ended.get(MixEnded.CAUSE) == Cause.NOT_PERMITTED.code) {
            throw new Skip(
                "the daemon may not dial the suite: allow any port of "
                    + at.getInetAddress().getHostAddress());
          }
        }
        patience.pause("the daemon to dial");
      }
    }
  }

  @Override
  public void close() throws IOException {
    try {
      for (int i = links.size() - 1; i >= 0; i--) {
        links.get(i).leave();
      }
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  Link adopt(Link link) {
    links.add(link);
    return link;
  }

  /** Timers can repeat these at any time. */
  boolean isRepeat(Frame frame) {
    return (frame.is(CmOp.REQ) || frame.is(CmOp.REP) || frame.is(CmOp.DREQ))
        && !messagesSeen.add(ByteBuffer.wrap(frame.bytes()));
  }
}
