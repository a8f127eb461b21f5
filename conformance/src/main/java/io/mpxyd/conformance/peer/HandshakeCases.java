package io.mpxyd.conformance.peer;

import io.mpxyd.conformance.link.Ends;
import io.mpxyd.conformance.link.Frame;
import io.mpxyd.conformance.link.Handshake;
import io.mpxyd.conformance.link.Link;
import io.mpxyd.conformance.link.Peer;
import io.mpxyd.conformance.raw.Pair;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.link.LinkHello;
import io.mpxyd.protocol.link.LinkProof;
import io.mpxyd.protocol.link.LinkVerdict;
import io.mpxyd.protocol.link.Noise;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmOp;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Function;

/** The handshake, with the daemon as the listener and as the dialler. */
final class HandshakeCases {
  private static final byte[] OTHER_KEY = Span.pattern(1, 32);

  private HandshakeCases() {}

  static void declare(Cases.Group alone, Cases.Group withClient) {
    alone.add("LINK-1", "the listener's hello has its fields", HandshakeCases::listenersHello);
    alone.add(
        "LINK-1", "each hello has a new nonce, and the same incarnation", HandshakeCases::nonces);
    alone.add(
        "LINK-1 LINK-13",
        "the listener waits for the last byte of the hello",
        HandshakeCases::lateByte);
    alone.add("LINK-2", "the listener says nothing to a wrong magic", HandshakeCases::wrongMagic);
    alone.add(
        "LINK-3",
        "the listener links with a range that ends at its version",
        trial -> linksWith(trial, "min_ver", 0));
    alone.add(
        "LINK-3",
        "the listener shows its versions to a newer dialler, and closes",
        trial -> noCommonVersion(trial, 0x7f00));
    alone.add(
        "LINK-3",
        "the listener shows its versions to an older dialler, and closes",
        trial -> noCommonVersion(trial, 0));
    alone.add(
        "LINK-4",
        "unknown features are ignored",
        trial -> linksWith(trial, "features", 0xff000000L));
    alone.add(
        "LINK-5",
        "the listener proves itself, and only after the dialler",
        trial ->
            Peer.of(trial)
                .dial()
                .exchangeHellos()
                .expectNothing()
                .exchangeProofs()
                .agree()
                .join()
                .expectService());
    alone.add(
        "LINK-6",
        "a proof under another key is refused",
        trial -> wrongProof(trial, each -> each.under(OTHER_KEY).proof()));
    alone.add("LINK-6", "a hello that names another key is refused", HandshakeCases::otherKeyNamed);
    alone.add(
        "LINK-6",
        "an ephemeral key that was changed on the way is refused",
        trial ->
            wrongProof(
                trial,
                each -> {
                  byte[] message = each.proof().getBytes("noise");
                  message[0] ^= 1;
                  return Frame.of(LinkProof.LAYOUT).with("noise", message);
                }));
    alone.add(
        "LINK-6 LINK-37",
        "a proof of a hello that was changed on the way is refused",
        HandshakeCases::changedHello);
    alone.add(
        "LINK-6",
        "the hello and proof of an earlier handshake are refused",
        HandshakeCases::replay);
    alone.add(
        "LINK-7",
        "a dialled address that is not the listener's is refused",
        HandshakeCases::otherAddress);
    alone.add(
        "LINK-35",
        "the listener closes in silence when the dialler withdraws",
        trial ->
            Peer.of(trial)
                .dial()
                .exchangeHellos()
                .send(Handshake.refusal(LinkVerdict.WITHDRAWN))
                .expectClosed());
    declareLastSteps(alone);
    RecordCases.declare(alone);
    declareDialling(withClient);
  }

  private static void declareLastSteps(Cases.Group alone) {
    alone.add(
        "LINK-9",
        "the greater incarnation says USE, and DUPLICATE to a second link",
        HandshakeCases::secondLink);
    alone.add(
        "LINK-9", "a daemon that meets its own incarnation says DUPLICATE", HandshakeCases::itself);
    alone.add(
        "LINK-10",
        "at USE the lesser incarnation takes the new link for the old",
        HandshakeCases::replacedLink);
    alone.add(
        "LINK-10",
        "at DUPLICATE the lesser incarnation keeps the old link",
        HandshakeCases::keptLink);
    alone.add(
        "LINK-13",
        "frames can come in one write with the handshake's last bytes",
        HandshakeCases::oneWrite);
    alone.add(
        "LINK-11",
        "a stream with no hello is closed",
        trial -> Peer.of(trial).dial().expectClosed());
    alone.add(
        "LINK-11",
        "a stream with no proof is closed",
        trial -> Peer.of(trial).dial().exchangeHellos().expectClosed());
    alone.add(
        "LINK-11",
        "a stream with no verdict is closed",
        trial -> Peer.of(trial).dial().exchangeHellos().exchangeProofs().expectClosed());
  }

