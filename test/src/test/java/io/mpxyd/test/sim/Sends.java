package io.mpxyd.test.sim;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.test.sim.core.Violation;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One side's outbound requests: posts them, and holds each ending to the model. */
final class Sends {
  final ClientRing ring;

  /** Those that each take one of the peer's receives, in order. */
  final List<Posted> messages = new ArrayList<>();

  /** Whether one has ended with an error of its own, not a flush. */
  boolean sawError;

  private final Side side;
  private final World world;
  private final int planned;
  private final List<Posted> all = new ArrayList<>();
  private int ended;
  private int postedEarly;
  private boolean broken;

  Sends(Side side) {
    this.side = side;
    world = side.world;
    ring = side.program.memory.newRing(world.dice.of(world.plan.sendDepths), WorkSlot.SEND_BYTES);
    planned = world.dice.between(world.plan.leastRequests, world.plan.mostRequests);
  }

  boolean hasPending() {
    return ended < all.size();
  }

  boolean isFinished() {
    return ended == planned;
  }

  /** Whether the program must learn of progress from the ring, as no completion may tell it. */
  boolean needsRing() {
    return hasPending() && !all.get(ended).signalled;
  }

  long count(Posted.Fate fate) {
    return all.stream().filter(request -> request.fate == fate).count();
  }

  boolean anyIsDoomed(int status) {
    return all.stream().anyMatch(request -> request.doom == status);
  }

  boolean hasFailedCopy() {
    return all.stream().anyMatch(request -> request.buffers.hasFailedCopy());
  }

  /** The request that is to send those bytes, if any is. */
  @Nullable Posted pendingWith(SimRegion.Block range) {
    return all.subList(ended, all.size()).stream()
        .filter(request -> Opcode.carriesData(request.opcode) && request.buffers.contain(range))
        .findAny()
        .orElse(null);
  }

  /** Posts a batch. Returns whether more could be posted at once. */
  boolean post() {
    if (!canPost()) {
      return false;
    }
    do {
      Posted request = new Posted(side, all.size());
      request.describe(ring.ring().bytes(), ring.ring().slotAt(all.size()));
      world.note(side.program, "posts", request);
      all.add(request);
      if (Opcode.takesReceive(request.opcode)) {
        messages.add(request);
      }
    } while (canPost() && !world.dice.oneIn(3));
    ring.produce(all.size());
    return canPost();
  }

  /** The daemon cannot have ended the connection yet, so all posted so far are its to end. */
  void markEarly() {
    postedEarly = all.size();
  }

  /** With the completion queue drained, what the daemon has released has succeeded in silence. */
  void reap() {
    long released = ring.ring().released();
    if (released > ended && side.program.catchUp()) {
      succeedSilentlyBefore(released);
    }
  }

  void onEntry(Entry entry) {
    Violation.unless(entry.position() >= ended, side, "a request ended twice, or out of order");
    succeedSilentlyBefore(entry.position());
    Violation.unless(hasPending(), side, "a request ended that was never posted");
    Posted request = all.get(ended);
    Violation.unless(
        entry.id() == request.id() && entry.kind() == request.opcode,
        request,
        "its completion has the wrong id or opcode");
    if (entry.status() == WcStatus.SUCCESS) {
      Violation.unless(request.signalled, request, "it was to succeed in silence");
      Violation.unless(entry.length() == request.reach(), request, "it reports the wrong length");
      Violation.unless(
          !Opcode.isAtomic(request.opcode)
              || request.doom != WcStatus.SUCCESS
              || entry.value() == request.window.expectedWord(request.offset),
          request,
          "it reports the wrong old value");
      succeed(request);
    } else {
      fail(request, entry.status(), entry.has(CompletionSlot.DELIVERY_UNKNOWN));
    }
  }

  /** The daemon has ended that many. The rest came too late for it. */
  void onLastEntry(long endedByDaemon) {
    Violation.unless(endedByDaemon >= ended, side, "its last entry counts too few requests");
    Violation.unless(endedByDaemon >= postedEarly, side, "a request was left unflushed");
    succeedSilentlyBefore(endedByDaemon);
    while (hasPending()) {
      world.coverage.count(Sight.FLUSHED_BY_CLIENT);
      fail(all.get(ended), WcStatus.FLUSHED, false);
    }
  }

  /** Once the connection has ended, the daemon has no more use for what was to be sent. */
  void takeBackPayloads() {
    all.subList(ended, all.size()).stream()
        .filter(request -> Opcode.carriesData(request.opcode))
        .forEach(request -> request.buffers.release());
  }

  /** The program will never learn what became of the rest. */
  void abandon() {
    reap();
    while (hasPending()) {
      end(all.get(ended), Posted.Fate.UNKNOWN);
    }
    ring.block().poison();
  }

