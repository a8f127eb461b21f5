package io.mpxyd.test.fuzz;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.CopySlot;
import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.daemon.engine.Engine;
import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.PortNumbers;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.McmFeed;
import io.mpxyd.protocol.mcm.McmNumbers;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixAddress;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixDisconnect;
import io.mpxyd.protocol.mix.MixDoorbell;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixKeyed;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixMr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPair;
import io.mpxyd.protocol.mix.MixPairState;
import io.mpxyd.protocol.mix.MixPz;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.protocol.mix.MixRing;
import io.mpxyd.protocol.mix.MixRingQp;
import io.mpxyd.protocol.mix.MixSrq;
import io.mpxyd.protocol.mix.PairAttribute;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * A client of a numbered pair or a datagram pair: any step, post and copy, in any order, with
 * values that may be wrong.
 */
final class NumberedFuzz {
  private static final int KEY = MixKeyed.FIRST_KEY;
  private static final int SLOTS = 8;
  private static final int LIST_AT = ReadyMap.BYTES + (15 << 10);

  /** By state, from RESET to ERR. */
  private static final int[] MASKS = {0, 0x38, 0x129180, 0x12e00, 4, 0, 0};

  private static final int[] DATAGRAM_MASKS = {0, 0x70, 0, 0x10000, 4, 0, 0};

  private final Input input;
  private final boolean datagrams;
  private final Engine engine;
  private final StubSocket socket;
  private final int port;
  private final List<Ring> rings = new ArrayList<>();
  private final Ring orders;
  private final Ring sends;
  private final Ring receives;
  private final Ring keys;
  private final MixOp createOp;
  private final ByteBuffer create;
  private NumberedFuzz peer = this;

  private NumberedFuzz(Rig rig, Engine engine, int port, Input input, boolean datagrams) {
    this.datagrams = datagrams;
    createOp = datagrams ? MixOp.DATAGRAM_PAIR_CREATE : MixOp.PAIR_CREATE;
    create = Mix.message(createOp);
    this.input = input;
    this.engine = engine;
    this.port = port;
    socket = new StubSocket(rig);
    engine.clients().admit(socket);
    ByteBuffer hello = Mix.message(MixOp.HELLO);
    MixHello.MAX_VER.put(hello, Mix.VERSION);
    MixHello.CAPABILITIES.put(hello, ~Mix.CAN_WATCH);
    List.of(hello, Mix.message(MixOp.IA_OPEN), Mix.message(MixOp.PZ_CREATE)).forEach(socket::send);
    for (int size : List.of(Rig.REGION_BYTES, Rig.STAGING_BYTES)) {
      socket.passDescriptor();
      socket.send(with(Mix.message(MixOp.REGION_MAP), MixRegion.SIZE, size));
    }
    socket.send(with(Mix.message(MixOp.DOORBELL_OPEN), MixDoorbell.REGION_ID, 1));
    orders = queue(MixOp.COPY_RING_OPEN, 64);
    socket.send(Mix.message(MixOp.STAGING_ADD, 2));
    queue(MixOp.RING_CQ_CREATE, SLOTS);
    queue(MixOp.RING_CQ_CREATE, 1);
    boolean shared = input.flag();
    sends = place(create, MixRingQp.SEND_RING_AT, SLOTS, WorkSlot.SEND_BYTES);
    receives =
        shared
            ? queue(MixOp.SRQ_CREATE, SLOTS)
            : place(create, MixRingQp.RECV_RING_AT, SLOTS, WorkSlot.RECEIVE_BYTES);
    ByteBuffer open = Mix.message(MixOp.KEY_RING_OPEN);
    keys = place(open, MixQueue.RING_AT, 2, MixKeyed.LAYOUT.size());
    socket.send(open);
    MixRingQp.ZONE.put(create, 1);
    MixRingQp.CQ_ID.put(create, 1);
    MixRingQp.SRQ_ID.put(create, shared ? 1 : 0);
    MixPair.RECV_CQ_ID.put(create, 1 + input.below(2));
    for (MixOp op : List.of(MixOp.KEY_REGISTER, createOp, MixOp.SRQ_MODIFY, MixOp.QUERY_ADDRESS)) {
      socket.send(request(op));
    }
    Rig.require(number() != 0, "the rig cannot make a numbered pair");
  }

  static void run(Input input) {
    try (Rig rig = new Rig()) {
      rig.bothDial = true;
      int kinds = input.of(List.of(0, 0, 0, 0, 3, 3, 3, 1));
      NumberedFuzz one = new NumberedFuzz(rig, rig.near, 101, input, (kinds & 1) != 0);
      NumberedFuzz other =
          new NumberedFuzz(rig, input.flag() ? rig.far : rig.near, 102, input, (kinds & 2) != 0);
      if (input.below(8) != 7) {
        one.peer = other;
        other.peer = one;
      }
      one.start();
      other.start();
      while (input.hasMore()) {
        NumberedFuzz program = input.flag() ? one : other;
        if (input.below(32) == 31) {
          rig.pass(100L * input.below(256));
        } else if (program.socket.isOpen()) {
          program.act();
        }
        if (input.flag()) {
          rig.turn();
        }
      }
    }
  }

