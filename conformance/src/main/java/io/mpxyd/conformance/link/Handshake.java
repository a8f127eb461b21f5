package io.mpxyd.conformance.link;

import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Mismatch;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.link.LinkHello;
import io.mpxyd.protocol.link.LinkProof;
import io.mpxyd.protocol.link.LinkVerdict;
import io.mpxyd.protocol.link.Noise;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** One handshake, step by step. A case may change our hello before it goes. */
public final class Handshake {
  public final Frame ours;

  public final Peer peer;
  private final Trial trial;
  private final Socket socket;
  private final boolean dialling;
  private Frame theirs = Frame.of(LinkHello.LAYOUT);
  private byte[] key;
  private @Nullable Noise noise;
  private @Nullable Records records;

  Handshake(Peer peer, Socket socket, boolean dialling) throws IOException {
    this.peer = peer;
    this.trial = peer.trial;
    this.socket = socket;
    this.dialling = dialling;
    socket.setTcpNoDelay(true);
    socket.setSoTimeout((int) trial.patience().toMillis());
    byte[] nonce = new byte[LinkHello.NONCE.size()];
    ThreadLocalRandom.current().nextBytes(nonce);
    key = HexFormat.of().parseHex(trial.peer().key());
    ours =
        Frame.of(LinkHello.LAYOUT)
            .with("magic", LinkFrames.MAGIC)
            .with("min_ver", LinkFrames.VERSION)
            .with("max_ver", LinkFrames.VERSION)
            .with("incarnation", peer.incarnation)
            .with("features", LinkHello.ALLOWS_CLEAR)
            .with("nonce", nonce)
            .with("key", Integer.toUnsignedLong(Noise.fingerprint(key)))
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
    if (dialling) {
      send(proof()).readProof();
    } else {
      readProof().send(proof());
    }
    if ((ours.get("features") & theirs.get("features") & LinkHello.ALLOWS_CLEAR) == 0) {
      records = new Records(socket, noise().split(dialling));
    }
    return this;
  }

  public Handshake readProof() throws IOException {
    Frame seen = read(LinkProof.LAYOUT);
    if (seen.get("verdict") != LinkVerdict.USE) {
      throw new Mismatch(
          "the daemon's proof",
          "verdict 0; for 2 check --key, and for 3 that --peer is an address that it knows as its own",
          seen.toString());
    }
    Expect.that(
        "noise of link_proof",
        noise().read(seen.getBytes("noise")),
        "a message under the key",
        seen);
    return this;
  }

  public Frame proof() {
    return Frame.of(LinkProof.LAYOUT).with("noise", noise().write(ThreadLocalRandom.current()));
  }

  /** Starts Noise again under another key than our hello names. */
  public Handshake under(byte[] other) {
    key = other;
    noise = null;
    return this;
  }

  /** Of an encrypted link, after the proofs. */
  public Records records() {
    return Objects.requireNonNull(records);
  }

  private Noise noise() {
    if (noise == null) {
      noise =
          new Noise(key, (dialling ? ours : theirs).bytes(), (dialling ? theirs : ours).bytes());
    }
    return noise;
  }

  InputStream in() throws IOException {
    return records != null ? records.in : socket.getInputStream();
  }

  OutputStream out() throws IOException {
    return records != null ? records.out : socket.getOutputStream();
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
    Expect.equal("the byte that ends the handshake", verdict, in().read());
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
    return peer.adopt(new Link(peer, socket, in(), out()));
  }

  public Handshake send(Frame message) throws IOException {
    trial.note("sent " + message.name(), message.bytes());
    return send(message.bytes());
  }

  public Handshake send(byte... bytes) throws IOException {
    out().write(bytes);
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
