package io.mpxyd.test.isolation;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.link.LinkHello;
import io.mpxyd.protocol.link.LinkVerdict;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.Wr;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Grant;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.test.system.Host;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.function.ToIntFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Each way in which a stranger or a peer can break the rules costs its own link at most. */
class HostilePeerTest extends IsolationTestBase {
  private static final int REMOTE_ACCESS_ERROR = 10;

  @Test
  void aReplayedOrReflectedProofOpensNoLink() throws Exception {
    start();
    RawPeer honest = peer();
    ByteBuffer recorded = honest.proof(honest.hello, honest.greet(honest.hello));
    assertThat(honest.offer(recorded)).isEqualTo(LinkVerdict.USE);

    RawPeer replayer = peer();
    replayer.greet(honest.hello);
    assertThat(replayer.offer(recorded)).isEqualTo(LinkVerdict.WRONG_KEY);
    RawPeer mirror = peer();
    assertThat(mirror.offer(mirror.proof(mirror.greet(mirror.hello), mirror.hello)))
        .isEqualTo(LinkVerdict.WRONG_KEY);

    replayer.awaitHangUp();
    mirror.awaitHangUp();
    assertCounted(Counter.HANDSHAKES_FAILED, "the proof of it fails");
    assertThat(count(Counter.LINKS_OPENED)).isOne();
  }

  @Test
  void aProofMadeForAnotherAddressCannotBeRelayed() throws Exception {
    start();
    RawPeer relayed = peer();
    LinkHello.DIALLED_PORT.put(relayed.hello, silentPort().getLocalPort());

    assertThat(relayed.offer(relayed.proof(relayed.hello, relayed.greet(relayed.hello))))
        .isEqualTo(LinkVerdict.UNKNOWN_ADDRESS);

    relayed.awaitHangUp();
    assertCounted(Counter.HANDSHAKES_FAILED, "which is not ours");
  }

  @Test
  void aDrippedHandshakeGetsNoMoreTimeThanAnyOther() throws Exception {
    // No bystanders: under load their link could miss a time-out this short.
    host = closeLater(Host.networked("fabric_timeout_ms 300").embed());
    RawPeer dripper = peer();
    ByteBuffer hello = dripper.hello.duplicate();

    soon()
        .pollInterval(Duration.ofMillis(50))
        .until(
            () -> {
              assertThat(hello.remaining()).as("bytes left to drip").isGreaterThan(1);
              try {
                dripper.write(ByteBuffer.wrap(new byte[] {hello.get()}));
                return false;
              } catch (SocketException hungUp) {
                return true;
              }
            });

    assertCounted(Counter.HANDSHAKES_FAILED, "no answer within fabric_timeout_ms");
  }

  @Test
  void stalledHandshakesGiveWayToAnHonestOneFromTheSameAddress() throws Exception {
    start("limit_peer_handshakes 2", "fabric_timeout_ms 600000");
    RawPeer oldest = peer();
    peer();
    peer();

    oldest.awaitHangUp();
    assertCounted(Counter.HANDSHAKES_FAILED, "limit_peer_handshakes");
    assertWorks(connect(open(closeLater(Host.networked().embed())), PLAIN, good, PLAIN));
  }

  @Test
  void linksFromOneAddressAreLimitedAndTheDiallerIsToldTheKey() throws Exception {
    start("limit_peer_links 2");
    RawPeer second = peer().link();
    second.next(LinkFrames.JOIN);
    Adapter third = open(closeLater(Host.networked().embed()));
    Listener listener = good.listen(0);

    assertFails(
        ErrorCode.NO_RESOURCES,
        () -> third.connect(listener.address(), PATIENCE),
        "limit_peer_links");

    second.send(0, frame -> LinkFrames.putEcho(frame, 0, 0, 15, 0));
    second.awaitHangUp();
    assertWorks(connect(third, PLAIN, listener.address(), listener, PLAIN));
  }

