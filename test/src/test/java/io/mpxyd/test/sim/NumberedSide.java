package io.mpxyd.test.sim;

import static io.mpxyd.protocol.mix.PairAttribute.ACCESS_FLAGS;
import static io.mpxyd.protocol.mix.PairAttribute.AV;
import static io.mpxyd.protocol.mix.PairAttribute.DEST_QPN;
import static io.mpxyd.protocol.mix.PairAttribute.MAX_DEST_RD_ATOMIC;
import static io.mpxyd.protocol.mix.PairAttribute.MAX_QP_RD_ATOMIC;
import static io.mpxyd.protocol.mix.PairAttribute.MIN_RNR_TIMER;
import static io.mpxyd.protocol.mix.PairAttribute.PATH_MTU;
import static io.mpxyd.protocol.mix.PairAttribute.PKEY_INDEX;
import static io.mpxyd.protocol.mix.PairAttribute.PORT;
import static io.mpxyd.protocol.mix.PairAttribute.RETRY_CNT;
import static io.mpxyd.protocol.mix.PairAttribute.RNR_RETRY;
import static io.mpxyd.protocol.mix.PairAttribute.RQ_PSN;
import static io.mpxyd.protocol.mix.PairAttribute.SQ_PSN;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixAsync;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPair;
import io.mpxyd.protocol.mix.MixPairState;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRingQp;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.protocol.mix.PairAttribute;
import io.mpxyd.test.sim.core.Clock;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * One numbered pair, and the model of its work. In each life, from one RESET to the next, it posts
 * a few requests of every kind and as many receives. Each message says its life and its place.
 */
final class NumberedSide {
  /** What a run can come upon. */
  enum Seen {
    SUCCESS,
    RETRY_EXCEEDED,
    FLUSHED,
    REFUSED_STEP,
    RESET,
    PUT_IN_ERROR,
    HOST_LOST,
    SOLICITED,
    MANY_SPANS
  }

  private static final int REQUESTS = 12;
  private static final int BYTES = 17 * 16;
  private static final int[] OPCODES = {
    Opcode.SEND, Opcode.SEND, Opcode.SEND, Opcode.WRITE, Opcode.READ, Opcode.FETCH_AND_ADD
  };

  /** With a retry_cnt of 7 that is 34 s, which outlasts any pause and any dial. */
  private static final int TIMEOUT = 20;

  private record Sent(int opcode, int index, int place, int length) {}

  final NumberedProgram program;
  NumberedSide peer = this;

  /** Whether it has been reset, put in error or refused a step since the faults began. */
  boolean upset;

  private final World world;
  private final Map<Seen, Integer> seen;
  private final ClientRing[] completions = new ClientRing[2];
  private final ArrayDeque<Sent> sent = new ArrayDeque<>();
  private final int lists;
  private final int heads;
  private final int sources;
  private final int rooms;
  private final int window;
  private final int word;
  private final ClientRing sends;
  private final ClientRing receives;
  private int id;
  private int number;
  private int life;
  private int state;
  private boolean stepping;
  private boolean failed;
  private boolean receivesFailed;
  private boolean stood;
  private int posted;
  private int messages;
  private int receivesPosted;
  private int received;
  private int peersLife;
  private long lastSum;

  NumberedSide(NumberedProgram program, Map<Seen, Integer> seen) {
    this.program = program;
    this.seen = seen;
    world = program.world;
    lists = program.takeArena(2 * REQUESTS * BYTES);
    heads = program.takeArena(2 * REQUESTS * BYTES);
    sources = program.takeKeyed(REQUESTS * BYTES);
    rooms = program.takeKeyed(REQUESTS * BYTES);
    window = program.takeKeyed(2 * REQUESTS * BYTES);
    word = program.takeKeyed(2 * Long.BYTES);
    program.sides.add(this);
    ByteBuffer pair = Mix.message(MixOp.PAIR_CREATE);
    for (int i = 0; i < 2; i++) {
      ByteBuffer queue = Mix.message(MixOp.RING_CQ_CREATE);
      completions[i] =
          program.newRing(world.dice.of(1, 4, 64), CompletionSlot.BYTES, queue, MixQueue.RING_AT);
      program.call(queue);
    }
    MixRingQp.ZONE.put(pair, 1);
    MixRingQp.CQ_ID.put(pair, 2L * program.sides.size() - 1);
    MixPair.RECV_CQ_ID.put(pair, 2L * program.sides.size());
    sends =
        program.newRing(world.dice.of(2, 16), WorkSlot.SEND_BYTES, pair, MixRingQp.SEND_RING_AT);
    receives =
        program.newRing(world.dice.of(2, 16), WorkSlot.RECEIVE_BYTES, pair, MixRingQp.RECV_RING_AT);
    program.call(
        pair,
        created -> {
          id = MixRingQp.QP_ID.get(created);
          number = MixPair.NUMBER.get(created);
        });
  }

