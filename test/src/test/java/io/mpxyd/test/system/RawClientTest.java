package io.mpxyd.test.system;

import static io.mpxyd.channel.Libc.C;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixAttr;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixDeviceAttr;
import io.mpxyd.protocol.mix.MixDoorbell;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixMr;
import io.mpxyd.protocol.mix.MixNotifier;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixProvAttr;
import io.mpxyd.protocol.mix.MixPz;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.protocol.mix.MixRing;
import io.mpxyd.protocol.mix.MixRingQp;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bad input is refused or ends its own client, while a good client of that daemon goes on. */
class RawClientTest extends SystemTestBase {
  private static final int ARENA_BYTES = 64 << 10;
  private static final int SLOTS = 4;

  private Host host;
  private Adapter good;

  @BeforeEach
  void startTheDaemonAndABystander() throws Exception {
    host =
        closeLater(
            Host.configured(
                    "limit_listeners 65536",
                    "proxy_tx_depth 64",
                    "proxy_rx_depth 128",
                    "buffer_segment_size 65536",
                    "mcm_req_timeout_ms 1111",
                    "mcm_rep_timeout_ms 2222",
                    "mcm_retry_count 7")
                .embed());
    good = open(host);
    Pair bystander = connect(good, PLAIN, good, PLAIN);
    closeLater(() -> assertWorks(bystander));
  }

  @Test
  void aMalformedMessageEndsItsClientWithTheRuleThatItBroke() throws IOException {
    ByteBuffer unknown = Mix.message(MixOp.PROV_ATTR);
    MixHdr.OP.put(unknown, 200);
    ByteBuffer tooShort = Mix.message(MixOp.LISTEN).slice(0, MixListen.LAYOUT.size() - 1);
    ByteBuffer tooLong = ByteBuffer.allocate(9).put(0, Mix.message(MixOp.PROV_ATTR), 0, 8);

    assertDropped(raw().open(), unknown, "unknown op");
    assertDropped(raw().open(), tooShort, "LISTEN has the wrong size");
    assertDropped(raw().open(), tooLong, "PROV_ATTR has the wrong size");
    assertDropped(
        raw().open(), ByteBuffer.allocate(Mix.MAX_MESSAGE_BYTES + 1), "cannot have 4097 bytes");
    assertDropped(raw().open(), Mix.message(MixOp.ENDED), "only the daemon sends");
    assertDropped(raw().open(), Mix.message(MixOp.REGION_MAP), "without a descriptor");
    assertDropped(raw(), Mix.message(MixOp.PZ_CREATE), "before IA_OPEN");
  }

  @Test
  void aNotifierWhoseSessionHasGoneIsEndedAndNotBlamed() throws IOException {
    ByteBuffer request = Mix.message(MixOp.NOTIFIER_OPEN);
    MixNotifier.KEY.put(request, 4711);

    assertDropped(raw(), request, "no session has the key");

    assertThat(host.count(Counter.CLIENTS_DROPPED)).isZero();
  }

  @Test
  void aRefusedVersionNamesBothRanges() throws IOException {
    ByteBuffer old = Mix.message(MixOp.IA_OPEN);
    MixHdr.VER.put(old, 4);

    assertDropped(raw(), RawClient.hello(7, 9), "versions 7 to 9, and the daemon 5 to 5: upgrade");
    assertDropped(raw(), old, "versions 4 to 4, and the daemon 5 to 5: upgrade");
    assertThat(MixHello.MAX_VER.get(raw().call(RawClient.hello(1, 9)))).isEqualTo(5);
  }

  @Test
  void aClientThatStallsInMidMessageIsAnsweredWhenItGoesOn() throws IOException {
    RawClient raw = raw().open();
    ByteBuffer framed = Mix.framed(Mix.message(MixOp.PZ_CREATE));

    raw.write(framed.slice(0, 10), UnixTransfer.NO_DESCRIPTOR);
    assertWorks(connect(good, PLAIN, good, PLAIN));
    raw.write(framed.position(10), UnixTransfer.NO_DESCRIPTOR);

    assertThat(MixPz.IB_PD.getLong(raw.next().orElseThrow())).isPositive();
  }

