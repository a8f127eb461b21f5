package io.mpxyd.test.sim;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixDisconnect;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixRingQp;
import io.mpxyd.test.sim.core.Dice;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One program's endpoint: drives it through its life, and checks the events that it gets. */
final class Side {
  private static final int ALL_RIGHTS = Mix.RIGHT_READ | Mix.RIGHT_WRITE | Mix.RIGHT_ATOMIC;

  final World world;
  final Program program;
  final Conversation conversation;
  final Sends sends;
  final Receives receives;

  /** One with every right, one with some, and one in another zone. */
  final List<Window> windows = new ArrayList<>();

  int queuePair;
  int received;
  boolean established;
  boolean sawLastEntry;
  @Nullable Cause cause;

  // What the program has done to it.
  boolean closed;
  boolean closedInHaste;
  boolean aborted;
  boolean closedGrant;

  private final boolean postsEarly;
  private final boolean sharesCompletions;
  private final Completions completions;

  /** The messages that its receives held, unreported, when it went. */
  private final List<Posted> heldAtEnd = new ArrayList<>();

  private boolean sawFirstEntry;
  private boolean receiveFailed;
  private long lastReceive = -1;
  private boolean freeing;
  private boolean over;

  /** Once its queue pair exists, it is handed to whoever connects or accepts with it. */
  Side(Program program, Conversation conversation, Consumer<Side> onOpen) {
    this.world = program.world;
    this.program = program;
    this.conversation = conversation;
    Dice dice = world.dice;
    postsEarly = dice.oneIn(3);
    sends = new Sends(this);
    receives =
        dice.oneIn(world.plan.sharingOdds)
            ? program.sharedReceives()
            : new Receives(program, false);
    if (!receives.shared) {
      receives.withheld = world.chaos.strikes(Fault.RECEIVES_WITHHELD, program);
    }
    addWindow(ALL_RIGHTS, false);
    addWindow(dice.between(0, ALL_RIGHTS - 1), false);
    addWindow(ALL_RIGHTS, true);
    sharesCompletions = receives.shared || dice.oneIn(2);
    program.sides.add(this);
    if (sharesCompletions) {
      completions = program.sharedCompletions();
      createQueuePair(onOpen);
    } else {
      completions = new Completions(program, () -> createQueuePair(onOpen));
    }
  }

  int token() {
    return sends.ring.readyBit();
  }

  @Nullable Side peer() {
    return conversation.peerOf(this);
  }

  /** Whether its queue pair and its grants have been made. */
  boolean isOpen() {
    return queuePair != 0;
  }

  boolean isOver() {
    return over;
  }

  boolean hasAskedToEnd() {
    return closed || aborted;
  }

  /** Whether it stands, with nothing left to do or to wait for. */
  boolean isAtRest() {
    Side peer = peer();
    return established
        && sawFirstEntry
        && isInUse()
        && sends.isFinished()
        && peer != null
        && received == peer.sends.messages.size();
  }

  boolean hasFailedCopy() {
    return sends.hasFailedCopy()
        || receives.hasFailedCopy()
        || windows.stream().anyMatch(window -> window.block.hasFailedCopy());
  }

  /** Whether the peer may get those bytes, from a request or through a grant. */
  boolean offers(SimRegion.Block range) {
    return sends.pendingWith(range) != null
        || windows.stream().anyMatch(window -> !window.inOtherZone && window.block.contains(range));
  }

  /** Whether that message, the peer's with that index, has reached this program's memory. */
  boolean holds(int index, Posted message) {
    return index < received || (over ? heldAtEnd.contains(message) : receives.anyHolds(message));
  }

  /** Does a little. Returns whether it has more to do without waiting. */
  boolean step() {
    if (!isOpen() || freeing) {
      return false;
    }
    if (cause != null && sawLastEntry) {
      free();
      return false;
    }
    if (completions.isDrained()) {
      sends.reap();
    }
    misbehave();
    boolean more = isInUse() && (established || postsEarly) && sends.post();
    return more | (!receives.shared && !freeing && !sawLastEntry && receives.topUp());
  }

  void close(int timeoutMs) {
    closed |= timeoutMs > 0;
    aborted |= timeoutMs == 0;
    world.note(this, "disconnects within", timeoutMs);
    ByteBuffer request = Mix.message(MixOp.DISCONNECT);
    MixDisconnect.QP_ID.put(request, queuePair);
    MixDisconnect.TIMEOUT_MS.put(request, timeoutMs);
    program.socket.send(request);
  }

  /** Closes its grants in that region, or aborts. */
  void undercut(SimRegion region) {
    if (!isOpen() || freeing) {
      return;
    }
    if (world.dice.oneIn(2)) {
      close(0);
    } else {
      windows.stream().filter(window -> window.block.region() == region).forEach(this::closeGrant);
    }
  }

  void onEstablished() {
    world.note(this, "is", "established");
    Violation.unless(!established && cause == null, this, "it was established twice, or too late");
    established = true;
  }

  /** A real program could read the event at once, in the middle of the daemon's turn. */
  void onEndAnnounced() {
    Violation.unless(
        sawLastEntry || completions.showsEndOf(token()) || program.copier.mayHoldUpCompletions(),
        this,
        "its end was announced before its last completions");
  }