  @Test
  void aFrameThatCannotBeParsedEndsItsLinkWithACountedReason() throws Exception {
    start();
    Wr vast = write(0, 0, LinkFrames.MAX_SEGMENT_BYTES + 1);
    Wr unknown = write(0, 0, 0);
    unknown.opcode = 99;

    assertLinkEnds(frame -> LinkFrames.putEcho(frame, 0, 0, 15, 0), "unknown type");
    assertLinkEnds(frame -> LinkFrames.putWr(frame, 0, 1, vast), "longer than 8 MiB");
    assertLinkEnds(frame -> LinkFrames.putWr(frame, 0, 1, unknown), "unknown opcode");
  }

  @Test
  void aWriteWithAWrongOrFreedKeyOrPastTheEndChangesNoByteAndReturnsStatus10() throws Exception {
    start();
    Listener listener = good.listen(0);
    Region region = good.allocate(64);
    RemoteRegion open = region.grant(Access.WRITE).handle();
    Grant closed = region.grant(Access.WRITE);
    RemoteRegion freed = closed.handle();
    closed.close();

    for (Wr wr :
        List.of(
            write(open.address(), ~open.key(), 16),
            write(freed.address(), freed.key(), 16),
            write(open.address() + 56, open.key(), 16),
            write(-8, open.key(), 16),
            write(open.address() + Long.MAX_VALUE - 7, open.key(), 16))) {
      RawPeer peer = peer().link();
      int connection = peer.connect(listener, endpoint -> closeLater(endpoint::abort));
      peer.send(wr.length, frame -> LinkFrames.putWr(frame, 0, connection, wr));
      Wc wc = new Wc();
      while (wc.status == 0) {
        LinkFrames.getWc(peer.next(LinkFrames.WC), 0, wc);
      }
      assertThat(wc.status).isEqualTo(REMOTE_ACCESS_ERROR);
    }
    assertThat(region.buffer()).isEqualTo(ByteBuffer.allocate(64));
  }

  @Test
  void anAnswerToNoRequestIsAProtocolErrorOfThatConnection() throws Exception {
    start();
    RawPeer peer = peer().link();
    int connection = peer.connect(good.listen(0), endpoint -> closeLater(endpoint::abort));
    Wc wc = new Wc();
    wc.slot = 1;
    wc.wrTail = 3;

    peer.send(0, frame -> LinkFrames.putWc(frame, 0, connection, wc));

    assertThat(peer.awaitEnd()).isEqualTo(Cause.PROTOCOL_ERROR);
    assertThat(count(Counter.PEER_PROTOCOL_ERRORS)).isOne();
  }

  @Test
  @Tag("slow")
  void aPeerCannotReachAnotherPeersConnection() throws Exception {
    start();
    Region region = good.allocate(64);
    RemoteRegion handle = region.grant(Access.WRITE).handle();
    RawPeer peer = peer().link();
    int bystandersNumber = 1;
    CmMessage.End theirs = new CmMessage.End(1, bystandersNumber);

    peer.send(
        16,
        frame ->
            LinkFrames.putWr(
                frame, 0, bystandersNumber, write(handle.address(), handle.key(), 16)));
    peer.sendCm(CmOp.RTU, theirs, theirs);
    peer.sendCm(CmOp.DREQ, theirs, theirs);
    peer.next(LinkFrames.CM);

    assertThat(count(Counter.MCM_CM_ERR_UNEXPECTED_MSG)).isOne();
    assertThat(region.buffer()).isEqualTo(ByteBuffer.allocate(64));
  }

  private RawPeer peer() throws IOException {
    return closeLater(new RawPeer(host));
  }

  private void assertLinkEnds(ToIntFunction<ByteBuffer> frame, String reason) throws Exception {
    RawPeer peer = peer().link();
    peer.send(0, frame);
    peer.awaitHangUp();
    assertCounted(Counter.PEER_PROTOCOL_ERRORS, reason);
  }

  private static Wr write(long address, int key, int length) {
    Wr wr = new Wr();
    wr.slot = 1;
    wr.opcode = Opcode.WRITE;
    wr.first = true;
    wr.last = true;
    wr.length = length;
    wr.remoteAddress = address;
    wr.key = key;
    return wr;
  }
}
