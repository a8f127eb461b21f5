package io.mpxyd.test.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.conformance.link.Records;
import io.mpxyd.daemon.config.KeyFile;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.link.ControlFrame;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.link.LinkHello;
import io.mpxyd.protocol.link.LinkProof;
import io.mpxyd.protocol.link.LinkVerdict;
import io.mpxyd.protocol.link.Noise;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.Ending;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.Listener;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.SystemTestBase;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;

/** Speaks the link protocol at a daemon, a step at a time, and so can get any step wrong. */
final class RawPeer implements AutoCloseable {
  /** The greater incarnation gives the verdict, and that is to be us. */
  private static final AtomicLong INCARNATIONS = new AtomicLong(Long.MAX_VALUE);

  private static final int OUR_NUMBER = 77;

  /** Where we say that we listen, so that a daemon which dials back reaches only this test. */
  private final ServerSocket own = new ServerSocket(0, 16, InetAddress.getLoopbackAddress());

  private final Host host;
  private final Socket socket;
  private DataInputStream in;
  private OutputStream out;
  private Noise noise;
  final ByteBuffer hello = LinkHello.LAYOUT.allocate();

  RawPeer(Host host) throws IOException {
    this.host = host;
    socket = new Socket(InetAddress.getLoopbackAddress(), host.daemonPort());
    socket.setSoTimeout((int) SystemTestBase.PATIENCE.toMillis());
    socket.setTcpNoDelay(true);
    in = new DataInputStream(socket.getInputStream());
    out = socket.getOutputStream();
    LinkHello.KEY.put(hello, Noise.fingerprint(key()));
    byte[] loopback = IpAddresses.encode(InetAddress.getLoopbackAddress());
    LinkHello.MAGIC.put(hello, LinkFrames.MAGIC);
    LinkHello.MIN_VER.put(hello, LinkFrames.VERSION);
    LinkHello.MAX_VER.put(hello, LinkFrames.VERSION);
    LinkHello.INCARNATION.put(hello, INCARNATIONS.getAndDecrement());
    LinkHello.DIALLED_IP.put(hello, 0, loopback);
    LinkHello.DIALLED_PORT.put(hello, host.daemonPort());
    LinkHello.OWN_IP.put(hello, 0, loopback);
    LinkHello.OWN_PORT.put(hello, own.getLocalPort());
  }

  /** Returns the daemon's hello. */
  ByteBuffer greet(ByteBuffer ours) throws IOException {
    write(ours);
    return read(LinkHello.LAYOUT.size());
  }

  ByteBuffer proof(ByteBuffer diallerHello, ByteBuffer listenerHello) throws IOException {
    noise = new Noise(key(), diallerHello.array(), listenerHello.array());
    ByteBuffer proof = LinkProof.LAYOUT.allocate();
    LinkProof.NOISE.put(proof, 0, noise.write(new SecureRandom()));
    return proof;
  }

  private byte[] key() throws IOException {
    return KeyFile.read(host.keyFile()).get(0).getEncoded();
  }

  /** Returns the daemon's verdict. */
  int offer(ByteBuffer proof) throws IOException {
    write(proof);
    return LinkProof.VERDICT.get(read(LinkProof.LAYOUT.size()));
  }

  RawPeer link() throws IOException {
    write(proof(hello, greet(hello)));
    assertThat(noise.read(LinkProof.NOISE.get(read(LinkProof.LAYOUT.size()), 0))).isTrue();
    Records records = new Records(socket, noise.split(true));
    in = new DataInputStream(records.in);
    out = records.out;
    write(ByteBuffer.wrap(new byte[] {LinkVerdict.USE}));
    ControlFrame join =
        new ControlFrame.Join(1, List.of((InetSocketAddress) own.getLocalSocketAddress()));
    send(0, frame -> join.put(frame, 0));
    return this;
  }

  /** Connects to a listener, which accepts. Returns the daemon's number for the connection. */
  int connect(Listener listener, Consumer<Endpoint> accepted) throws IOException {
    CmMessage.End ours = new CmMessage.End(1, OUR_NUMBER);
    sendCm(CmOp.REQ, ours, new CmMessage.End(listener.address().port(), 0));
    accepted.accept(
        listener
            .awaitRequest(SystemTestBase.PATIENCE)
            .orElseThrow()
            .startAccept(SystemTestBase.PLAIN));
    CmMessage.End theirs =
        CmMessage.decode(next(LinkFrames.CM), LinkFrames.PREFIX_BYTES).orElseThrow().source();
    sendCm(CmOp.RTU, ours, theirs);
    return theirs.number();
  }

  void sendCm(CmOp op, CmMessage.End source, CmMessage.End target) throws IOException {
    CmMessage message =
        new CmMessage(op, 1, source, target, 0, new CmMessage.Rings(7, 7), ByteBuffer.allocate(0));
    send(0, frame -> LinkFrames.putCm(frame, 0, message));
  }

  /** The payload is all ones. */
  void send(int payloadBytes, ToIntFunction<ByteBuffer> header) throws IOException {
    byte[] bytes = new byte[LinkFrames.MAX_HEADER_BYTES + payloadBytes];
    Arrays.fill(bytes, (byte) 1);
    out.write(bytes, 0, header.applyAsInt(ByteBuffer.wrap(bytes)) + payloadBytes);
  }

  void write(ByteBuffer bytes) throws IOException {
    out.write(bytes.array());
  }

  /** Passes over frames of other types, none of which may have a payload. */
  ByteBuffer next(int type) throws IOException {
    ByteBuffer frame = ByteBuffer.allocate(LinkFrames.MAX_HEADER_BYTES);
    do {
      for (int have = 0; have < LinkFrames.headerBytes(frame, 0, have); have++) {
        frame.put(have, in.readByte());
      }
    } while (ImmediateWord.type(frame.getInt(0)) != type);
    return frame;
  }

  /** The cause in the next CM message. */
  Cause awaitEnd() throws IOException {
    CmMessage end = CmMessage.decode(next(LinkFrames.CM), LinkFrames.PREFIX_BYTES).orElseThrow();
    return Ending.decode(end.privateData()).orElseThrow().cause();
  }

  void awaitHangUp() throws IOException {
    try {
      socket.getInputStream().readAllBytes();
    } catch (SocketException reset) {
      assertThat(reset).hasMessageContaining("reset");
    }
  }

  @Override
  public void close() throws IOException {
    try (own) {
      socket.close();
    }
  }

  private ByteBuffer read(int count) throws IOException {
    byte[] bytes = new byte[count];
    in.readFully(bytes);
    return ByteBuffer.wrap(bytes);
  }
}
