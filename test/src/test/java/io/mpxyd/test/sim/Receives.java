package io.mpxyd.test.sim;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A receive queue, an endpoint's own or shared, and the checks on what lands in it. */
final class Receives {
  final ClientRing ring;
  final boolean shared;

  /** While set, the program posts none. */
  boolean withheld;

  /** The least that any receive could hold. */
  int smallest = Integer.MAX_VALUE;

  private final Program program;
  private final World world;
  private final int sloth;
  private final Map<Long, Buffers> pending = new LinkedHashMap<>();
  private final List<Buffers> all = new ArrayList<>();
  private long posted;
  private long postedEarly;

  Receives(Program program, boolean shared) {
    this.program = program;
    this.world = program.world;
    this.shared = shared;
    ring = program.memory.newRing(world.dice.of(world.plan.receiveDepths), WorkSlot.RECEIVE_BYTES);
    sloth = world.dice.of(1, 1, 2, 8);
  }

  /** Perhaps posts some. Returns whether there is room for more. */
  boolean topUp() {
    if (withheld || !ring.hasRoomAt(posted)) {
      return false;
    }
    if (world.dice.oneIn(sloth)) {
      do {
        postOne();
      } while (ring.hasRoomAt(posted) && !world.dice.oneIn(4));
      ring.produce(posted);
    }
    return ring.hasRoomAt(posted);
  }

  /** The daemon cannot have ended the connection yet, so all posted so far are its to end. */
  void markEarly() {
    postedEarly = posted;
  }

  /** The message is the next one that the peer sent, if there is any. */
  void onEntry(Side side, Entry entry, @Nullable Posted message) {
    Buffers buffers = pending.remove(entry.id());
    Violation.unless(buffers != null, side, "a receive ended twice, or was never posted");
    Violation.unless(entry.position() == entry.id(), side, "a receive has the wrong position");
    if (entry.status() == WcStatus.SUCCESS) {
      Violation.unless(message != null, side, "it received what nobody sent");
      checkMessage(side, entry, buffers, message);
    } else {
      boolean justified =
          switch (entry.status()) {
            case WcStatus.FLUSHED -> true;
            case WcStatus.LOCAL_LENGTH -> message != null && message.length > buffers.length;
            case WcStatus.LOCAL_PROTECTION -> buffers.isInClosedRegion() || buffers.hasFailedCopy();
            default -> false;
          };
      buffers.requireColourOf(side);
      Violation.unless(justified, side, "a receive failed for no reason");
      Violation.unless(
          entry.has(CompletionSlot.DELIVERY_UNKNOWN) || buffers.isUntouched(),
          side,
          "a receive that took no message has changed");
    }
    buffers.release();
  }

  /** With its completion queue drained: each receive that the daemon has finished was reported. */
  void requireReported(long finished, Object owner) {
    Violation.unless(
        posted - pending.size() == finished, owner, "a receive ended without its completion");
    Violation.unless(finished >= postedEarly, owner, "a receive was left unflushed");
  }

  boolean hasFailedCopy() {
    return all.stream().anyMatch(Buffers::hasFailedCopy);
  }

  boolean anyHolds(Posted message) {
    return pending.values().stream().anyMatch(buffers -> buffers.holds(message.payload));
  }

  void release() {
    pending.values().forEach(Buffers::release);
    pending.clear();
    ring.block().poison();
  }

  private void postOne() {
    int length = world.plan.messageBytes + world.dice.of(0, 0, 5);
    if (world.chaos.strikes(Fault.SMALL_RECEIVE, program)) {
      length = world.plan.messageBytes - (int) world.dice.upTo(world.plan.messageBytes);
    }
    smallest = Math.min(smallest, length);
    Buffers buffers = new Buffers(world.dice, program.memory, length);
    ByteBuffer slots = ring.ring().bytes();
    int at = ring.ring().slotAt(posted);
    WorkSlot.putHead(slots, at, posted, Opcode.RECEIVE, WorkSlot.SIGNALLED, buffers.spanCount(), 0);
    buffers.describe(slots, at);
    pending.put(posted++, buffers);
    all.add(buffers);
  }

  private void checkMessage(Side side, Entry entry, Buffers buffers, Posted message) {
    boolean send = Opcode.isSend(message.opcode);
    boolean immediate = Opcode.hasImmediate(message.opcode);
    Violation.unless(
        entry.kind() == (send ? Opcode.RECEIVE : CompletionSlot.KIND_RECEIVE_WRITE)
            && entry.length() == message.length
            && entry.has(CompletionSlot.HAS_IMMEDIATE) == immediate
            && (int) entry.value() == (immediate ? message.immediate : 0),
        side,
        "a receive's completion does not describe the next message");
    Violation.unless(
        send ? buffers.holds(message.payload) : buffers.isUntouched(),
        side,
        "a receive holds the wrong bytes");
    world.coverage.add(Sight.SCATTERED, send && buffers.spanCount() > 1 ? 1 : 0);
    world.coverage.add(Sight.SHARED_RECEIVE, shared ? 1 : 0);
  }
}