  boolean isFinished() {
    return !program.isAlive()
        || (!stepping && (state != MixPairState.RTS || (posted == REQUESTS && sent.isEmpty())));
  }

  boolean hasSucceeded() {
    return state == MixPairState.RTS && !failed && posted == REQUESTS && received == peer.messages;
  }

  /** Lest it connect, in a life that has not been used up, to its peer's next. */
  void end() {
    upset = false;
    program.call(reset());
  }

  /** Goes through RESET, and soon afterwards to RTS. */
  void begin() {
    stepping = true;
    program.call(
        reset(),
        response -> {
          Violation.unless(
              sends.ring().released() == sends.ring().produced()
                  && receives.ring().released() == receives.ring().produced(),
              this,
              "RESET has left slots in use");
          sent.clear();
          posted = messages = receivesPosted = received = peersLife = 0;
          failed = receivesFailed = stood = false;
          lastSum = -1;
          world.clock.after(
              world.dice.of(0, 1, 1000) * world.dice.upTo(100 * Clock.MICROSECOND), this::name);
        });
  }

  void step() {
    for (int i = 0; i < 2; i++) {
      Ring ring = completions[i].ring();
      completions[i].announceSleep();
      for (long next = ring.released(); next < ring.produced(); completions[i].release(++next)) {
        ByteBuffer entry =
            ring.bytes()
                .slice(ring.slotAt(next), CompletionSlot.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN);
        world.absorb(entry.getLong(CompletionSlot.LENGTH));
        if (entry.getInt(CompletionSlot.TOKEN) == life) {
          onEntry(i == 0, entry);
        }
      }
    }
    if (state != MixPairState.RTS || stepping) {
      return;
    }
    sends.announceSleep();
    receives.announceSleep();
    for (int left = world.dice.of(1, 5, REQUESTS); left > 0; left--) {
      if (receivesPosted < REQUESTS && receives.hasRoomAt(receives.ring().produced())) {
        postReceive();
        program.wake();
      }
      if (posted < REQUESTS && sends.hasRoomAt(sends.ring().produced())) {
        post();
        program.wake();
      }
    }
    if (world.chaos.strikes(Fault.ABORTED, this)) {
      upset(Seen.PUT_IN_ERROR);
      program.call(request(MixPairState.ERR, 0));
    } else if (world.chaos.strikes(Fault.ENDPOINT_FREED, this)) {
      upset(Seen.RESET);
      begin();
    }
  }

  void onEvent(int pair, int type) {
    if (pair == id) {
      Violation.unless(
          type == MixAsync.QP_FATAL && world.network.isTroubled(program.host, peer.program.host),
          this,
          "it has had a needless event");
      upset(Seen.HOST_LOST);
    }
  }

  @Override
  public String toString() {
    return "pair %d in life %d on %s".formatted(number, life, program.host);
  }

  private void upset(Seen how) {
    seen.merge(how, 1, Integer::sum);
    upset = true;
    world.chaos.allowTime();
  }

  private ByteBuffer reset() {
    state = MixPairState.RESET;
    ByteBuffer reset = request(MixPairState.RESET, 0);
    MixPairState.TOKEN.put(reset, ++life);
    return reset;
  }

