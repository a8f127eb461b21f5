package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.config.FabricSettings;
import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.link.LinkHello;
import io.mpxyd.protocol.link.LinkProof;
import io.mpxyd.protocol.link.LinkVerdict;
import io.mpxyd.protocol.link.Noise;
import io.mpxyd.protocol.mcm.Cause;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import javax.crypto.SecretKey;
import org.jspecify.annotations.Nullable;

/**
 * Turns a stream into a link. Each side sends a hello. The dialler proves that it has the cluster
 * key, and only then does the listener; those are the two messages of Noise, and all that follows
 * is encrypted unless both hellos allow clear. Last, the daemon with the greater incarnation says
 * in one byte whether to use this stream, so that two daemons that dial each other keep just one.
 */
final class Handshake implements Stream.Events {
  private static final int BUFFER_BYTES = 256;

  private enum Step {
    HELLO,
    PROOF,
    VERDICT,
    DONE
  }

  /**
   * Whom a handshake has met, and on which rail.
   *
   * @param address the first at which it says that it listens
   * @param dialled null if it dialled us
   * @param source null if we dialled it
   * @param ourRails the addresses at which it can dial us
   */
  record Met(
      long incarnation,
      int features,
      int rail,
      InetSocketAddress address,
      @Nullable InetSocketAddress dialled,
      @Nullable InetAddress source,
      List<InetSocketAddress> ourRails,
      Terms terms) {}

  /** Null if we are the listener. */
  private final @Nullable InetSocketAddress dialled;

  /** Null if we are the dialler. */
  private final @Nullable InetAddress source;

  private final TcpFabric fabric;
  private final FabricSettings settings;
  private final ByteBuffer ourHello;
  private final Timers timers;
  private final Timers.Timer deadline;

  /** What we receive lies in the first half, and what we send in the second. */
  private final Memory buffer = Memory.allocate(2 * BUFFER_BYTES);

  private final Spans expected = new Spans(1);
  private final Spans unsent = new Spans(1);
  private Stream stream;
  private int sendEnd = BUFFER_BYTES;
  private Step step = Step.HELLO;
  private @Nullable Greeting greeting;
  private @Nullable Noise noise;
  private boolean authenticated;
  private long theirIncarnation;
  private int theirFeatures;
  private int theirKey;
  private int rail;
  private @Nullable InetSocketAddress theirAddress;

  /** What to do once all that is unsent has gone. */
  private @Nullable Runnable outcome;

  Handshake(
      TcpFabric fabric,
      Stream stream,
      @Nullable InetSocketAddress dialled,
      @Nullable InetAddress source) {
    this.fabric = fabric;
    this.stream = stream;
    this.dialled = dialled;
    this.source = source;
    InetSocketAddress other = dialled != null ? dialled : new InetSocketAddress(source, 0);
    ourHello = Greeting.hello(fabric.incarnation, fabric.advertised(), other, fabric.random);
    settings = fabric.settings();
    LinkHello.FEATURES.put(ourHello, fabric.features());
    timers = fabric.timers.guardedBy(this::onFault);
    deadline = timers.create(this::onDeadline);
  }

  void start() {
    timers.run(this::begin);
  }

  private void begin() {
    LinkHello.KEY.put(ourHello, settings.signingKey());
    stream.setEvents(this);
    deadline.startMs(settings.timeoutMs());
    expect(Step.HELLO, LinkHello.LAYOUT.size());
    if (dialled != null) {
      queue(ourHello);
      onWritable();
    }
  }

  /** Once the peer has answered, it may be counting on this stream. */
  boolean isUnanswered() {
    return step == Step.HELLO;
  }

  /** Why a dial has not ended yet. Until the stream stands, it takes no hello. */
  String explainDelay() {
    return isUnanswered() && unsent.bytes() > 0 ? NetworkFailure.SILENT : NetworkFailure.MUTE;
  }

  boolean isAuthenticated() {
    return authenticated;
  }

  /** Closes the stream and tells nobody. */
  void abandon() {
    stream.close();
    finish();
  }

  @Override
  public void onReadable() {
    try {
      // Only what is expected is read: the first frames may follow at once.
      while (step != Step.DONE && outcome == null) {
        int bytes = stream.read(expected);
        if (bytes < 0) {
          unreachable(
              dialled == null ? "it hung up before the link stood" : NetworkFailure.HUNG_UP);
        }
        if (bytes <= 0) {
          return;
        }
        expected.consume(bytes);
        onBytes();
        onWritable();
      }
    } catch (IOException failure) {
      unreachable(failure);
    } catch (RuntimeException fault) {
      onFault(fault);
    }
  }

