package io.mpxyd.conformance.link;

import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Mismatch;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.link.LinkHello;
import io.mpxyd.protocol.link.LinkProof;
import io.mpxyd.protocol.link.LinkVerdict;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** One handshake, step by step. A case may change our hello before it goes. */
public final class Handshake {
  public static final char DIALLER = 'D';
  public static final char LISTENER = 'L';

  private static final String ALGORITHM = "HmacSHA256";

  public final Frame ours;

  private final Peer peer;
  private final Trial trial;
  private final Socket socket;
  private final boolean dialling;
  private Frame theirs = Frame.of(LinkHello.LAYOUT);

  Handshake(Peer peer, Socket socket, boolean dialling) throws IOException {
    this.peer = peer;
    this.trial = peer.trial;
    this.socket = socket;
    this.dialling = dialling;
    socket.setTcpNoDelay(true);
    socket.setSoTimeout((int) trial.patience().toMillis());
    byte[] nonce = new byte[LinkHello.NONCE.size()];
    ThreadLocalRandom.current().nextBytes(nonce);
    ours =
        Frame.of(LinkHello.LAYOUT)
            .with("magic", LinkFrames.MAGIC)
            .with("min_ver", LinkFrames.VERSION)
            .with("max_ver", LinkFrames.VERSION)
            .with("incarnation", peer.incarnation)
            .with("nonce", nonce)
            .with("own_", peer.address());
    if (dialling) {
      ours.with("dialled_", trial.peer().address());
    } else {
      ours.with("dialled_", new InetSocketAddress(socket.getInetAddress(), 0));
    }
  }

  public Frame theirs() {
    return theirs;
  }

  /** All that is left from the start, with the JOINs. */
  public Link complete() throws IOException {
    return exchangeHellos().exchangeProofs().agree().join();
  }

  public Handshake exchangeHellos() throws IOException {
    return dialling ? send(ours).readHello() : readHello().send(ours);
  }

  public Handshake readHello() throws IOException {
    theirs = read(LinkHello.LAYOUT).expect("magic", LinkFrames.MAGIC);
    Expect.that(
        "the versions of link_hello",
        theirs.get("min_ver") <= LinkFrames.VERSION && theirs.get("max_ver") >= LinkFrames.VERSION,
        "a range with " + LinkFrames.VERSION + " in it",
        theirs);
    Expect.that(
        "incarnation of link_hello", theirs.get("incarnation") > 0, "1 to 2^63 - 1", theirs);
    return this;
  }

  public Handshake exchangeProofs() throws IOException {
    return dialling ? send(proof(DIALLER)).readProof() : readProof().send(proof(LISTENER));
  }

  public Handshake readProof() throws IOException {
    Frame seen = read(LinkProof.LAYOUT);
    if (seen.get("verdict") != LinkVerdict.USE) {
      throw new Mismatch(
          "the daemon's proof",
          "verdict 0; for 2 check --key, and for 3 that --peer is an address that it knows as its own",
          seen.toString());
    }
    seen.expect(proof(dialling ? LISTENER : DIALLER));
    return this;
  }

  public Frame proof(char role) {
    return proof(role, HexFormat.of().parseHex(trial.peer().key()));
  }

  public Frame proof(char role, byte[] key) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(new SecretKeySpec(key, ALGORITHM));
      mac.update((byte) role);
      mac.update((dialling ? ours : theirs).bytes());
      mac.update((dialling ? theirs : ours).bytes());
      return Frame.of(LinkProof.LAYOUT).with("mac", mac.doFinal());
    } catch (GeneralSecurityException absent) {
      throw new IllegalStateException(absent);
    }
  }

  public static Frame refusal(int verdict) {
    return Frame.of(LinkProof.LAYOUT).with("verdict", verdict);
  }

  /** Says or hears USE. */
  public Handshake agree() throws IOException {
    return ours.get("incarnation") > theirs.get("incarnation")
        ? send((byte) LinkVerdict.USE)
        : expectVerdict(LinkVerdict.USE);
  }

  public Handshake expectVerdict(int verdict) throws IOException {
    Expect.equal("the byte that ends the handshake", verdict, socket.getInputStream().read());
    return this;
  }

  /** Goes over to frames, and exchanges JOINs. */
  public Link join() throws IOException {
    Link link = toLink();
    link.send(peer.join());
    return link.expectJoin();
  }

  /** Goes over to frames. */
  public Link toLink() throws IOException {
    socket.setSoTimeout(0);
    return peer.adopt(new Link(peer, socket));
  }

  public Handshake send(Frame message) throws IOException {
    trial.note("sent " + message.name(), message.bytes());
    return send(message.bytes());
  }

  public Handshake send(byte... bytes) throws IOException {
    socket.getOutputStream().write(bytes);
    return this;
  }

  public Frame read(Layout layout) throws IOException {
    try {
      Frame message = Frame.read(socket.getInputStream(), layout);
      trial.note("got " + layout.name(), message.bytes());
      return message;
    } catch (EOFException | SocketException | SocketTimeoutException failure) {
      throw new Mismatch("the handshake", layout.name(), String.valueOf(failure.getMessage()));
    }
  }

  /** Checks that nothing has come in the time that it takes the daemon to serve another peer. */
  public Handshake expectNothing() throws IOException {
    Peer.expectServed(trial);
    InputStream in = socket.getInputStream();
    Expect.bytes("what the daemon sends meanwhile", new byte[0], in.readNBytes(in.available()));
    return this;
  }

  /** Checks that the daemon closes the stream without another byte, and serves other peers. */
  public void expectClosed() throws IOException {
    try {
      byte[] more = new byte[LinkHello.LAYOUT.size()];
      int count = socket.getInputStream().read(more);
      Expect.bytes(
          "what comes before the stream closes",
          new byte[0],
          Arrays.copyOf(more, Math.max(0, count)));
    } catch (SocketTimeoutException open) {
      throw new Mismatch(
          "the stream", "closed", "open after " + trial.patience().toSeconds() + " s");
    } catch (SocketException reset) {
      // This is how a stream closes that has unread bytes.
    }
    Peer.expectServed(trial);
  }
}
