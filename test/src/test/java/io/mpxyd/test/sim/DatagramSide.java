package io.mpxyd.test.sim;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.protocol.link.Datagram;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixAddress;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPair;
import io.mpxyd.protocol.mix.MixPairState;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRingQp;
import io.mpxyd.protocol.mix.PairAttribute;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * One datagram pair, and the model of its work. In each round it sends a few datagrams to any of
 * the pairs. Each has its sender's count in its immediate, and bytes that follow from that.
 */
final class DatagramSide {
  /** What a run can come upon. */
  enum Seen {
    DELIVERED,
    LOST,
    FULL_SIZE,
    RESET
  }

  private static final int SLOTS = 4;
  private static final int ROOM = Datagram.GRH_BYTES + Datagram.MTU;
  private static final int AREA = 4160;
  private static final int QKEY = 7;

  final NumberedProgram program;

  /** Whether it posts no receives. */
  final boolean deaf;

  private final World world;
  private final List<DatagramSide> all;
  private final Map<Seen, Integer> seen;
  private final ClientRing completions;
  private final ClientRing sends;
  private final ClientRing receives;
  private final int sources;
  private final int rooms;

  /** The ids of the others' daemons, and the latest count that has come from each of them. */
  private final Map<DatagramSide, Integer> addresses = new HashMap<>();

  private final Map<DatagramSide, Integer> latest = new HashMap<>();

  private int id;
  private int number;
  private int life;
  private boolean ready;
  private int unsent;
  private int sent;
  private int finished;
  private int receivesPosted;
  private int received;

  /** Datagrams of this round that are for it, and have not come. */
  private int missing;

  DatagramSide(NumberedProgram program, List<DatagramSide> all, Map<Seen, Integer> seen) {
    this.program = program;
    this.all = all;
    this.seen = seen;
    world = program.world;
    deaf = world.dice.oneIn(5);
    sources = program.takeArena(SLOTS * AREA);
    rooms = program.takeKeyed(SLOTS * AREA);
    program.datagramSides.add(this);
    ByteBuffer queue = Mix.message(MixOp.RING_CQ_CREATE);
    completions =
        program.newRing(world.dice.of(1, 4, 64), CompletionSlot.BYTES, queue, MixQueue.RING_AT);
    program.call(queue);
    ByteBuffer pair = Mix.message(MixOp.DATAGRAM_PAIR_CREATE);
    MixRingQp.ZONE.put(pair, 1);
    MixRingQp.CQ_ID.put(pair, program.datagramSides.size());
    MixPair.RECV_CQ_ID.put(pair, program.datagramSides.size());
    sends = program.newRing(SLOTS, WorkSlot.SEND_BYTES, pair, MixRingQp.SEND_RING_AT);
    receives = program.newRing(SLOTS, WorkSlot.RECEIVE_BYTES, pair, MixRingQp.RECV_RING_AT);
    program.call(
        pair,
        created -> {
          id = MixRingQp.QP_ID.get(created);
          number = MixPair.NUMBER.get(created);
        });
  }

  boolean isFinished() {
    return !program.isAlive() || life == 0 || (ready && unsent == 0 && finished == sent);
  }

  /** Goes through RESET to RTS, and finds the others. */
  void begin() {
    ready = false;
    ByteBuffer reset = step(MixPairState.RESET, 0);
    MixPairState.TOKEN.put(reset, ++life);
    program.call(reset);
    for (DatagramSide other : all) {
      ByteBuffer find = Mix.message(MixOp.ADDRESS_FIND);
      MixAddress.GID.put(find, 0, other.program.gid);
      program.call(find, found -> addresses.put(other, MixHdr.REQ_ID.get(found)));
    }
    program.call(
        step(
            MixPairState.INIT, PairAttribute.PKEY_INDEX | PairAttribute.PORT | PairAttribute.QKEY));
    program.call(step(MixPairState.RTR, 0));
    program.call(
        step(MixPairState.RTS, PairAttribute.SQ_PSN),
        response -> {
          finished = sent;
          received = receivesPosted;
          ready = true;
        });
  }

  void startRound() {
    missing = 0;
    unsent = world.dice.of(1, 10, 40);
    program.wake();
  }

  /** Returns whether all that was sent to it has come. */
  boolean endRound() {
    seen.merge(Seen.LOST, deaf ? 0 : missing, Integer::sum);
    return missing == 0;
  }