  @Override
  public void onWritable() {
    try {
      while (step != Step.DONE) {
        if (unsent.bytes() > 0) {
          unsent.consume(stream.write(unsent));
        }
        Runnable next = outcome;
        if (unsent.bytes() > 0 || next == null) {
          return;
        }
        outcome = null;
        next.run();
      }
    } catch (IOException failure) {
      unreachable(failure);
    } catch (RuntimeException fault) {
      onFault(fault);
    }
  }

  private void onBytes() {
    int helloBytes = LinkHello.LAYOUT.size();
    ByteBuffer received = buffer.window(0);
    if (step == Step.HELLO
        && helloBytes - expected.bytes() >= LinkHello.MAGIC.size()
        && LinkHello.MAGIC.get(received) != LinkFrames.MAGIC) {
      fail(
          Cause.UNREACHABLE,
          "it is not an mpxyd daemon: "
              + (dialled == null
                  ? "check what dials this port"
                  : "check the address and the daemon port"));
    } else if (expected.bytes() == 0) {
      switch (step) {
        case HELLO -> onHello(LinkHello.LAYOUT.allocate().put(0, received, 0, helloBytes));
        case PROOF -> onProof(LinkProof.VERDICT.get(received), LinkProof.NOISE.get(received, 0));
        default -> onVerdict(received.get(0));
      }
    }
  }

  private void onHello(ByteBuffer theirs) {
    greeting = dialled != null ? new Greeting(ourHello, theirs) : new Greeting(theirs, ourHello);
    theirFeatures = LinkHello.FEATURES.get(theirs);
    theirKey = LinkHello.KEY.get(theirs);
    theirIncarnation = LinkHello.INCARNATION.getLong(theirs);
    expect(Step.PROOF, LinkProof.LAYOUT.size());
    deadline.startMs(Math.max(settings.timeoutMs() / 3, Math.min(settings.timeoutMs(), 1000)));
    if (dialled == null) {
      LinkHello.RAIL.put(ourHello, Math.max(0, fabric.own().railOf(greeting.dialled())));
      queue(ourHello);
    }
    rail = LinkHello.RAIL.get(greeting.listenerHello()) % Limits.MAX_RAILS;
    theirAddress = Greeting.ownAddress(theirs);
    int least = LinkHello.MIN_VER.get(theirs);
    int most = LinkHello.MAX_VER.get(theirs);
    if (least > LinkFrames.VERSION || most < LinkFrames.VERSION) {
      String text =
          "it speaks link versions %d to %d, and our daemon speaks %d: upgrade mpxyd %s"
              .formatted(
                  least,
                  most,
                  LinkFrames.VERSION,
                  most < LinkFrames.VERSION ? "on that host" : "on this host");
      outcome = () -> fail(Cause.NO_COMMON_VERSION, text);
    } else if (dialled != null && fabric.changeSource(dialled, rail)) {
      queue(LinkProof.LAYOUT.allocate().put(0, (byte) LinkVerdict.WITHDRAWN));
      outcome =
          () -> {
            abandon();
            fabric.connect(dialled);
          };
    } else if (dialled != null && settings.keyNamed(theirKey).isEmpty()) {
      // No proof could do, and a blank one costs nothing and tells the listener too.
      queue(LinkProof.LAYOUT.allocate());
    } else if (dialled != null) {
      noise = greeting.startNoise(settings.keys().get(0));
      queueProof(noise);
    }
  }

  private void onProof(int verdict, byte[] message) {
    Greeting hellos = Objects.requireNonNull(greeting);
    boolean listening = dialled == null;
    if (listening && verdict == LinkVerdict.WITHDRAWN) {
      abandon();
    } else if (!listening && verdict == LinkVerdict.UNKNOWN_ADDRESS) {
      fail(
          Cause.AUTHENTICATION_FAILED,
          "it does not know that address as its own: dial an address in its fabric_listen, or add"
              + " this one to its fabric_alias");
    } else if (!listening && verdict == LinkVerdict.TOO_MANY_LINKS) {
      fail(
          Cause.NO_RESOURCES,
          "it has too many links from our address: raise its " + Quota.PEER_LINKS.key);
    } else if (verdict != LinkVerdict.USE || !isProof(hellos, message)) {
      refuseKey();
    } else if (listening && fabric.own().railOf(hellos.dialled()) < 0) {
      refuse(
          LinkVerdict.UNKNOWN_ADDRESS,
          "it dialled %s, which is not ours: if that does lead here, add it to fabric_alias"
              .formatted(IpAddresses.format(hellos.dialled())));
    } else if (listening && !fabric.arrivals.hasRoomFor(met())) {
      refuse(
          LinkVerdict.TOO_MANY_LINKS,
          "that address has too many links: if many daemons share it, raise "
              + Quota.PEER_LINKS.key);
    } else if (listening && !queueProof(Objects.requireNonNull(noise))) {
      refuseKey();
    } else {
      authenticated = true;
      outcome = this::onAuthenticated;
    }
  }

