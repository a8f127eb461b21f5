package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixDoorbell;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixMr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPz;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.protocol.mix.MixRing;
import io.mpxyd.protocol.mix.MixRingQp;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The daemon believes nothing that a client says about its registered regions and its copies. */
class CopyRingRulesTest extends SystemTestBase {
  private static final int REGION_BYTES = 8 << 20;
  private static final int SLOTS = 16;

  private Adapter good;
  private RawClient raw;
  private Memory memory;
  private int arena;

  @BeforeEach
  void attachBesideABystander() throws Exception {
    Host host = closeLater(Host.configured().embed());
    good = open(host);
    Pair bystander = connect(good, PLAIN, good, PLAIN);
    closeLater(() -> assertWorks(bystander));
    raw = closeLater(new RawClient(host));
    ByteBuffer hello = RawClient.hello(Mix.VERSION, Mix.VERSION);
    MixHello.CAPABILITIES.put(hello, Mix.CAN_USE_RINGS | Mix.CAN_REGISTER);
    raw.call(hello);
    raw.call(Mix.message(MixOp.IA_OPEN));
    SealedMemory.Created created = newMemory();
    memory = created.memory();
    arena = map(created);
    ByteBuffer doorbell = Mix.message(MixOp.DOORBELL_OPEN);
    MixDoorbell.REGION_ID.put(doorbell, arena);
    raw.call(doorbell);
  }

  @Test
  void requestsOutOfTurnOrWithTheWrongKindOfRegionAreRefused() throws IOException {
    int staging = map(newMemory());
    assertRefused(registration(1), "STAGING_ADD first");
    assertRefused(Mix.message(MixOp.STAGING_ADD, staging), "COPY_RING_OPEN first");
    raw.call(queue(MixOp.COPY_RING_OPEN, arena, 0));
    raw.call(Mix.message(MixOp.STAGING_ADD, staging));
    int registered = MixRegion.REGION_ID.get(raw.call(registration(Long.MAX_VALUE)));
    ByteBuffer free = Mix.message(MixOp.MR_FREE);
    MixMr.MR_ID.put(free, staging);

    assertRefused(queue(MixOp.COPY_RING_OPEN, arena, 1), "already has a copy ring");
    assertRefused(Mix.message(MixOp.STAGING_ADD, arena), "a region of its own");
    assertRefused(Mix.message(MixOp.STAGING_ADD, staging), "a region of its own");
    assertRefused(Mix.message(MixOp.STAGING_ADD, registered), "in a registered region");
    assertRefused(queue(MixOp.RING_CQ_CREATE, registered, 1), "in a registered region");
    assertRefused(registration(-1), "below 2^63");
    assertRefused(free, "staging");
  }

  @ParameterizedTest
  @ValueSource(longs = {2, -1, Long.MAX_VALUE})
  void claimingCopiesThatWereNotOrderedEndsTheClient(long position) throws IOException {
    ring(0, CopySlot.BYTES).release(position);

    assertSendEndsTheClient(1, "the copy ring's position");
  }

  @Test
  void aListOfSpansInARegisteredRegionEndsTheClient() throws IOException {
    assertSendEndsTheClient(2, "lies in a registered region");
  }

  private void assertSendEndsTheClient(int spans, String words) throws IOException {
    raw.call(queue(MixOp.COPY_RING_OPEN, arena, 0));
    raw.call(Mix.message(MixOp.STAGING_ADD, map(newMemory())));
    int registered = MixRegion.REGION_ID.get(raw.call(registration(100)));
    Ring sends = ring(2, WorkSlot.SEND_BYTES);
    WorkSlot.putHead(sends.bytes(), sends.slotAt(0), 0, Opcode.SEND, 0, spans, 0);
    WorkSlot.putSpan(sends.bytes(), sends.slotAt(0) + WorkSlot.SPAN, registered, 0, 32);
    sends.produce(1);
    ByteBuffer create = Mix.message(MixOp.RING_QP_CREATE);
    describe(create, MixRingQp.SEND_RING_AT, arena, 2);
    describe(create, MixRingQp.RECV_RING_AT, arena, 3);
    MixRingQp.CQ_ID.put(create, MixQueue.ID.get(raw.call(queue(MixOp.RING_CQ_CREATE, arena, 1))));
    MixRingQp.ZONE.put(create, MixPz.IB_PD.getLong(raw.call(Mix.message(MixOp.PZ_CREATE))));
    Listener listener = good.listen(0);
    ByteBuffer connect = Mix.message(MixOp.CONNECT);
    MixConnect.QP_ID.put(connect, MixRingQp.QP_ID.get(raw.call(create)));
    MixConnect.PORT.put(connect, listener.address().port());
    MixConnect.TIMEOUT_MS.put(connect, PATIENCE.toMillis());

    raw.call(connect);
    Endpoint peer = listener.awaitRequest(PATIENCE).orElseThrow().startAccept(PLAIN);

    assertThat(raw.awaitHangUp()).contains(words);
    assertEnds(peer, Reason.LOST, ErrorCode.PEER_LOST);
  }

  private void assertRefused(ByteBuffer request, String words) {
    assertThat(raw.statusOf(request)).isNotEqualTo(MixStatus.SUCCESS);
    assertThat(raw.explanation).contains(words);
  }

  private SealedMemory.Created newMemory() throws IOException {
    SealedMemory.Created created = SealedMemory.create(REGION_BYTES);
    closeLater(() -> SealedMemory.retire(created.memory()));
    return created;
  }

  private int map(SealedMemory.Created created) {
    return MixRegion.REGION_ID.get(raw.map(created.descriptor(), REGION_BYTES));
  }

  private Ring ring(int index, int slotBytes) {
    return new Ring(memory, ringAt(index), SLOTS, slotBytes);
  }

  private static ByteBuffer registration(long size) {
    ByteBuffer request = Mix.message(MixOp.REGION_REGISTER);
    MixRegion.SIZE.put(request, size);
    return request;
  }

  private static ByteBuffer queue(MixOp op, int region, int index) {
    ByteBuffer request = Mix.message(op);
    describe(request, MixQueue.RING_AT, region, index);
    return request;
  }

  private static void describe(ByteBuffer request, int at, int region, int index) {
    MixRing.REGION_ID.put(request, at, region);
    MixRing.SLOTS.put(request, at, SLOTS);
    MixRing.OFFSET.put(request, at, ringAt(index));
    MixRing.READY_BIT.put(request, at, index);
  }

  private static long ringAt(int index) {
    return ReadyMap.BYTES + 2048L * index;
  }
}
