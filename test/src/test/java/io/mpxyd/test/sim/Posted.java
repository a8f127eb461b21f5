package io.mpxyd.test.sim;

import io.mpxyd.channel.WorkSlot;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.test.sim.core.Dice;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** An outbound request, made up at random, and what the model knows of it. */
final class Posted {
  /** What its sender has been told. */
  enum Fate {
    PENDING,
    DONE,
    NOT_DELIVERED,
    UNKNOWN
  }

  final int position;
  final int opcode;
  final boolean signalled;
  final int length;
  final int immediate;
  final byte[] payload;
  final Buffers buffers;
  long operand;
  long swap;
  @Nullable Window window;
  int offset;
  Fate fate = Fate.PENDING;

  /** The status with which it must fail if it gets its turn; success if it is sound. */
  int doom = WcStatus.SUCCESS;

  private final Side side;
  private int keyError;

  Posted(Side side, int position) {
    World world = side.world;
    Dice dice = world.dice;
    Side peer = side.peer();
    this.side = side;
    this.position = position;
    opcode =
        peer == null || !peer.isOpen()
            ? dice.of(Opcode.SEND, Opcode.SEND_WITH_IMM)
            : dice.of(world.plan.opcodes);
    signalled = world.plan.inRuns ? dice.oneIn(8) : !dice.oneIn(3);
    int most = world.plan.messageBytes;
    length =
        Opcode.isAtomic(opcode)
            ? 0
            : world.plan.inRuns && !dice.oneIn(10)
                ? most
                : dice.of(
                    0,
                    most,
                    most,
                    (int) dice.upTo(most),
                    dice.between(1, most),
                    dice.between(1, most));
    immediate = (int) dice.word();
    buffers = new Buffers(dice, side.program.memory, length);
    payload =
        Opcode.carriesData(opcode) ? side.conversation.colour.bytes(dice, length) : new byte[0];
    if (Opcode.carriesData(opcode)) {
      buffers.fill(payload);
    }
    if (peer != null && !Opcode.isSend(opcode)) {
      aim(world, peer);
    }
    if (buffers.spanCount() == 1
        && !Opcode.isAtomic(opcode)
        && world.chaos.strikes(Fault.BAD_SPAN, side)) {
      doom = WcStatus.LOCAL_PROTECTION;
    }
  }

  long id() {
    return 0x1_0000_0003L * position;
  }

  /** How many of the peer's bytes it names. */
  int reach() {
    return Opcode.isAtomic(opcode) ? Long.BYTES : length;
  }

  boolean changesWindow() {
    return window != null && opcode != Opcode.READ && doom == WcStatus.SUCCESS && reach() > 0;
  }

  boolean overwrites(Posted other) {
    return changesWindow()
        && window == other.window
        && offset < other.offset + other.reach()
        && other.offset < offset + reach();
  }

  void describe(ByteBuffer slots, int at) {
    int spans = Opcode.isAtomic(opcode) ? 0 : buffers.spanCount();
    WorkSlot.putHead(slots, at, id(), opcode, signalled ? WorkSlot.SIGNALLED : 0, spans, immediate);
    buffers.describe(slots, at);
    if (doom == WcStatus.LOCAL_PROTECTION) {
      slots.putLong(
          at + WorkSlot.SPAN + WorkSlot.SPAN_OFFSET, side.world.plan.regionBytes - length + 1);
    }
    if (window != null) {
      slots.putLong(at + WorkSlot.REMOTE_ADDRESS, window.address + offset);
      slots.putInt(at + WorkSlot.REMOTE_KEY, window.key ^ keyError);
      slots.putLong(at + WorkSlot.OPERAND, operand).putLong(at + WorkSlot.SWAP, swap);
    }
  }

  @Override
  public String toString() {
    return "request %d of %s (opcode %d, %d bytes at %d, signalled %b, doom %d, %s)"
        .formatted(position, side, opcode, length, offset, signalled, doom, fate);
  }

  private void aim(World world, Side peer) {
    Dice dice = world.dice;
    Chaos chaos = world.chaos;
    Window target = peer.windows.get(0);
    boolean atomic = Opcode.isAtomic(opcode);
    int needed =
        atomic ? Mix.RIGHT_ATOMIC : opcode == Opcode.READ ? Mix.RIGHT_READ : Mix.RIGHT_WRITE;
    Window limited = peer.windows.get(1);
    if ((limited.rights & needed) != 0 ? dice.oneIn(4) : chaos.strikes(Fault.BAD_RIGHTS, side)) {
      target = limited;
    } else if (chaos.strikes(Fault.BAD_ZONE, side)) {
      target = peer.windows.get(2);
    }
    int slack = target.block.length() - reach();
    offset = dice.of(0, slack, dice.between(0, slack)) & (atomic ? -Long.BYTES : -1);
    if (atomic) {
      Colour colour = side.conversation.colour;
      swap = colour.word(dice);
      operand = dice.oneIn(3) ? colour.word(dice) : target.expectedWord(offset);
      operand = opcode == Opcode.FETCH_AND_ADD ? colour.addend(operand) : operand;
    }
    if (chaos.strikes(Fault.BAD_KEY, side)) {
      keyError = 1 << dice.between(0, 31);
    } else if (chaos.strikes(Fault.BAD_RANGE, side)) {
      offset = dice.of(-1, slack + 1, slack + 1, slack + 8, Integer.MIN_VALUE);
    } else if (atomic && offset > 0 && chaos.strikes(Fault.MISALIGNED, side)) {
      offset -= dice.between(1, 7);
    }
    window = target;
    boolean granted =
        keyError == 0
            && !target.inOtherZone
            && (target.rights & needed) != 0
            && offset >= 0
            && offset <= slack;
    if (!granted && reach() > 0) {
      doom = WcStatus.REMOTE_ACCESS;
    } else if (atomic && offset % Long.BYTES != 0) {
      doom = WcStatus.REMOTE_INVALID_REQUEST;
    }
  }
}