  private void act() {
    switch (input.below(32)) {
      case 0 -> start();
      case 1 -> sendSpoiled(step(input.below(MASKS.length)));
      case 2 ->
          sendSpoiled(
              request(
                  input.of(
                      List.of(
                          MixOp.KEY_REGISTER,
                          MixOp.MR_FREE,
                          createOp,
                          MixOp.ADDRESS_FIND,
                          MixOp.QP_FREE,
                          MixOp.SRQ_MODIFY,
                          MixOp.PZ_FREE,
                          MixOp.DISCONNECT))));
      case 3, 4 ->
          sendSpoiled(
              request(
                  input.of(
                      List.of(
                          MixOp.PORT_BIND,
                          MixOp.LISTEN,
                          MixOp.LISTEN_FREE,
                          MixOp.CM_ANNEX,
                          MixOp.CONNECT,
                          MixOp.CM_ACCEPT,
                          MixOp.CM_REJECT))));
      case 5 -> poseAsPeer();
      case 6 -> postKey();
      case 7, 8, 9, 10, 11, 12, 13 -> copy();
      case 14, 15, 16, 17 -> rings.subList(1, 3).forEach(ring -> ring.release(ring.produced()));
      case 18, 19, 20, 21, 22, 23 -> post(receives);
      default -> post(sends);
    }
    if (socket.isOpen()) {
      socket.regions.get(0).window(0).putLong(0, -1);
      socket.ringDoorbell();
    }
  }

  private void start() {
    for (int state = MixPairState.RESET; state <= MixPairState.RTS; state++) {
      socket.send(step(state));
    }
    if (datagrams) {
      socket.send(request(MixOp.ADDRESS_FIND));
    }
  }

  private ByteBuffer step(int state) {
    ByteBuffer request = with(Mix.message(MixOp.PAIR_MODIFY), MixPairState.QP_ID, id());
    MixPairState.STATE.put(request, state);
    MixPairState.MASK.put(
        request, PairAttribute.STATE | (datagrams ? DATAGRAM_MASKS : MASKS)[state]);
    MixPairState.ACCESS.put(request, input.mostly(15));
    MixPairState.DEST_NUMBER.put(request, peer.number());
    MixPairState.TIMEOUT.put(request, input.below(20));
    MixPairState.RNR_RETRY.put(request, 7 - input.below(8));
    switch (input.below(8)) {
      case 7 -> {}
      case 6 -> MixPairState.DEST_LID.put(request, input.mostly(1));
      default ->
          MixPairState.DEST_GID.put(
              request, 0, MixAddress.GID.get(peer.socket.latest(MixOp.QUERY_ADDRESS), 0));
    }
    return request;
  }

  private ByteBuffer request(MixOp op) {
    ByteBuffer request = Mix.message(op);
    return switch (op) {
      case KEY_REGISTER -> {
        MixHdr.REQ_ID.put(request, input.below(2));
        MixKeyed.ZONE.put(request, 1);
        MixKeyed.LENGTH.put(request, 1 << 20);
        MixKeyed.ACCESS.put(request, 15);
        yield with(request, MixKeyed.KEY, KEY);
      }
      case PAIR_CREATE, DATAGRAM_PAIR_CREATE -> ByteBuffer.wrap(create.array().clone());
      case ADDRESS_FIND -> {
        MixAddress.GID.put(
            request, 0, MixAddress.GID.get(peer.socket.latest(MixOp.QUERY_ADDRESS), 0));
        yield request;
      }
      case SRQ_MODIFY ->
          with(with(with(request, MixSrq.SRQ_ID, 1), MixSrq.ZONE, 1), MixSrq.LIMIT, 2);
      case MR_FREE -> with(request, MixMr.MR_ID, KEY);
      case PZ_FREE -> with(request, MixPz.IB_PD, 1);
      case QP_FREE -> Mix.message(op, id());
      case DISCONNECT ->
          with(with(request, MixDisconnect.QP_ID, id()), MixDisconnect.TIMEOUT_MS, 1000);
      case LISTEN_FREE -> Mix.message(op, space() + port);
      case PORT_BIND, LISTEN -> with(Mix.message(op, space()), MixListen.SID, port);
      case CONNECT ->
          with(
              with(
                  with(Mix.message(op, space()), MixConnect.QP_ID, id()),
                  MixConnect.PORT,
                  peer.port),
              MixConnect.TIMEOUT_MS,
              5000);
      case CM_ACCEPT, CM_REJECT ->
          with(
              with(request, MixCm.QP_ID, id()),
              MixCm.CM_ID,
              MixCm.CM_ID.get(socket.latest(MixOp.CM_REQ)));
      default -> request;
    };
  }

  /** Mostly a new key; the one that the spans name is free only after MR_FREE. */
  private void postKey() {
    ByteBuffer slot = request(MixOp.KEY_REGISTER);
    MixKeyed.KEY.put(slot, KEY + (input.below(8) == 7 ? 0 : 1 + (keys.produced() & 0xffff)));
    if (input.below(8) == 7) {
      input.spoil(slot, 0, MixKeyed.LAYOUT);
    }
    if (keys.produced() < keys.released()) {
      keys.bytes().put(keys.slotAt(keys.produced()), slot.array());
      keys.produce(rarelyWrong(keys.produced() + 1));
    }
  }