  void onEnded(Cause why, String text) {
    world.note(this, "has ended:", List.of(why, text));
    Violation.unless(cause == null, this, "it ended twice");
    if (!conversation.explains(why, this)) {
      throw new Violation(this, "nothing explains its end: " + why + ", " + text);
    }
    cause = why;
    world.coverage.add(Sight.TIMED_OUT, why == Cause.TIMED_OUT ? 1 : 0);
    windows.forEach(Window::takeBack);
    sends.takeBackPayloads();
  }

  void onEntry(Entry entry) {
    world.note(this, "drains", entry);
    Violation.unless(!sawLastEntry, this, "an entry follows its last");
    if (entry.kind() == CompletionSlot.KIND_ESTABLISHED) {
      Violation.unless(!sawFirstEntry, this, "it has two entries for its establishment");
      sawFirstEntry = true;
    } else if (entry.kind() == CompletionSlot.KIND_ENDED) {
      sawLastEntry = true;
      sends.onLastEntry(entry.id());
      if (!receives.shared) {
        receives.requireReported(entry.value(), this);
      }
    } else {
      Violation.unless(
          sawFirstEntry || entry.status() == WcStatus.FLUSHED, this, "it worked before it stood");
      if (entry.kind() < Opcode.RECEIVE) {
        sends.onEntry(entry);
      } else {
        onReceive(entry);
      }
    }
  }

  /** The daemon has let go of it, and the program has drained what there was. */
  void release() {
    over = true;
    Side peer = peer();
    if (peer != null) {
      peer.sends.messages.stream()
          .skip(received)
          .filter(receives::anyHolds)
          .forEach(heldAtEnd::add);
    }
    program.sides.remove(this);
    program.lostReceives |= receives.shared && !sawLastEntry;
    sends.abandon();
    windows.forEach(Window::takeBack);
    if (!receives.shared) {
      receives.release();
    }
  }

  @Override
  public String toString() {
    return conversation + (conversation.requester == this ? " requester" : " acceptor");
  }

  private boolean isInUse() {
    return !hasAskedToEnd() && cause == null && !sawLastEntry && !over;
  }

  private long zone(boolean other) {
    return program.zone(other ^ (conversation.colour == Colour.SECOND_ZONE));
  }

  private void addWindow(int rights, boolean inOtherZone) {
    int length = world.plan.messageBytes + world.dice.of(0, 8, world.plan.messageBytes);
    Window window =
        new Window(
            world.dice,
            conversation.colour,
            program.memory.take(length, Long.BYTES),
            rights,
            inOtherZone);
    window.open(program.socket, zone(inOtherZone));
    windows.add(window);
  }

  private void createQueuePair(Consumer<Side> onOpen) {
    ByteBuffer request = Mix.message(MixOp.RING_QP_CREATE);
    MixRingQp.ZONE.put(request, zone(false));
    MixRingQp.CQ_ID.put(request, completions.id);
    MixRingQp.SRQ_ID.put(request, receives.shared ? program.sharedReceivesId : 0);
    MixRingQp.TOKEN.put(request, token());
    sends.ring.describe(request, MixRingQp.SEND_RING_AT);
    receives.ring.describe(request, MixRingQp.RECV_RING_AT);
    program.socket.call(
        request,
        response -> {
          queuePair = MixRingQp.QP_ID.get(response);
          postBeforeConnecting();
          onOpen.accept(this);
        });
  }

  private void postBeforeConnecting() {
    if (postsEarly) {
      sends.post();
      sends.markEarly();
    }
    if (!receives.shared) {
      receives.topUp();
      receives.markEarly();
    }
  }

  private void misbehave() {
    Chaos chaos = world.chaos;
    if (chaos.strikes(Fault.GRANT_CLOSED, this)) {
      closeGrant(windows.get(world.dice.of(0, 0, 1)));
    } else if (chaos.strikes(Fault.ENDPOINT_FREED, this)) {
      aborted = true;
      free();
    } else if (chaos.strikes(Fault.ABORTED, this)) {
      close(0);
    } else if (isInUse() && chaos.strikes(Fault.CLOSED_EARLY, this)) {
      close(Plan.AMPLE_MS);
    } else if (isInUse() && chaos.strikes(Fault.CLOSED_IN_HASTE, this)) {
      closedInHaste = true;
      close(1);
    }
  }

  void closeGrant(Window window) {
    closedGrant = true;
    window.close(program.socket);
  }

  private void onReceive(Entry entry) {
    Violation.unless(entry.id() > lastReceive, this, "its receives ended out of order");
    lastReceive = entry.id();
    Side peer = peer();
    Posted message =
        peer != null && received < peer.sends.messages.size()
            ? peer.sends.messages.get(received)
            : null;
    receives.onEntry(this, entry, message);
    if (entry.status() == WcStatus.SUCCESS) {
      Violation.unless(!receiveFailed, this, "a receive succeeded after one had failed");
      peer.sends.requireLanded(message);
      received++;
    } else {
      receiveFailed = true;
    }
  }

  private void free() {
    freeing = true;
    program.socket.call(Mix.message(MixOp.QP_FREE, queuePair), response -> onFreed());
  }

  private void onFreed() {
    completions.drain(Integer.MAX_VALUE);
    Violation.unless(cause != null, this, "it was freed without an event for its end");
    Violation.unless(
        !sawLastEntry || established == sawFirstEntry, this, "its events and entries disagree");
    release();
    windows.forEach(window -> window.close(program.socket));
    if (!sharesCompletions) {
      completions.free();
    }
  }
}
