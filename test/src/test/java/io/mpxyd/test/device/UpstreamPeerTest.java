package io.mpxyd.test.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion.Status;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.test.device.ScriptedPeer.Kind;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.Journal;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Whole conversations with each kind of upstream peer. */
@OnSoftRoce
class UpstreamPeerTest extends UpstreamTestBase {
  private static final int[] LENGTHS = {1, 95, 96, 97, 5000, 300_000};

  @ParameterizedTest(name = "{0}, we ask: {1}")
  @CsvSource({"HST,true", "HST,false", "MFO,true", "MFO,false", "MFO_2014,true", "MFO_2014,false"})
  void sendsAndWritesCrossBothWaysWithTheirImmediates(Kind kind, boolean weAsk) throws IOException {
    ScriptedPeer peer = connect(kind, weAsk);

    exchange(peer);

    peer.send(CmOp.DREQ, EMPTY);
    peer.await(CmOp.DREP);
    assertEnds(endpoint, Reason.ORDERLY, ErrorCode.DISCONNECTED);
  }

  @ParameterizedTest
  @EnumSource(names = {"HST", "MFO"})
  void allWorksWithoutInlineData(Kind kind) throws Exception {
    Host plain = closeLater(daemon("mcm_ib_inline 0"));
    attach(plain);

    exchange(connect(kind, true));
  }

  @ParameterizedTest
  @EnumSource(names = {"HST", "MFO"})
  void aPeerThatIsOnlyIdleIsKeptAndSeesNothingOfOurHeartbeats(Kind kind) throws Exception {
    attach(closeLater(daemon("fabric_timeout_ms 3000")));
    ScriptedPeer peer = connect(kind, true);

    Thread.sleep(Duration.ofSeconds(4).toMillis()); // A heartbeat shows nowhere.

    exchange(peer);
  }

  @Test
  void idleConnectionsGiveUpTheirStagingToANewOne() throws Exception {
    attach(closeLater(daemon("buffer_pool_mb 1")));

    for (int i = 0; i < 3; i++) {
      exchange(connect(Kind.MFO, true));
    }
  }

  @Test
  void aSendFromRegisteredMemoryMayBeLongerThanItsShareOfTheCopies() throws IOException {
    ScriptedPeer peer = connect(Kind.MFO, true);
    ByteBuffer own = fill(ByteBuffer.allocateDirect(ScriptedRings.LONGEST_FETCH), 1);
    Region registered = adapter.register(own);

    endpoint.postSend(1, registered, 0, 10);
    endpoint.postSend(2, registered, 0, own.capacity());

    assertThat(peer.data.nextMessage().bytes()).isEqualTo(own.slice(0, 10));
    assertThat(peer.data.nextMessage().bytes()).isEqualTo(own);
    assertThat(seen(endpoint).successes(2)).containsExactly(1L, 2L);
  }

  /** The peer's rings have 16 slots and ours 512, and each side must wrap at the other's end. */
  @Test
  void unequalRingsWrap() throws IOException {
    ScriptedPeer peer = connect(Kind.MFO, false);
    RemoteRegion ours = region.grant(Access.WRITE).handle();

    for (int i = 0; i < 1100; i++) {
      peer.data.source.putInt(0, i);
      peer.data.post(ScriptedRings.WRITE, 4, ours.address() + 4L * i, ours.key(), 0);
      if (i % 20 == 0) {
        endpoint.postSend(i, new byte[] {(byte) i});
        assertThat(peer.data.nextMessage().bytes().get(0)).isEqualTo((byte) i);
      }
    }
    peer.data.awaitAnswers();

    assertThat(peer.data.statuses).containsOnly(0);
    assertThat(IntStream.range(0, 1100)).allMatch(i -> region.buffer().getInt(4 * i) == i);
  }

  @ParameterizedTest
  @ValueSource(strings = {"read", "atomic", "large send"})
  void whatUpstreamCannotTakeFailsAndSaysSo(String what) throws IOException {
    ScriptedPeer peer = connect(Kind.MFO, true);
    RemoteRegion remote = new RemoteRegion(peer.data.targetAddress(), peer.data.targetKey(), BYTES);

    switch (what) {
      case "read" -> endpoint.postRead(1, region, 0, 8, remote, 0);
      case "atomic" -> endpoint.post(new Request().fetchAndAdd(1, remote, 0, 1));
      default -> endpoint.postSend(1, adapter.allocate(17 << 20), 0, (16 << 20) + 1);
    }

    assertThat(next().status()).isEqualTo(Status.FLUSHED);
    assertEnds(endpoint, Reason.ABORTED, ErrorCode.UNSUPPORTED, "not supported by the peer");
    peer.await(CmOp.DREQ);
  }

  @Test
  void aListenerLearnsThePeersAddressAndCanRejectIt() throws IOException {
    ScriptedPeer peer = peer(Kind.HST);

    ConnectionRequest request = requestFrom(peer);
    request.reject(new byte[] {9});

    assertThat(request.peer()).isEqualTo(Address.ofMcmAddr(peer.address(), ScriptedPeer.PORT));
    assertThat(McmMsg.P_DATA.get(peer.await(CmOp.REJ_USER), 0)).startsWith(9);
  }

  @Test
  void aPeerThatIsNotListedIsNeitherHeardNorDialled() throws Exception {
    Host closed = closeLater(daemon("verbs_peers 7=fe80::ff:fe00:7"));
    attach(closed);
    ScriptedPeer peer = peer(Kind.MFO);

    ask(peer, closeLater(adapter.listen(0)));

    Program.soon().until(() -> closed.count(Counter.DATAGRAMS_DROPPED) == 1);
    Address address = Address.ofMcmAddr(peer.address(), ScriptedPeer.PORT);
    assertFails(ErrorCode.NOT_PERMITTED, () -> adapter.connect(address, PATIENCE), "verbs_peers");
  }

  private void exchange(ScriptedPeer peer) {
    RemoteRegion ours = region.grant(BYTES, BYTES, Access.WRITE).handle();
    RemoteRegion theirs = new RemoteRegion(peer.data.targetAddress(), peer.data.targetKey(), BYTES);
    for (int length : LENGTHS) {
      ByteBuffer sent = fill(region.buffer(0, length), length);
      endpoint.postSend(1, region, 0, length);
      endpoint.post(
          new Request().write(2, theirs, 7).buffer(region, 0, length).immediate(0x01020304));
      assertThat(peer.data.nextMessage().bytes()).isEqualTo(sent);
      assertThat(peer.data.nextMessage().immediate()).isEqualTo(0x01020304);
      assertThat(peer.data.target.slice(7, length)).isEqualTo(sent);
      assertThat(seen(endpoint).successes(2)).containsExactly(1L, 2L);

      ByteBuffer coming = fill(peer.data.source.slice(0, length), -length);
      endpoint.postReceive(3, region, 0, BYTES);
      endpoint.post(new Request().receive(4));
      peer.data.post(ScriptedRings.SEND, length, 0, 0, 0);
      peer.data.post(
          ScriptedRings.WRITE_WITH_IMMEDIATE, length, ours.address() + 9, ours.key(), 0x05060708);
      peer.data.awaitAnswers();
      assertThat(next().length()).isEqualTo(length);
      Journal.Entry written = next();
      assertThat(List.of(written.length(), written.immediate()))
          .containsExactly(length, 0x05060708);
      assertThat(region.buffer(0, length)).isEqualTo(coming);
      assertThat(region.buffer(BYTES + 9, length)).isEqualTo(coming);
    }
    assertThat(peer.data.statuses).containsOnly(0);
  }
}