  private int space() {
    return input.below(4) == 3 ? PortNumbers.DATAGRAM : 0;
  }

  private void poseAsPeer() {
    ByteBuffer numbers =
        with(
            with(
                (datagrams ? McmFeed.LAYOUT : McmNumbers.LAYOUT).allocate(),
                McmNumbers.SOURCE,
                peer.number()),
            McmNumbers.TARGET,
            datagrams ? McmFeed.TARGET : number());
    input.spoil(numbers, 0, McmNumbers.LAYOUT);
    CmMessage request =
        new CmMessage(
            CmOp.REQ,
            input.number(),
            new CmMessage.End(1, 1000 + input.below(4)),
            new CmMessage.End(input.below(4) == 3 ? space() + port : 0, 0),
            (int) input.mostly(1000),
            new CmMessage.Rings(7, 7),
            numbers.slice(0, numbers.capacity() - input.below(2)));
    engine.connections().onMessage(engine.fabrics().local(), request);
  }

  /** Releases the orders undone, and may say that one has failed. */
  private void copy() {
    if (input.below(32) == 31) {
      orders
          .bytes()
          .put(orders.slotAt(orders.released()) + CopySlot.OUTCOME, (byte) CopySlot.FAULTED);
    }
    orders.release(orders.produced());
  }

  private void post(Ring ring) {
    if (ring.produced() - ring.released() >= SLOTS) {
      return;
    }
    int at = ring.slotAt(ring.produced());
    int opcode =
        datagrams
            ? (int) rarelyWrong(Opcode.SEND + input.below(2)) & 0xff
            : input.below(Opcode.RECEIVE);
    int spans = (int) rarelyWrong(input.of(List.of(1, 1, 1, 1, 0, 2, 5, 17))) & 0xff;
    WorkSlot.putHead(
        ring.bytes(),
        at,
        0,
        opcode,
        input.below(4),
        Opcode.isAtomic(opcode) && input.flag() ? 1 : spans,
        0);
    ByteBuffer list = socket.regions.get(0).slice(LIST_AT, 1024).order(ByteOrder.LITTLE_ENDIAN);
    for (int i = 0; i < Math.min(spans, Limits.MAX_NUMBERED_SPANS); i++) {
      int length =
          ring == receives
              ? 8000
              : Opcode.isAtomic(opcode) ? 8 : input.of(List.of(8, 0, 300, datagrams ? 4000 : 5000));
      boolean mapped = input.below(4) == 3 || (datagrams && ring == sends);
      WorkSlot.putSpan(
          spans == 1 ? ring.bytes() : list,
          spans == 1 ? at + WorkSlot.SPAN : i * WorkSlot.SPAN_BYTES,
          (int) rarelyWrong(mapped ? 1 : KEY),
          rarelyWrong(1024),
          (int) rarelyWrong(length));
    }
    if (spans != 1) {
      WorkSlot.putSpan(
          ring.bytes(), at + WorkSlot.SPAN, 1, rarelyWrong(LIST_AT), spans * WorkSlot.SPAN_BYTES);
    }
    if (ring == sends) {
      ring.bytes()
          .putLong(
              at + WorkSlot.REMOTE_ADDRESS,
              rarelyWrong(datagrams ? (long) peer.number() << 32 | 1 : 64))
          .putInt(at + WorkSlot.REMOTE_KEY, (int) rarelyWrong(datagrams ? -1 : KEY));
    }
    ring.produce(rarelyWrong(ring.produced() + 1));
  }

  /** Any fault fails the pair, so most posts must have none. */
  private long rarelyWrong(long right) {
    return input.below(16) == 15 ? input.mostly(right) : right;
  }

  private void sendSpoiled(ByteBuffer request) {
    input.spoil(request, 0, MixOp.of(MixHdr.OP.get(request)).orElseThrow().layout);
    socket.send(request);
  }

  private int id() {
    return MixRingQp.QP_ID.get(socket.latest(createOp));
  }

  private int number() {
    return MixPair.NUMBER.get(socket.latest(createOp));
  }

  private Ring queue(MixOp op, int slots) {
    ByteBuffer request = Mix.message(op);
    Ring ring = place(request, MixQueue.RING_AT, slots, CompletionSlot.BYTES);
    socket.send(request);
    return ring;
  }

  private Ring place(ByteBuffer request, int at, int slots, int slotBytes) {
    long offset = ReadyMap.BYTES + 2560L * rings.size();
    MixRing.REGION_ID.put(request, at, 1);
    MixRing.SLOTS.put(request, at, slots);
    MixRing.OFFSET.put(request, at, offset);
    MixRing.READY_BIT.put(request, at, rings.size());
    rings.add(new Ring(socket.regions.get(0), offset, slots, slotBytes));
    return rings.get(rings.size() - 1);
  }

  private static ByteBuffer with(ByteBuffer message, Field.Unsigned field, long value) {
    field.put(message, value);
    return message;
  }
}