  /** A write that either side has seen succeed is in memory, unless a later one may cover it. */
  void requireLanded(Posted write) {
    Violation.unless(write.doom == WcStatus.SUCCESS, write, "it should have been refused");
    if (write.changesWindow()
        && all.subList(write.position + 1, all.size()).stream()
            .noneMatch(later -> later.overwrites(write))) {
      Violation.unless(
          write.window.holds(write.offset, write.payload), write, "its target lacks its bytes");
    }
  }

  private boolean canPost() {
    return all.size() < planned && ring.hasRoomAt(all.size());
  }

  private void succeedSilentlyBefore(long position) {
    Violation.unless(position <= all.size(), side, "more requests ended than were posted");
    while (ended < position) {
      Posted request = all.get(ended);
      Violation.unless(!request.signalled, request, "it ended without a completion");
      world.coverage.count(Sight.UNSIGNALLED);
      succeed(request);
    }
  }

  private void succeed(Posted request) {
    Violation.unless(!broken, request, "it succeeded after an earlier one had failed");
    Violation.unless(request.doom == WcStatus.SUCCESS, request, "it should have been refused");
    Window window = request.window;
    if (window == null) {
      world.coverage.count(Sight.SEND);
      Side peer = side.peer();
      Violation.unless(
          request.length == 0 || (peer != null && peer.holds(messages.indexOf(request), request)),
          request,
          "it succeeded, yet no receive holds it");
    } else if (Opcode.isAtomic(request.opcode)) {
      world.coverage.count(Sight.ATOMIC);
      long old = window.expectedWord(request.offset);
      long swapped = old == request.operand ? request.swap : old;
      window.expectWord(
          request.offset, request.opcode == Opcode.FETCH_AND_ADD ? old + request.operand : swapped);
    } else if (request.length > 0 && request.opcode == Opcode.READ) {
      world.coverage.count(Sight.READ);
      Violation.unless(
          request.buffers.holds(window.expectedAt(request.offset, request.length)),
          request,
          "it read the wrong bytes");
    } else if (request.length > 0) {
      world.coverage.count(Sight.WRITE);
      window.expect(request.offset, request.payload);
      requireLanded(request);
    }
    world.coverage.add(Sight.IMMEDIATE, Opcode.hasImmediate(request.opcode) ? 1 : 0);
    world.coverage.add(Sight.EMPTY_REQUEST, request.reach() == 0 ? 1 : 0);
    world.coverage.add(Sight.GATHERED, request.buffers.spanCount() > 1 ? 1 : 0);
    end(request, Posted.Fate.DONE);
  }

  private void fail(Posted request, int status, boolean deliveryUnknown) {
    boolean flushed = status == WcStatus.FLUSHED;
    Violation.unless(flushed || !broken, request, "it is the second to fail, and was not flushed");
    if (!mayFail(request, status)) {
      throw new Violation(request, "nothing explains its status " + status);
    }
    Violation.unless(
        deliveryUnknown || request.opcode != Opcode.READ || request.buffers.isUntouched(),
        request,
        "it was not delivered, yet its buffer has changed");
    broken = true;
    sawError |= !flushed;
    world.coverage.count(flushed ? Sight.FLUSHED : Sight.REFUSED);
    world.coverage.add(Sight.DELIVERY_UNKNOWN, deliveryUnknown ? 1 : 0);
    end(request, deliveryUnknown ? Posted.Fate.UNKNOWN : Posted.Fate.NOT_DELIVERED);
  }

  private boolean mayFail(Posted request, int status) {
    Side peer = side.peer();
    boolean sentToPeer = peer != null && Opcode.isSend(request.opcode);
    return status == request.doom
        || switch (status) {
          // A side's own orderly close flushes nothing of its own.
          case WcStatus.FLUSHED ->
              broken || side.conversation.mayBreak() || (peer != null && peer.hasAskedToEnd());
          case WcStatus.LOCAL_PROTECTION ->
              request.buffers.isInClosedRegion() || request.buffers.hasFailedCopy();
          case WcStatus.REMOTE_ACCESS -> request.window != null && request.window.isClosing();
          case WcStatus.REMOTE_INVALID_REQUEST ->
              sentToPeer && peer.receives.smallest < request.length;
          case WcStatus.REMOTE_OPERATION ->
              sentToPeer
                  ? peer.program.memory.hasClosedRegion() || peer.receives.hasFailedCopy()
                  : request.window != null && request.window.block.hasFailedCopy();
          default -> false;
        };
  }

  private void end(Posted request, Posted.Fate fate) {
    request.fate = fate;
    request.buffers.requireColourOf(side);
    if (fate == Posted.Fate.UNKNOWN && request.changesWindow()) {
      request.window.doubt(request.offset, request.reach(), Opcode.isAtomic(request.opcode));
    }
    request.buffers.release();
    ended++;
  }
}