  void step() {
    Ring ring = completions.ring();
    completions.announceSleep();
    for (long next = ring.released(); next < ring.produced(); completions.release(++next)) {
      ByteBuffer entry =
          ring.bytes()
              .slice(ring.slotAt(next), CompletionSlot.BYTES)
              .order(ByteOrder.LITTLE_ENDIAN);
      world.absorb(entry.getLong(CompletionSlot.LENGTH));
      if (entry.getInt(CompletionSlot.TOKEN) == life) {
        onEntry(entry);
      }
    }
    while (ready && !deaf && receivesPosted - received < SLOTS) {
      post(receives, receivesPosted, 0, NumberedProgram.KEY, roomOf(receivesPosted++), ROOM);
    }
    while (ready && unsent > 0 && sent - finished < SLOTS) {
      send(world.dice.of(all));
    }
    if (ready && world.chaos.strikes(Fault.ENDPOINT_FREED, this)) {
      seen.merge(Seen.RESET, 1, Integer::sum);
      begin();
    }
  }

  @Override
  public String toString() {
    return "datagram pair %d on %s".formatted(number, program.host);
  }

  private ByteBuffer step(int next, int mask) {
    ByteBuffer request = Mix.message(MixOp.PAIR_MODIFY);
    MixPairState.QP_ID.put(request, id);
    MixPairState.MASK.put(request, PairAttribute.STATE | mask);
    MixPairState.STATE.put(request, next);
    MixPairState.ACCESS.put(request, QKEY);
    return request;
  }

  private void send(DatagramSide target) {
    unsent--;
    target.missing++;
    byte[] payload = payload(number, target.number, sent);
    int source = sources + sent % SLOTS * AREA;
    program.arena.slice(source, payload.length).put(payload);
    int at = sends.ring().slotAt(sends.ring().produced());
    sends
        .ring()
        .bytes()
        .putLong(at + WorkSlot.REMOTE_ADDRESS, (long) target.number << 32 | addresses.get(target))
        .putInt(at + WorkSlot.REMOTE_KEY, QKEY);
    post(sends, sent++, Opcode.SEND_WITH_IMM, NumberedProgram.ARENA, source, payload.length);
  }

  private static void post(
      ClientRing to, int count, int opcode, int region, int offset, int bytes) {
    Ring ring = to.ring();
    int at = ring.slotAt(ring.produced());
    WorkSlot.putHead(ring.bytes(), at, count, opcode, WorkSlot.SIGNALLED, 1, count);
    WorkSlot.putSpan(ring.bytes(), at + WorkSlot.SPAN, region, offset, bytes);
    to.produce(ring.produced() + 1);
  }

  private void onEntry(ByteBuffer entry) {
    int outcome = entry.getInt(CompletionSlot.KIND);
    boolean ofSend = CompletionSlot.kind(outcome) != Opcode.RECEIVE;
    Violation.unless(CompletionSlot.status(outcome) == 0, this, "a request has failed");
    Violation.unless(
        entry.getLong(CompletionSlot.ID) == (ofSend ? finished : received),
        this,
        "a completion is out of turn");
    if (ofSend) {
      finished++;
      return;
    }
    int count = entry.getInt(CompletionSlot.VALUE);
    int source = entry.getInt(CompletionSlot.VALUE + Integer.BYTES);
    int length = entry.getChar(CompletionSlot.LENGTH) - Datagram.GRH_BYTES;
    int room = roomOf(received++);
    DatagramSide sender =
        all.stream()
            .filter(each -> each.number == source)
            .filter(
                each -> program.keyed.slice(room + 8, 16).equals(ByteBuffer.wrap(each.program.gid)))
            .findAny()
            .orElseThrow();
    world.note(this, "has a datagram of " + sender, count);
    Violation.unless(
        count > latest.getOrDefault(sender, -1), this, "a datagram is repeated or overtaken");
    Violation.unless(
        program
            .keyed
            .slice(room + Datagram.GRH_BYTES, length)
            .equals(ByteBuffer.wrap(payload(source, number, count))),
        this,
        "a datagram is wrong, or another's");
    latest.put(sender, count);
    missing--;
    seen.merge(length == Datagram.MTU ? Seen.FULL_SIZE : Seen.DELIVERED, 1, Integer::sum);
  }

  private int roomOf(int receive) {
    return rooms + receive % SLOTS * AREA;
  }

  private static byte[] payload(long source, long target, int count) {
    SplittableRandom random = new SplittableRandom(source << 40 ^ target << 16 ^ count);
    byte[] bytes = new byte[List.of(0, 1, 64, 700, Datagram.MTU).get(random.nextInt(5))];
    random.nextBytes(bytes);
    return bytes;
  }
}