  /** Each side must hold the other's key, so that it makes no difference who dials. */
  private boolean isProof(Greeting hellos, byte[] message) {
    Optional<SecretKey> key = settings.keyNamed(theirKey);
    if (key.isEmpty()) {
      return false;
    }
    if (dialled == null) {
      noise = hellos.startNoise(key.get());
    }
    return Objects.requireNonNull(noise).read(message);
  }

  private void refuseKey() {
    refuse(
        LinkVerdict.WRONG_KEY,
        theirKey == settings.signingKey()
            ? "the two daemons name the same cluster key, yet the proof of it fails: look for what"
                + " changes bytes on the path"
            : "the two daemons have different cluster keys (%s): give both the same fabric_key_file"
                .formatted(met().terms().describeKeys()));
  }

  private void onAuthenticated() {
    if (met().terms().encrypted()) {
      Noise.Transport ciphers = Objects.requireNonNull(noise).split(dialled != null);
      stream = new SealedStream(fabric, stream, ciphers, name());
    }
    if (theirIncarnation > fabric.incarnation) {
      expect(Step.VERDICT, 1);
    } else if (fabric.reserve(met(), this)) {
      queue(ByteBuffer.wrap(new byte[] {LinkVerdict.USE}));
      outcome = () -> onVerdict(LinkVerdict.USE);
    } else {
      queue(ByteBuffer.wrap(new byte[] {LinkVerdict.DUPLICATE}));
      outcome = () -> onVerdict(LinkVerdict.DUPLICATE);
    }
  }

  private void onVerdict(int verdict) {
    if (verdict == LinkVerdict.USE) {
      finish();
      fabric.onLink(met(), stream);
    } else {
      abandon();
      fabric.onDuplicate(met());
    }
  }

  private Met met() {
    Greeting hellos = Objects.requireNonNull(greeting);
    OwnAddresses own = fabric.own();
    return new Met(
        theirIncarnation,
        theirFeatures,
        rail,
        Objects.requireNonNull(theirAddress),
        dialled,
        source,
        dialled == null
            ? own.asReachedAt(hellos.dialled())
            : own.asSeenFrom(hellos.diallerSeenAt()),
        new Terms(settings.signingKey(), theirKey, settings.encrypts(), !hellos.agreesOnClear()));
  }

  private void refuse(int verdict, String text) {
    if (dialled == null) {
      queue(LinkProof.LAYOUT.allocate().put(0, (byte) verdict));
    }
    outcome = () -> fail(Cause.AUTHENTICATION_FAILED, text);
  }

  /** False if the peer's ephemeral key is of no use. */
  private boolean queueProof(Noise ours) {
    byte[] message = ours.write(fabric.random);
    if (message.length > 0) {
      ByteBuffer proof = LinkProof.LAYOUT.allocate();
      LinkProof.NOISE.put(proof, 0, message);
      queue(proof);
    }
    return message.length > 0;
  }

  private void queue(ByteBuffer message) {
    int start = sendEnd - unsent.bytes();
    buffer.window(0).put(sendEnd, message, 0, message.capacity());
    sendEnd += message.capacity();
    unsent.clear();
    unsent.add(buffer, start, sendEnd - start);
  }

  private void expect(Step next, int bytes) {
    step = next;
    expected.clear();
    expected.add(buffer, 0, bytes);
  }

  private void onFault(RuntimeException fault) {
    fabric.errors.reportInternal("a handshake", fault);
    if (step != Step.DONE) {
      unreachable(ErrorLog.INTERNAL);
    }
  }

  private void onDeadline() {
    String what =
        isUnanswered()
            ? "no answer within fabric_timeout_ms, " + settings.timeoutMs() + " ms"
            : "it fell silent during the handshake";
    unreachable(
        dialled == null
            ? what
            : what
                + "; "
                + (isUnanswered()
                    ? explainDelay()
                    : "check the network, and that mpxyd there is not paused or overloaded"));
  }

  private void unreachable(IOException failure) {
    unreachable(
        dialled == null
            ? String.valueOf(failure.getMessage())
            : NetworkFailure.explainDial(failure));
  }

  private void unreachable(String text) {
    fail(Cause.UNREACHABLE, text);
  }

  private void fail(Cause cause, String text) {
    abandon();
    if (dialled != null) {
      fabric.onDialFailed(dialled, cause, text);
    } else {
      fabric.errors.report(Counter.HANDSHAKES_FAILED, name(), text);
    }
  }

  private String name() {
    return dialled != null
        ? "a link to the daemon at " + IpAddresses.format(dialled)
        : Arrivals.nameOf(Objects.requireNonNull(source));
  }

  private void finish() {
    step = Step.DONE;
    deadline.cancel();
    fabric.forget(this);
  }
}
