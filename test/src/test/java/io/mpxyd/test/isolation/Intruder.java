package io.mpxyd.test.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.EventFd;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixDoorbell;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPz;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.protocol.mix.MixRing;
import io.mpxyd.protocol.mix.MixRingQp;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.Listener;
import io.mpxyd.test.system.RawClient;
import io.mpxyd.test.system.SystemTestBase;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A raw client with an arena and one endpoint, whose rings it may fill with anything. */
final class Intruder implements AutoCloseable {
  static final int ARENA_BYTES = 64 << 10;
  static final int SLOTS = 16;
  private static final int PIPELINED = 64;

  final RawClient raw;
  final Memory arena;
  final int region;
  final long zone;
  final Ring sends;
  private final int completions;
  private final int endpoint;

  Intruder(RawClient raw) throws IOException {
    this.raw = raw;
    SealedMemory.Created created = SealedMemory.create(ARENA_BYTES);
    arena = created.memory();
    region = MixRegion.REGION_ID.get(raw.map(created.descriptor(), ARENA_BYTES));
    ByteBuffer doorbell = Mix.message(MixOp.DOORBELL_OPEN);
    MixDoorbell.REGION_ID.put(doorbell, region);
    raw.call(doorbell);
    zone = MixPz.IB_PD.getLong(raw.call(Mix.message(MixOp.PZ_CREATE)));
    completions = MixQueue.ID.get(raw.call(queueAt(ringAt(0), 0)));
    endpoint = MixRingQp.QP_ID.get(raw.call(endpointWithBit(1)));
    sends = new Ring(arena, ringAt(1), SLOTS, WorkSlot.SEND_BYTES);
  }

  ByteBuffer queueAt(long offset, int bit) {
    ByteBuffer request = Mix.message(MixOp.RING_CQ_CREATE);
    place(request, MixQueue.RING_AT, offset, bit);
    return request;
  }

  /** The address is this daemon's, or one on loopback. */
  void dial(Address address) {
    raw.call(dialFrom(endpoint, address));
  }

  /**
   * From further endpoints, which share the first one's rings, until the daemon refuses. Returns
   * the ids of those that are dialling.
   */
  List<Integer> dialUntilRefused(Address address) {
    List<Integer> dialling = new ArrayList<>();
    for (int first = 0; dialling.size() == first; first += PIPELINED) {
      List<ByteBuffer> creates =
          IntStream.range(first, first + PIPELINED)
              .mapToObj(i -> endpointWithBit(3 + 2 * i))
              .toList();
      List<ByteBuffer> dials =
          successes(raw, creates).stream()
              .map(made -> dialFrom(MixRingQp.QP_ID.get(made), address))
              .toList();
      successes(raw, dials).forEach(answer -> dialling.add(MixConnect.QP_ID.get(answer)));
    }
    return dialling;
  }

  /** Repeats the request until the daemon refuses it. Returns how often it did not. */
  static int repeatUntilRefused(RawClient raw, ByteBuffer request) {
    int count = 0;
    int more;
    do {
      more = successes(raw, Collections.nCopies(PIPELINED, request)).size();
      count += more;
    } while (more == PIPELINED);
    return count;
  }

  private static List<ByteBuffer> successes(RawClient raw, List<ByteBuffer> requests) {
    requests.forEach(raw::send);
    return Stream.generate(() -> raw.next().orElseThrow())
        .limit(requests.size())
        .filter(response -> MixHdr.STATUS.get(response) == MixStatus.SUCCESS)
        .toList();
  }

  private ByteBuffer endpointWithBit(int bit) {
    ByteBuffer create = Mix.message(MixOp.RING_QP_CREATE);
    MixRingQp.ZONE.put(create, zone);
    MixRingQp.CQ_ID.put(create, completions);
    place(create, MixRingQp.SEND_RING_AT, ringAt(1), bit);
    place(create, MixRingQp.RECV_RING_AT, ringAt(2), bit + 1);
    return create;
  }

  private static ByteBuffer dialFrom(int queuePair, Address address) {
    ByteBuffer connect = Mix.message(MixOp.CONNECT);
    MixConnect.QP_ID.put(connect, queuePair);
    MixConnect.PORT.put(connect, address.port());
    if (!address.isLocal()) {
      MixConnect.DAEMON_IP.put(connect, 0, IpAddresses.encode(InetAddress.getLoopbackAddress()));
      MixConnect.DAEMON_PORT.put(connect, address.daemonPort());
    }
    MixConnect.TIMEOUT_MS.put(connect, SystemTestBase.PATIENCE.toMillis() * 10);
    return connect;
  }

  /** Returns the listener's end. */
  Endpoint connect(Listener listener) {
    dial(listener.address());
    Endpoint accepted = listener.accept(SystemTestBase.PATIENCE);
    assertThat(MixHdr.OP.get(raw.next().orElseThrow())).isEqualTo(MixOp.CM_REP.code);
    return accepted;
  }

  /** Fills the slot of that position with an unsignalled request. */
  void fill(long position, int opcode, int spans, long offset, int length, long address, int key) {
    int at = sends.slotAt(position);
    WorkSlot.putHead(sends.bytes(), at, position, opcode, 0, spans, 0);
    WorkSlot.putSpan(sends.bytes(), at + WorkSlot.SPAN, region, offset, length);
    sends
        .bytes()
        .putLong(at + WorkSlot.REMOTE_ADDRESS, address)
        .putInt(at + WorkSlot.REMOTE_KEY, key);
  }

  void produce(long position) {
    sends.produce(position);
    ring();
  }

  void ring() {
    new ReadyMap(arena, 0).set(1);
    EventFd.ring(raw.doorbell());
  }

  Cause awaitEnd() {
    ByteBuffer event = raw.next().orElseThrow();
    assertThat(MixHdr.OP.get(event)).isEqualTo(MixOp.ENDED.code);
    return Cause.of(MixEnded.CAUSE.get(event));
  }

  @Override
  public void close() {
    SealedMemory.retire(arena);
  }

  private void place(ByteBuffer request, int at, long offset, int bit) {
    MixRing.REGION_ID.put(request, at, region);
    MixRing.SLOTS.put(request, at, SLOTS);
    MixRing.OFFSET.put(request, at, offset);
    MixRing.READY_BIT.put(request, at, bit);
  }

  private static long ringAt(int index) {
    return ReadyMap.BYTES + 2048L * index;
  }
}
