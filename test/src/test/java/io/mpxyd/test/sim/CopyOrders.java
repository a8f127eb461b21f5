package io.mpxyd.test.sim;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.channel.Ring;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/** Checks each order of a copy ring, and then carries it out, fails it, or pretends. */
final class CopyOrders {
  private final Program program;
  private final World world;
  private final Set<Long> failed = new HashSet<>();

  private record Order(long position, int kind, int follows, SimRegion.Block own) {}

  CopyOrders(Program program) {
    this.program = program;
    world = program.world;
  }

  /** False if it asks for more staging. */
  boolean carryOut(Ring ring, long position) {
    ByteBuffer slot =
        ring.bytes().slice(ring.slotAt(position), CopySlot.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    int kind = slot.get(CopySlot.KIND);
    if (kind == CopySlot.MORE_STAGING) {
      return false;
    }
    int length = slot.getInt(CopySlot.LENGTH);
    SimRegion region = program.memory.withId(slot.getInt(CopySlot.REGION));
    if (!(program.memory.withId(slot.getInt(CopySlot.STAGING)) instanceof Staging staging)
        || length <= 0
        || slot.get(CopySlot.OUTCOME) != CopySlot.DONE) {
      throw new Violation(program, "it got a malformed order");
    }
    int reach = kind <= CopySlot.STORE ? length : Long.BYTES;
    SimRegion.Block own = region.blockAt(slot.getLong(CopySlot.REGION_OFFSET), reach);
    Order order = new Order(position, kind, slot.getChar(CopySlot.FOLLOWS), own);
    world.note(program, "is ordered", order);
    world.coverage.add(Sight.COPY_KEPT_ITS_TURN, region.kind == SimRegion.Kind.SHARED ? 1 : 0);

    ByteBuffer shared = staging.ordered(slot.getLong(CopySlot.STAGING_OFFSET), length);
    if (!attempt(order, shared)) {
      failed.add(position);
      slot.put(CopySlot.OUTCOME, (byte) world.dice.of(CopySlot.FAULTED, CopySlot.FREED));
      if (kind == CopySlot.FETCH) {
        byte[] spoiled = new byte[length];
        Arrays.fill(spoiled, Colour.SPOILED);
        shared.put(0, spoiled);
      }
    }
    return true;
  }

  private boolean attempt(Order order, ByteBuffer shared) {
    SimRegion region = order.own.region();
    if (order.kind == CopySlot.FETCH && pretendsToFetch(order.own, shared)) {
      return true;
    }
    if (order.follows != 0 && failed.contains(order.position - order.follows)) {
      world.coverage.count(Sight.COPY_SKIPPED);
      return false;
    }
    if (region.kind == SimRegion.Kind.FALLIBLE
        && (region.broken || world.chaos.strikes(Fault.COPY_FAILED, program))) {
      region.broken |= world.dice.oneIn(3);
      region.markFailed(order.own);
      // It may have got some or all of the way.
      int length = order.own.length();
      copy(order, shared, world.dice.of(0, length, world.dice.between(0, length)));
      return false;
    }
    copy(order, shared, order.own.length());
    return true;
  }

  /** Whether it lies or not, what the staging holds now is what a lie would send. */
  private boolean pretendsToFetch(SimRegion.Block own, ByteBuffer stale) {
    Side side =
        program.sides.stream()
            .filter(each -> each.offers(own))
            .findAny()
            .orElseThrow(() -> new Violation(own.region(), "a FETCH is for no request or grant"));
    Violation.unless(!own.hasPoison(), side, "a FETCH is for memory that it has been given back");
    Colour colour = side.conversation.colour;
    Violation.unless(
        colour.covers(stale, Colour.SPOILED), side, "a FETCH left undone would leak another zone");
    Posted request = side.sends.pendingWith(own);
    if (request == null
        || !colour.covers(stale, (byte) 0)
        || !world.chaos.strikes(Fault.FETCH_LEFT_UNDONE, side)) {
      return false;
    }
    // The peer is to get just those bytes, so the model takes them for what was posted.
    own.bytes().put(stale.duplicate());
    request.buffers.copyTo(request.payload);
    return true;
  }

  private void copy(Order order, ByteBuffer shared, int bytes) {
    ByteBuffer own = order.own.bytes();
    switch (order.kind) {
      case CopySlot.FETCH -> {
        world.coverage.count(Sight.STAGED_FETCH);
        shared.put(0, own, 0, bytes);
      }
      case CopySlot.STORE -> {
        world.coverage.count(Sight.STAGED_STORE);
        own.put(0, shared, 0, bytes);
      }
      case CopySlot.FETCH_AND_ADD, CopySlot.COMPARE_AND_SWAP -> {
        if (bytes == Long.BYTES) {
          world.coverage.count(Sight.STAGED_ATOMIC);
          applyAtomic(
              order.kind,
              own.order(ByteOrder.nativeOrder()),
              shared.order(ByteOrder.LITTLE_ENDIAN));
        }
      }
      default -> throw new Violation(program, "it got an order of an unknown kind");
    }
  }

  private static void applyAtomic(int kind, ByteBuffer own, ByteBuffer shared) {
    long old = own.getLong(0);
    long operand = shared.getLong(0);
    long swapped = old == operand ? shared.getLong(Long.BYTES) : old;
    own.putLong(0, kind == CopySlot.FETCH_AND_ADD ? old + operand : swapped);
    shared.putLong(0, old);
  }
}
