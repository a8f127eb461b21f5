package io.mpxyd.test.fuzz;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.CopySlot;
import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.MixSge;
import io.mpxyd.protocol.mcm.MixWr;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixDisconnect;
import io.mpxyd.protocol.mix.MixDoorbell;
import io.mpxyd.protocol.mix.MixGrant;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixMr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPz;
import io.mpxyd.protocol.mix.MixQp;
import io.mpxyd.protocol.mix.MixQpAttr;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.protocol.mix.MixRing;
import io.mpxyd.protocol.mix.MixRingQp;
import io.mpxyd.protocol.mix.MixSr;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A client with one of everything. Its region 1 holds its rings, and its region 2, which is granted
 * whole, its data. It makes requests that would be right, for a fuzzer to spoil.
 */
final class Program {
  private static final int SLOTS = 8;
  private static final int COPY_SLOTS = 16;
  private static final int RINGS = 16;
  private static final int RING_BYTES = 1024;
  private static final int DATA = 2;
  private static final int SPAN_LIST_AT = 8192;

  /** Of a request or a receive. */
  record Outcome(int status, int length) {}

  final StubSocket socket;
  final int port;
  final int key;
  final MixOp createPair;
  private final boolean usesRings;
  private final Ring completions;
  private final Ring sends;
  private final Ring receives;
  private final AtomicInteger ringsPlaced;
  private final int zone;
  private final int region;
  private final List<Outcome> outcomes = new ArrayList<>();
  private long entriesRead;

  Program(StubSocket socket, int port, boolean usesRings) {
    this(socket, port, usesRings, DATA, new AtomicInteger());
  }

  Program(Program first, int port, int region) {
    this(first.socket, port, true, region, first.ringsPlaced);
  }

  private Program(
      StubSocket socket, int port, boolean usesRings, int region, AtomicInteger ringsPlaced) {
    this.usesRings = usesRings;
    createPair = usesRings ? MixOp.RING_QP_CREATE : MixOp.QP_CREATE;
    this.socket = socket;
    this.port = port;
    this.region = region;
    this.ringsPlaced = ringsPlaced;
    int firstRing = ringsPlaced.get();
    if (firstRing == 0) {
      send(MixOp.HELLO, MixOp.IA_OPEN, MixOp.REGION_MAP, MixOp.REGION_MAP, MixOp.DOORBELL_OPEN);
    }
    send(MixOp.PZ_CREATE);
    zone = (int) MixPz.IB_PD.getLong(socket.latest(MixOp.PZ_CREATE));
    send(
        usesRings ? MixOp.RING_CQ_CREATE : MixOp.CQ_CREATE,
        createPair,
        MixOp.GRANT_OPEN,
        MixOp.LISTEN);
    key = MixGrant.KEY.get(socket.latest(MixOp.GRANT_OPEN));
    completions = ring(firstRing, SLOTS, CompletionSlot.BYTES);
    sends = ring(firstRing + 1, SLOTS, WorkSlot.SEND_BYTES);
    receives = ring(firstRing + 2, SLOTS, WorkSlot.RECEIVE_BYTES);
  }

  Ring openCopyRing() {
    int index = ringsPlaced.get();
    send(MixOp.COPY_RING_OPEN);
    return ring(index, COPY_SLOTS, CopySlot.BYTES);
  }