  private void name() {
    ByteBuffer init = request(MixPairState.INIT, PKEY_INDEX | PORT | ACCESS_FLAGS);
    MixPairState.ACCESS.put(init, 15);
    program.call(init);
    ByteBuffer rtr =
        request(
            MixPairState.RTR,
            AV | PATH_MTU | DEST_QPN | RQ_PSN | MAX_DEST_RD_ATOMIC | MIN_RNR_TIMER);
    MixPairState.DEST_NUMBER.put(rtr, peer.number);
    MixPairState.DEST_GID.put(rtr, 0, peer.program.gid);
    program.call(
        rtr,
        response -> {
          if (MixHdr.STATUS.get(response) != MixStatus.SUCCESS) {
            Violation.unless(
                world.network.isDisturbed(program.host, peer.program.host),
                this,
                "it was refused RTR needlessly");
            upset(Seen.REFUSED_STEP);
            stepping = false;
            return;
          }
          ByteBuffer rts =
              request(
                  MixPairState.RTS,
                  PairAttribute.TIMEOUT | RETRY_CNT | RNR_RETRY | SQ_PSN | MAX_QP_RD_ATOMIC);
          MixPairState.TIMEOUT.put(rts, TIMEOUT);
          MixPairState.RETRY_CNT.put(rts, 7);
          MixPairState.RNR_RETRY.put(rts, 7);
          program.call(
              rts,
              done -> {
                state = MixPairState.RTS;
                stepping = false;
              });
        });
  }

  private ByteBuffer request(int next, int mask) {
    ByteBuffer request = Mix.message(MixOp.PAIR_MODIFY);
    MixPairState.QP_ID.put(request, id);
    MixPairState.MASK.put(request, PairAttribute.STATE | mask);
    MixPairState.STATE.put(request, next);
    return request;
  }

  /** A head that the daemon has mapped, and then the rest in keyed memory. */
  private void postReceive() {
    int index = receivesPosted++;
    ByteBuffer list = arena(lists + (REQUESTS + index) * BYTES);
    WorkSlot.putSpan(list, 0, NumberedProgram.ARENA, heads + (REQUESTS + index) * BYTES, 16);
    WorkSlot.putSpan(list, 16, NumberedProgram.KEY, rooms + index * BYTES + 16, BYTES - 16);
    int at = receives.ring().slotAt(receives.ring().produced());
    WorkSlot.putHead(receives.ring().bytes(), at, index, 0, 0, 2, 0);
    WorkSlot.putSpan(
        receives.ring().bytes(),
        at + WorkSlot.SPAN,
        NumberedProgram.ARENA,
        lists + (REQUESTS + index) * BYTES,
        32);
    receives.produce(receives.ring().produced() + 1);
  }

  private void post() {
    int opcode = OPCODES[world.dice.between(0, OPCODES.length - 1)];
    int index = posted++;
    int length = opcode == Opcode.FETCH_AND_ADD ? Long.BYTES : world.dice.of(16, 16, 32, BYTES);
    Sent request = new Sent(opcode, index, opcode == Opcode.SEND ? messages++ : index, length);
    int source = sources + index * BYTES;
    program.keyed.put(
        source, opcode == Opcode.READ ? new byte[length] : message(life, request.place, length));
    ByteBuffer slots = sends.ring().bytes();
    int at = sends.ring().slotAt(sends.ring().produced());
    int spans = length == BYTES ? Limits.MAX_NUMBERED_SPANS : 1;
    int flags = WorkSlot.SIGNALLED | (length == 32 ? WorkSlot.SOLICITED : 0);
    WorkSlot.putHead(slots, at, index, opcode, flags, spans, 0);
    if (spans > 1) {
      for (int i = 0; i < spans; i++) {
        WorkSlot.putSpan(
            arena(lists + index * BYTES), 16 * i, NumberedProgram.KEY, source + 16 * i, 16);
      }
      WorkSlot.putSpan(
          slots, at + WorkSlot.SPAN, NumberedProgram.ARENA, lists + index * BYTES, BYTES);
      seen.merge(Seen.MANY_SPANS, 1, Integer::sum);
    } else if (opcode == Opcode.SEND && world.dice.oneIn(2)) {
      arena(heads + index * BYTES).put(0, program.keyed, source, length);
      WorkSlot.putSpan(
          slots, at + WorkSlot.SPAN, NumberedProgram.ARENA, heads + index * BYTES, length);
    } else {
      WorkSlot.putSpan(slots, at + WorkSlot.SPAN, NumberedProgram.KEY, source, length);
    }
    if (opcode == Opcode.READ) {
      peer.program.keyed.put(targetOf(request), message(life, index, length));
    }
    slots.putLong(
        at + WorkSlot.REMOTE_ADDRESS,
        opcode == Opcode.FETCH_AND_ADD ? peer.word : targetOf(request));
    slots.putInt(at + WorkSlot.REMOTE_KEY, NumberedProgram.KEY).putLong(at + WorkSlot.OPERAND, 1);
    sent.add(request);
    sends.produce(sends.ring().produced() + 1);
  }