  private static void declareDialling(Cases.Group cases) {
    cases.add(
        "LINK-1 LINK-5 LINK-9",
        "the dialler sends its hello, its proof and its verdict",
        HandshakeCases::diallersHello);
    cases.add(
        "LINK-2",
        "the dialler leaves a listener with a wrong magic",
        trial ->
            dialFails(
                trial,
                Cause.UNREACHABLE,
                each ->
                    each.send(each.ours.with("magic", Integer.reverseBytes(LinkFrames.MAGIC)))));
    cases.add(
        "LINK-3",
        "the dialler leaves a listener with no common version",
        trial ->
            dialFails(
                trial,
                Cause.NO_COMMON_VERSION,
                each -> each.send(each.ours.with("min_ver", 0x7f00).with("max_ver", 0x7f01))));
    cases.add(
        "LINK-8",
        "the dialler takes WRONG_KEY",
        trial -> proofFails(trial, each -> Handshake.refusal(LinkVerdict.WRONG_KEY)));
    cases.add(
        "LINK-8",
        "the dialler takes UNKNOWN_ADDRESS",
        trial -> proofFails(trial, each -> Handshake.refusal(LinkVerdict.UNKNOWN_ADDRESS)));
    cases.add(
        "LINK-8",
        "the dialler leaves a listener with another key",
        trial -> proofFails(trial, each -> each.under(OTHER_KEY).proof()));
    cases.add(
        "LINK-8",
        "the dialler leaves a listener that reflects its proof",
        trial ->
            dialFails(
                trial,
                Cause.AUTHENTICATION_FAILED,
                each -> each.send(each.ours).send(each.read(LinkProof.LAYOUT))));
  }

  private static void listenersHello(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    Handshake handshake = peer.dial();
    Frame join = handshake.complete().theirJoin();
    Frame expected =
        Frame.of(LinkHello.LAYOUT)
            .with("dialled_", peer.address())
            .with("dialled_port", 0)
            .adopt(handshake.theirs(), "rail");
    // Through a NAT or a relay, neither side can know what the other sees.
    boolean direct =
        Arrays.equals(handshake.theirs().getBytes("own_ip"), handshake.ours.getBytes("dialled_ip"))
            && handshake.theirs().get("own_port") == handshake.ours.get("dialled_port");
    if (direct) {
      expectHello(handshake, join, expected);
    } else {
      handshake.theirs().expect("dialled_port", 0);
    }
    long rail = handshake.theirs().get("rail");
    Expect.that("rail of link_hello", rail < join.get("slot"), "one of the rails in JOIN", rail);
  }

  private static void diallersHello(Trial trial) throws IOException {
    Peer peer = Peer.of(trial).lesser();
    RawClient client = RawClient.open(trial);
    client.pair().connect(peer.address(), 1);
    Handshake handshake = peer.answer(client);
    Frame join = handshake.complete().theirJoin();
    expectHello(handshake, join, Frame.of(LinkHello.LAYOUT).with("dialled_", peer.address()));
  }

  private static void expectHello(Handshake handshake, Frame join, Frame expected) {
    Frame hello = handshake.theirs();
    hello.expect(
        expected
            .adopt(hello, "magic", "min_ver", "max_ver", "features", "incarnation", "nonce", "key")
            .with("own_ip", join.getBytes("rails.ip"))
            .with("own_port", join.get("rails.port")));
  }

  private static void nonces(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    Frame first = peer.dial().exchangeHellos().theirs();
    Frame second =
        peer.dial().exchangeHellos().theirs().expect("incarnation", first.get("incarnation"));
    Expect.that(
        "the second nonce",
        !Arrays.equals(first.getBytes("nonce"), second.getBytes("nonce")),
        "a new one",
        second);
  }

  private static void lateByte(Trial trial) throws IOException {
    Handshake handshake = Peer.of(trial).dial();
    byte[] hello = handshake.ours.bytes();
    for (int i = 0; i < hello.length - 1; i++) {
      handshake.send(hello[i]);
    }
    handshake.expectNothing().send(hello[hello.length - 1]).readHello();
    handshake.exchangeProofs().agree().join().expectService();
  }

  private static void wrongMagic(Trial trial) throws IOException {
    Handshake handshake = Peer.of(trial).dial();
    handshake
        .send(handshake.ours.with("magic", Integer.reverseBytes(LinkFrames.MAGIC)))
        .expectClosed();
  }