  ByteBuffer firstSendSlot() {
    return sends.bytes().slice(sends.slotAt(0), WorkSlot.SEND_BYTES).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** All so far, if it is asked before each release of its completions. */
  List<Outcome> outcomes() {
    for (; entriesRead < completions.produced(); entriesRead++) {
      int at = completions.slotAt(entriesRead);
      int outcome = completions.bytes().getInt(at + CompletionSlot.KIND);
      if (CompletionSlot.kind(outcome) < CompletionSlot.KIND_ESTABLISHED) {
        int length = completions.bytes().getInt(at + CompletionSlot.LENGTH);
        outcomes.add(new Outcome(CompletionSlot.status(outcome), length));
      }
    }
    return outcomes;
  }

  long bytesSucceeded() {
    return outcomes().stream()
        .filter(outcome -> outcome.status == WcStatus.SUCCESS)
        .mapToLong(Outcome::length)
        .sum();
  }

  ByteBuffer data() {
    return socket.regions.get(1).slice(0, Rig.REGION_BYTES);
  }

  /** It names the newest object of each kind. */
  ByteBuffer request(MixOp op) {
    ByteBuffer request = Mix.message(op);
    int endpoint =
        usesRings
            ? MixRingQp.QP_ID.get(socket.latest(createPair))
            : MixQpAttr.QP_ID.get(socket.latest(createPair), MixQp.QP_T_AT);
    switch (op) {
      case HELLO -> {
        MixHello.MAX_VER.put(request, Mix.VERSION);
        MixHello.CAPABILITIES.put(
            request,
            (usesRings ? Mix.CAN_USE_RINGS | Mix.CAN_REGISTER | Mix.CAN_FAIL_COPIES : 0)
                | Mix.CAN_PICK_PORT
                | Mix.CAN_CONNECT_ANY
                | Mix.CAN_STREAM);
      }
      case REGION_MAP -> {
        socket.passDescriptor();
        MixRegion.SIZE.put(request, Rig.REGION_BYTES);
      }
      case DOORBELL_OPEN -> MixDoorbell.REGION_ID.put(request, 1);
      case RING_CQ_CREATE, SRQ_CREATE -> placeRing(request, MixQueue.RING_AT);
      case COPY_RING_OPEN -> {
        placeRing(request, MixQueue.RING_AT);
        MixRing.SLOTS.put(request, MixQueue.RING_AT, COPY_SLOTS);
      }
      case STAGING_ADD ->
          MixHdr.REQ_ID.put(request, MixRegion.REGION_ID.get(socket.latest(MixOp.REGION_MAP)));
      case REGION_REGISTER -> MixRegion.SIZE.put(request, Rig.REGION_BYTES);
      case RING_QP_CREATE -> {
        MixRingQp.ZONE.put(request, zone);
        MixRingQp.CQ_ID.put(request, MixQueue.ID.get(socket.latest(MixOp.RING_CQ_CREATE)));
        MixRingQp.SRQ_ID.put(request, MixQueue.ID.get(socket.latest(MixOp.SRQ_CREATE)));
        placeRing(request, MixRingQp.SEND_RING_AT);
        placeRing(request, MixRingQp.RECV_RING_AT);
      }
      case QP_CREATE -> describeSocketPair(request);
      case SEND, RECV -> MixSr.QP_ID.put(request, endpoint);
      case GRANT_OPEN -> {
        MixGrant.ZONE.put(request, zone);
        MixGrant.REGION_ID.put(request, region);
        MixGrant.RIGHTS.put(request, Mix.RIGHT_READ | Mix.RIGHT_WRITE | Mix.RIGHT_ATOMIC);
        MixGrant.LENGTH.put(request, Rig.REGION_BYTES);
      }
      case LISTEN -> {
        MixListen.SID.put(request, port);
        MixListen.BACKLOG.put(request, 2);
      }
      case CONNECT, CONNECT_ANY -> {
        MixConnect.QP_ID.put(request, endpoint);
        MixConnect.TIMEOUT_MS.put(request, 20_000);
      }
      case CM_ACCEPT, CM_REJECT -> {
        MixCm.QP_ID.put(request, endpoint);
        MixCm.CM_ID.put(request, MixCm.CM_ID.get(socket.latest(MixOp.CM_REQ)));
      }
      case DISCONNECT -> {
        MixDisconnect.QP_ID.put(request, endpoint);
        MixDisconnect.TIMEOUT_MS.put(request, 1000);
      }
      case MR_FREE -> MixMr.MR_ID.put(request, region);
      case PZ_FREE -> MixPz.IB_PD.put(request, zone);
      case QP_FREE -> MixHdr.REQ_ID.put(request, endpoint);
      case GRANT_CLOSE -> MixHdr.REQ_ID.put(request, key);
      case LISTEN_FREE -> MixHdr.REQ_ID.put(request, port);
      case CQ_FREE, SRQ_FREE, QUERY_PORT -> MixHdr.REQ_ID.put(request, 1);
      default -> {}
    }
    return request;
  }

  ByteBuffer connect(InetSocketAddress daemon, int listener) {
    ByteBuffer request = request(MixOp.CONNECT);
    MixConnect.PORT.put(request, listener);
    if (daemon != null) {
      MixConnect.DAEMON_IP.put(request, 0, IpAddresses.encode(daemon.getAddress()));
      MixConnect.DAEMON_PORT.put(request, daemon.getPort());
    }
    return request;
  }

  void releaseCompletions() {
    move(() -> completions.release(completions.produced()));
  }

  /** Posts, or drains its completions. */
  void work(int peersKey, Input input) {
    if (!socket.isOpen()) {
      return;
    }
    if (!usesRings) {
      postOnSocket(peersKey, input);
      return;
    }
    switch (input.below(4)) {
      case 0 -> postReceive(input);
      case 1 -> move(() -> completions.release(input.mostly(completions.produced())));
      default -> post((int) input.mostly(input.below(Opcode.RECEIVE)), peersKey, input);
    }
  }

  void post(int opcode, int peersKey, Input input) {
    int at = fill(sends, opcode, input);
    sends.bytes().putLong(at + WorkSlot.REMOTE_ADDRESS, input.mostly(64));
    sends.bytes().putInt(at + WorkSlot.REMOTE_KEY, (int) input.mostly(peersKey));
    move(() -> sends.produce(input.mostly(sends.produced() + 1)));
  }

  void postReceive(Input input) {
    fill(receives, Opcode.RECEIVE, input);
    move(() -> receives.produce(input.mostly(receives.produced() + 1)));
  }

  /** Overwrites any word of a ring, its header too. */
  void scribble(Input input) {
    if (socket.isOpen()) {
      ByteBuffer ring = input.of(List.of(sends, receives, completions)).bytes();
      move(() -> ring.putLong(4 * input.below(ring.capacity() / 4 - 1), input.number()));
    }
  }

  private static void describeSocketPair(ByteBuffer request) {
    MixHdr.REQ_ID.put(request, 1);
    MixQpAttr.SCQ_ID.put(request, MixQp.QP_T_AT, 1);
    MixQpAttr.RCQ_ID.put(request, MixQp.QP_R_AT, 1);
    MixQpAttr.MAX_SEND_WR.put(request, MixQp.QP_T_AT, SLOTS);
    MixQpAttr.MAX_RECV_WR.put(request, MixQp.QP_R_AT, SLOTS);
  }

  private void postOnSocket(int peersKey, Input input) {
    ByteBuffer request = request(input.flag() ? MixOp.RECV : MixOp.SEND);
    MixWr.OPCODE.put(request, MixSr.WR_AT, input.mostly(input.below(Opcode.READ + 1)));
    MixWr.SEND_FLAGS.put(request, MixSr.WR_AT, input.below(4));
    MixWr.RKEY.put(request, MixSr.WR_AT, input.mostly(peersKey));
    MixWr.NUM_SGE.put(request, MixSr.WR_AT, input.mostly(input.below(Limits.MAX_SPANS + 1)));
    for (int i = 0; i < Limits.MAX_SPANS; i++) {
      int at = MixSr.SGE_AT + i * MixSge.LAYOUT.size();
      MixSge.LKEY.put(request, at, input.mostly(DATA));
      MixSge.LENGTH.put(request, at, input.mostly(300));
    }
    if (input.below(4) == 3) {
      int length = input.below(256) + input.below(4);
      MixHdr.FLAGS.put(request, Mix.REQUEST | MixSr.INLINE);
      MixSr.LEN.put(request, input.mostly(length));
      request = ByteBuffer.wrap(Arrays.copyOf(request.array(), request.capacity() + length));
    }
    socket.send(request);
  }

  private int fill(Ring ring, int opcode, Input input) {
    int at = ring.slotAt(ring.produced());
    int spans = input.of(List.of(1, 0, 1, 2, 4));
    spans = region == DATA ? (int) input.mostly(spans) : spans;
    WorkSlot.putHead(ring.bytes(), at, 0, opcode & 0xff, input.below(2), spans & 0xff, 0);
    if (spans == 1) {
      putSpan(ring.bytes(), at + WorkSlot.SPAN, input);
      return at;
    }
    int listAt = SPAN_LIST_AT + 64 * zone;
    ByteBuffer list = socket.regions.get(0).slice(listAt, 64).order(ByteOrder.LITTLE_ENDIAN);
    for (int i = 0; i < Math.min(spans, Limits.MAX_SPANS); i++) {
      putSpan(list, i * WorkSlot.SPAN_BYTES, input);
    }
    WorkSlot.putSpan(
        ring.bytes(),
        at + WorkSlot.SPAN,
        1,
        region == DATA ? input.mostly(listAt) : listAt,
        spans * WorkSlot.SPAN_BYTES);
    return at;
  }

  private void putSpan(ByteBuffer buffer, int at, Input input) {
    int length = input.of(List.of(8, 0, 300, 4096, 10_000));
    // An endpoint in a zone of its own never names another's region: that would be its own leak.
    int id = region == DATA ? (int) input.mostly(DATA) : region;
    WorkSlot.putSpan(buffer, at, id, input.mostly(0), (int) input.mostly(length));
  }

  void move(Runnable change) {
    change.run();
    socket.regions.get(0).window(0).putLong(0, -1);
    socket.ringDoorbell();
  }

  private void placeRing(ByteBuffer request, int at) {
    int index = ringsPlaced.getAndIncrement() % RINGS;
    MixRing.REGION_ID.put(request, at, 1);
    MixRing.SLOTS.put(request, at, SLOTS);
    MixRing.OFFSET.put(request, at, ringAt(index));
    MixRing.READY_BIT.put(request, at, index);
  }

  private void send(MixOp... ops) {
    for (MixOp op : ops) {
      socket.send(request(op));
    }
  }

  private Ring ring(int index, int slots, int slotBytes) {
    return new Ring(socket.regions.get(0), ringAt(index), slots, slotBytes);
  }

  private static long ringAt(int index) {
    return ReadyMap.BYTES + (long) RING_BYTES * index;
  }
}