  /** READs have their own half, as a WRITE of the life before may still be on its way. */
  private int targetOf(Sent request) {
    return peer.window
        + (request.opcode == Opcode.READ ? REQUESTS + request.index : request.index) * BYTES;
  }

  private void onEntry(boolean ofSend, ByteBuffer entry) {
    int outcome = entry.getInt(CompletionSlot.KIND);
    int status = CompletionSlot.status(outcome);
    world.note(this, ofSend ? "ends a send with" : "ends a receive with", status);
    long expected = ofSend ? sent.element().index : received;
    Violation.unless(
        entry.getLong(CompletionSlot.ID) == expected, this, "a completion is out of turn");
    if (ofSend && status == WcStatus.SUCCESS) {
      onSuccess(sent.remove());
    } else if (ofSend) {
      sent.remove();
      onFailure(status);
    } else if (status == WcStatus.SUCCESS) {
      onMessage(
          entry.getInt(CompletionSlot.LENGTH),
          CompletionSlot.has(outcome, CompletionSlot.SOLICITED));
    } else {
      Violation.unless(
          status == WcStatus.FLUSHED && (failed || upset || !sent.isEmpty()),
          this,
          "a receive has failed, though its pair has not");
      receivesFailed = true;
    }
    received += ofSend ? 0 : 1;
  }

  private void onSuccess(Sent request) {
    Violation.unless(!failed, this, "a request has succeeded after a failure");
    seen.merge(Seen.SUCCESS, 1, Integer::sum);
    stood = true;
    int source = sources + request.index * BYTES;
    ByteBuffer expected = ByteBuffer.wrap(message(life, request.place, request.length));
    if (request.opcode == Opcode.FETCH_AND_ADD) {
      long sum = program.keyed.getLong(source);
      Violation.unless(lastSum < 0 || sum == lastSum + 1, this, "an atomic was lost or repeated");
      lastSum = sum;
    } else if (request.opcode != Opcode.SEND) {
      ByteBuffer target =
          request.opcode == Opcode.READ
              ? program.keyed.slice(source, request.length)
              : peer.program.keyed.slice(targetOf(request), request.length);
      Violation.unless(
          target.equals(expected), this, "a READ or a WRITE has succeeded without its bytes");
    }
  }

  private void onFailure(int status) {
    boolean first = !failed && !upset;
    Violation.unless(
        status == WcStatus.FLUSHED ? !first : status == WcStatus.RETRY_EXCEEDED && !failed,
        this,
        "a request has the status " + status);
    Host there = peer.program.host;
    boolean unlucky =
        world.network.isDisturbed(program.host, there) || world.coverage.of(Fault.CM_LOST) > 1;
    Violation.unless(
        failed
            || upset
            || peer.upset
            || peer.failed
            || world.network.isTroubled(program.host, there)
            || !peer.program.isAlive()
            || (unlucky && !stood),
        this,
        "it has failed needlessly");
    seen.merge(status == WcStatus.FLUSHED ? Seen.FLUSHED : Seen.RETRY_EXCEEDED, 1, Integer::sum);
    failed = true;
  }

  private void onMessage(int length, boolean solicited) {
    ByteBuffer bytes =
        ByteBuffer.allocate(length)
            .put(0, arena(heads + (REQUESTS + received) * BYTES), 0, 16)
            .put(16, program.keyed, rooms + received * BYTES + 16, length - 16);
    peersLife = peersLife == 0 ? bytes.getInt(0) : peersLife;
    Violation.unless(
        !receivesFailed && Arrays.equals(bytes.array(), message(peersLife, received, length)),
        this,
        "a message is wrong, lost, repeated or of another life");
    Violation.unless(solicited == (length == 32), this, "the solicited flag is wrong");
    seen.merge(Seen.SOLICITED, solicited ? 1 : 0, Integer::sum);
  }

  private ByteBuffer arena(int at) {
    return program.arena.slice(at, BYTES).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static byte[] message(int life, int place, int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom((long) life << 32 | place).nextBytes(bytes);
    return ByteBuffer.wrap(bytes).putInt(life).array();
  }
}