  private static void linksWith(Trial trial, String field, long value) throws IOException {
    Handshake handshake = Peer.of(trial).dial();
    handshake.ours.with(field, value);
    handshake.complete().expectOnlyService();
  }

  private static void noCommonVersion(Trial trial, int version) throws IOException {
    Handshake handshake = Peer.of(trial).dial();
    handshake.ours.with("min_ver", version).with("max_ver", version);
    handshake.exchangeHellos();
    // A listener that went on would answer this.
    try {
      handshake.send(handshake.proof());
    } catch (SocketException closedAlready) {
      // As it should be.
    }
    handshake.expectClosed();
  }

  private static void wrongProof(Trial trial, Function<Handshake, Frame> proof) throws IOException {
    Handshake handshake = Peer.of(trial).dial().exchangeHellos();
    expectRefusal(handshake.send(proof.apply(handshake)), LinkVerdict.WRONG_KEY);
  }

  private static void otherKeyNamed(Trial trial) throws IOException {
    Handshake handshake = Peer.of(trial).dial();
    handshake.ours.with("key", Integer.toUnsignedLong(Noise.fingerprint(OTHER_KEY)));
    expectRefusal(handshake.exchangeHellos().send(handshake.proof()), LinkVerdict.WRONG_KEY);
  }

  /** It went out allowing clear, as if someone on the path had wanted that. */
  private static void changedHello(Trial trial) throws IOException {
    wrongProof(
        trial,
        each -> {
          each.ours.with("features", 0);
          return each.proof();
        });
  }

  private static void replay(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    Handshake earlier = peer.dial().exchangeHellos();
    Frame proof = earlier.proof();
    earlier.send(proof).readProof();
    expectRefusal(peer.dial().send(earlier.ours).readHello().send(proof), LinkVerdict.WRONG_KEY);
  }

  private static void otherAddress(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    Handshake handshake = peer.dial();
    handshake.ours.with("dialled_", peer.address());
    expectRefusal(handshake.exchangeHellos().send(handshake.proof()), LinkVerdict.UNKNOWN_ADDRESS);
  }

  private static void expectRefusal(Handshake handshake, int verdict) throws IOException {
    handshake.read(LinkProof.LAYOUT).expect(Handshake.refusal(verdict));
    handshake.expectClosed();
  }

  private static void secondLink(Trial trial) throws IOException {
    Peer peer = Peer.of(trial).lesser();
    Link first = peer.link();
    peer.dial()
        .exchangeHellos()
        .exchangeProofs()
        .expectVerdict(LinkVerdict.DUPLICATE)
        .expectClosed();
    first.expectOnlyService();
  }

  private static void itself(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    peer.incarnation = peer.dial().exchangeHellos().theirs().get("incarnation");
    peer.dial()
        .exchangeHellos()
        .exchangeProofs()
        .expectVerdict(LinkVerdict.DUPLICATE)
        .expectClosed();
  }

  private static void replacedLink(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    Link first = peer.link();
    Link second = peer.link();
    first.expectClosed();
    second.expectOnlyService();
  }

  private static void keptLink(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    Link first = peer.link();
    peer.dial().exchangeHellos().exchangeProofs().send((byte) LinkVerdict.DUPLICATE).expectClosed();
    first.expectOnlyService();
  }

  private static void oneWrite(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    Ends ends = new Ends(peer, 0);
    Handshake handshake = peer.dial().exchangeHellos().exchangeProofs();
    ByteBuffer all = ByteBuffer.allocate(1024).put((byte) LinkVerdict.USE);
    all.put(peer.join().bytes()).put(ends.ours(CmOp.REQ).bytes());
    Link link = handshake.send(Arrays.copyOf(all.array(), all.position())).toLink().expectJoin();
    ends.expectRefusal(link, Cause.NO_LISTENER);
  }

  private interface Answer {
    void to(Handshake handshake) throws IOException;
  }

  private static void proofFails(Trial trial, Function<Handshake, Frame> proof) throws IOException {
    dialFails(
        trial,
        Cause.AUTHENTICATION_FAILED,
        each -> each.send(each.ours).readProof().send(proof.apply(each)));
  }

  private static void dialFails(Trial trial, Cause cause, Answer answer) throws IOException {
    // A daemon that went on would have to send the verdict.
    Peer peer = Peer.of(trial).lesser();
    Pair pair = RawClient.open(trial).pair();
    pair.connect(peer.address(), 1);
    Handshake handshake = peer.answer(pair.client).readHello();
    answer.to(handshake);
    handshake.expectClosed();
    pair.expectEnded(cause);
  }
}