  @Test
  void memoryThatIsUnsealedOrSparseIsNotMappedAndLeavesNothingBehind() throws IOException {
    RawClient raw = raw().open();
    Holdings before = Holdings.of(ProcessHandle.current().pid());

    for (boolean sealed : new boolean[] {false, true}) {
      int memfd = C.memfd_create("mpxyd", 3); // MFD_CLOEXEC, MFD_ALLOW_SEALING
      C.ftruncate(memfd, ARENA_BYTES);
      C.fcntl(memfd, 1033, sealed ? 6 : 0); // F_ADD_SEALS: F_SEAL_SHRINK, F_SEAL_GROW

      assertThat(MixHdr.STATUS.get(raw.map(memfd, ARENA_BYTES))).isNotEqualTo(MixStatus.SUCCESS);
      assertThat(raw.explanation).contains(sealed ? "write every page" : "F_SEAL_SHRINK");
    }

    before.awaitNoMoreIn(ProcessHandle.current().pid());
    raw.call(Mix.message(MixOp.PZ_CREATE));
  }

  @Test
  void handlesThatAreUnknownOrAnotherClientsAreRefusedAndTheClientStays() throws IOException {
    RawClient raw = raw().open();
    int port = good.listen(0).address().port();
    int key = good.allocate(8).grant(Access.READ).handle().key();
    ByteBuffer region = Mix.message(MixOp.MR_FREE);
    MixMr.MR_ID.put(region, 1);
    ByteBuffer zone = Mix.message(MixOp.PZ_FREE);
    MixPz.IB_PD.put(zone, 1);

    for (ByteBuffer request :
        List.of(
            region,
            zone,
            Mix.message(MixOp.QP_FREE, 1),
            Mix.message(MixOp.CQ_FREE, 1),
            Mix.message(MixOp.SRQ_FREE, -1),
            Mix.message(MixOp.LISTEN_FREE, port),
            Mix.message(MixOp.GRANT_CLOSE, key),
            Mix.message(MixOp.GRANT_OPEN),
            Mix.message(MixOp.CONNECT),
            Mix.message(MixOp.RING_QP_CREATE))) {
      raw.explanation = "";
      assertThat(raw.statusOf(request)).isEqualTo(MixStatus.EINVAL);
      assertThat(raw.explanation).startsWith("this client has no ");
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {SLOTS + 1, -1, Long.MAX_VALUE})
  void aRingPositionThatCannotBeTrueEndsItsClientAndDisconnectsItsPeer(long position)
      throws IOException {
    RawClient raw = raw().open();
    SealedMemory.Created arena = SealedMemory.create(ARENA_BYTES);
    closeLater(() -> SealedMemory.retire(arena.memory()));
    int region = MixRegion.REGION_ID.get(raw.map(arena.descriptor(), ARENA_BYTES));
    ByteBuffer doorbell = Mix.message(MixOp.DOORBELL_OPEN);
    MixDoorbell.REGION_ID.put(doorbell, region);
    raw.call(doorbell);
    assertThat(
            raw.statusOf(withRing(Mix.message(MixOp.RING_CQ_CREATE), MixQueue.RING_AT, region, 32)))
        .isEqualTo(MixStatus.EINVAL);
    assertThat(raw.explanation).contains("inside its region");
    int queue =
        MixQueue.ID.get(
            raw.call(withRing(Mix.message(MixOp.RING_CQ_CREATE), MixQueue.RING_AT, region, 0)));
    ByteBuffer create =
        withRing(
            withRing(Mix.message(MixOp.RING_QP_CREATE), MixRingQp.SEND_RING_AT, region, 1),
            MixRingQp.RECV_RING_AT,
            region,
            2);
    MixRingQp.CQ_ID.put(create, queue);
    MixRingQp.ZONE.put(create, MixPz.IB_PD.getLong(raw.call(Mix.message(MixOp.PZ_CREATE))));
    Listener listener = good.listen(0);
    ByteBuffer connect = Mix.message(MixOp.CONNECT);
    MixConnect.QP_ID.put(connect, MixRingQp.QP_ID.get(raw.call(create)));
    MixConnect.PORT.put(connect, listener.address().port());
    MixConnect.TIMEOUT_MS.put(connect, PATIENCE.toMillis());
    assertThat(raw.statusOf(Mix.message(MixOp.CQ_FREE, queue))).isEqualTo(MixStatus.EADDRINUSE);

    new Ring(arena.memory(), ringAt(1), SLOTS, WorkSlot.SEND_BYTES).produce(position);
    raw.call(connect);
    Endpoint peer = listener.awaitRequest(PATIENCE).orElseThrow().startAccept(PLAIN);

    assertThat(raw.awaitHangUp()).contains("a ring's position");
    assertEnds(peer, Reason.LOST, ErrorCode.PEER_LOST);
  }

  @Test
  void aClientThatAsksForEveryPortGetsItsShareAndLeavesTheRestToOthers() throws IOException {
    RawClient raw = raw().open();
    BitSet ports = new BitSet();
    for (int round = 0; round < 257; round++) {
      ByteBuffer requests = ByteBuffer.allocate(255 * (Mix.LENGTH_BYTES + MixListen.LAYOUT.size()));
      while (requests.hasRemaining()) {
        requests.put(Mix.framed(Mix.message(MixOp.LISTEN)));
      }
      raw.write(requests.flip(), UnixTransfer.NO_DESCRIPTOR);
      for (int i = 0; i < 255; i++) {
        ByteBuffer response = raw.next().orElseThrow();
        if (MixHdr.STATUS.get(response) == MixStatus.SUCCESS) {
          ports.set(MixListen.SID.get(response));
        }
      }
    }
    assertThat(ports.get(1, 65536).cardinality()).isCloseTo(65535 * 3 / 4 * 7 / 8, within(4));
    assertThat(raw.explanation).contains("this client's share of the daemon's ports");

    raw.call(Mix.message(MixOp.LISTEN_FREE, 777));
    raw.call(Mix.message(MixOp.LISTEN));

    assertThat(ports.get(good.listen(0).address().port())).isFalse();
    good.listen(777);
  }

  @Test
  void theProvidersAttributesAreTheSettingsInForce() throws IOException {
    ByteBuffer response = raw().open().call(Mix.message(MixOp.PROV_ATTR));

    Map.of(
            MixProvAttr.MAX_MSG_SZ,
            1 << 30,
            MixProvAttr.MAX_TX_DTOS,
            64,
            MixProvAttr.MAX_RX_DTOS,
            128,
            MixProvAttr.TX_SEGMENT_SZ,
            65536,
            MixProvAttr.RX_SEGMENT_SZ,
            8 * MIB,
            MixProvAttr.CM_RETRY,
            7,
            MixProvAttr.CM_REP_TIME_MS,
            1111,
            MixProvAttr.CM_RTU_TIME_MS,
            2222)
        .forEach(
            (field, value) ->
                assertThat(field.get(response, MixAttr.ATTR_AT)).as(field.name()).isEqualTo(value));
  }

  @Test
  void theDevicesLimitsAreThoseThatAProgramMeets() throws IOException {
    ByteBuffer device = raw().open().call(Mix.message(MixOp.QUERY_DEVICE));
    CompletionQueue queue = good.createCompletionQueue(1);
    Region region = good.allocate(1);

    assertLimit(MixDeviceAttr.MAX_CQE.get(device), good::createCompletionQueue);
    assertLimit(
        MixDeviceAttr.MAX_SRQ_WR.get(device), depth -> good.createReceiveQueue(depth, queue));
    assertLimit(
        MixDeviceAttr.MAX_QP_WR.get(device),
        depth -> connect(good, PLAIN.sendDepth(depth).receiveDepth(depth), good, PLAIN));
    assertLimit(
        MixDeviceAttr.MAX_SGE.get(device),
        count -> {
          request.send(0);
          ids(count).forEach(unused -> request.buffer(region, 0, 1));
          return request;
        });
    // A responder holds one READ fewer than its ring has slots. Only the peer limits an initiator.
    assertThat(MixDeviceAttr.MAX_QP_RD_ATOM.get(device)).isEqualTo(127);
    assertThat(MixDeviceAttr.MAX_QP_INIT_RD_ATOM.get(device)).isEqualTo(65535);
    assertThat(MixDeviceAttr.MAX_EE_INIT_RD_ATOM.get(device)).isZero();
  }

  private RawClient raw() throws IOException {
    return closeLater(new RawClient(host));
  }

  private static void assertLimit(int limit, IntFunction<Object> use) {
    use.apply(limit);
    assertFails(ErrorCode.INVALID_ARGUMENT, () -> use.apply(limit + 1));
  }

  private static void assertDropped(RawClient raw, ByteBuffer message, String words) {
    raw.send(message);
    assertThat(raw.awaitHangUp()).contains(words);
  }

  private static long ringAt(int index) {
    return ReadyMap.BYTES + 1024L * index;
  }

  private static ByteBuffer withRing(ByteBuffer request, int at, int region, int index) {
    MixRing.REGION_ID.put(request, at, region);
    MixRing.SLOTS.put(request, at, SLOTS);
    MixRing.OFFSET.put(request, at, ringAt(index));
    MixRing.READY_BIT.put(request, at, index);
    return request;
  }
}
