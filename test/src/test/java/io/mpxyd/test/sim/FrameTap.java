package io.mpxyd.test.sim;

import io.mpxyd.protocol.link.ControlFrame;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.link.LinkHello;
import io.mpxyd.protocol.link.LinkProof;
import io.mpxyd.protocol.link.LinkVerdict;
import io.mpxyd.protocol.link.RunFrame;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.Wr;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Follows the frames in one direction of a stream, so that CM messages can be lost, repeated and
 * delayed as datagrams would be. No message is ever early, and other frames keep their order.
 */
final class FrameTap {
  private static final int HELLO_BYTES = LinkHello.LAYOUT.size();
  private static final int GREETING_BYTES = HELLO_BYTES + LinkProof.LAYOUT.size();

  private final World world;
  private final Host sender;
  private final Runnable onDue;
  private final ArrayDeque<ByteBuffer> due = new ArrayDeque<>();
  private final Set<Integer> awaitingRtu = new HashSet<>();
  private final Wr wr = new Wr();
  private final Wc wc = new Wc();
  private FrameTap opposite = this;
  private long incarnation;
  private boolean allowsClear;
  private @Nullable RecordTap records;
  private boolean verdictPassed;
  private boolean passedPong;
  private boolean cutting;
  private boolean blocked;
  private int held;

  /** Bytes that go through before the next frame begins. */
  private int passing;

  /**
   * The last so many of those are a payload, for a connection of that colour, and a run's table.
   */
  private int payloadBytes;

  private int tableBytes;

  private Colour colour = Colour.ANY;

  FrameTap(World world, Host sender, Runnable onDue) {
    this.world = world;
    this.sender = sender;
    this.onDue = onDue;
  }

  boolean hasPassedPong() {
    return passedPong;
  }

  /** Whether a script has said that nothing more crosses. */
  boolean hasCut() {
    return cutting && passing == 0;
  }

  boolean isBlocked() {
    return blocked;
  }

  void oppose(FrameTap other) {
    opposite = other;
    other.opposite = this;
  }

  /** Moves about that many bytes at most. Returns whether more could move at once. */
  boolean pass(ByteQueue from, ByteQueue to, int limit) {
    for (int left = limit; left > 0; ) {
      if (hasCut() || blocked) {
        return false;
      } else if (passing == 0 && incarnation != 0 && !(allowsClear && opposite.allowsClear)) {
        records = records != null ? records : new RecordTap(world, sender, opposite.sender);
        records.pass(from, to, Math.min(left, from.size()));
        break;
      } else if (passing == 0 && !due.isEmpty()) {
        to.add(due.remove(), 0, LinkFrames.MAX_HEADER_BYTES);
      } else if (from.size() == 0 || (passing == 0 && !readHeader(from))) {
        return false;
      } else {
        int count = Math.min(Math.min(passing, left), from.size());
        requireColour(from.buffer().slice(from.start(), count));
        from.moveTo(to, count);
        passing -= count;
        left -= count;
      }
    }
    return from.size() > 0 || !due.isEmpty();
  }

  /** Not even a frame that will be skipped may show another zone's bytes to the peer's host. */
  private void requireColour(ByteBuffer next) {
    int headerBytes = Math.min(next.limit(), Math.max(0, passing - tableBytes - payloadBytes));
    int end = Math.min(next.limit(), Math.max(0, passing - tableBytes));
    Violation.unless(
        colour.covers(next.slice(headerBytes, end - headerBytes), Colour.SPOILED),
        sender,
        "it has put another zone's bytes on a link");
  }

  private int expectPayload(int connection, int bytes) {
    colour =
        world.network.colours.getOrDefault(List.of(opposite.incarnation, connection), Colour.ANY);
    payloadBytes = bytes;
    return bytes;
  }

  /** False if it is not all there yet. */
  private boolean readHeader(ByteQueue from) {
    ByteBuffer bytes = from.buffer();
    int at = from.start();
    if (incarnation == 0) {
      if (from.size() >= HELLO_BYTES) {
        incarnation = LinkHello.INCARNATION.getLong(bytes, at);
        allowsClear = (LinkHello.FEATURES.get(bytes, at) & LinkHello.ALLOWS_CLEAR) != 0;
        passing = GREETING_BYTES;
      }
      return passing > 0;
    }
    if (!verdictPassed && incarnation > opposite.incarnation) {
      verdictPassed = true;
      world.coverage.add(Sight.DUPLICATE_LINK, bytes.get(at) == LinkVerdict.DUPLICATE ? 1 : 0);
      world.note(sender, "gives the verdict", bytes.get(at));
      passing = 1;
      return true;
    }
    // A run need not fit the socket's buffer, so it cannot be awaited whole.
    boolean isRun = from.size() >= RunFrame.HEADER_BYTES && bytes.get(at + 1) == LinkFrames.RUN;
    int headerBytes =
        isRun ? RunFrame.HEADER_BYTES : LinkFrames.headerBytes(bytes, at, from.size());
    if (headerBytes > from.size()) {
      return false;
    }
    payloadBytes = 0;
    tableBytes = 0;
    switch (ImmediateWord.type(bytes.getInt(at))) {
      case LinkFrames.CM -> divert(from);
      case LinkFrames.WR -> passing = headerBytes + onWr(bytes, at);
      case LinkFrames.RUN -> passing = headerBytes + onRun(bytes, at);
      case LinkFrames.WC -> {
        passing = headerBytes + onWc(bytes, at);
        int lostBytes = Math.min(passing, world.network.wcRule.applyAsInt(wc));
        cutting = lostBytes > 0;
        passing -= lostBytes;
      }
      case LinkFrames.TAIL -> {
        world.coverage.count(Sight.LONE_TAIL);
        passing = headerBytes;
      }
      case LinkFrames.RESUME -> {
        world.coverage.count(Sight.RESUMED);
        world.coverage.add(
            Sight.RESUMED_IN_MID_REQUEST,
            ControlFrame.Resume.get(bytes, at).progress().partial() ? 1 : 0);
        world.note(sender, "sends", ControlFrame.Resume.get(bytes, at));
        passing = headerBytes;
      }
      case LinkFrames.PAD, LinkFrames.DATAGRAMS ->
          passing = headerBytes + ImmediateWord.slot(bytes.getInt(at));
      case LinkFrames.STREAM -> passing = headerBytes + LinkFrames.payloadBytes(bytes, at);
      case LinkFrames.PONG -> {
        passedPong = true;
        passing = headerBytes;
      }
      default -> passing = headerBytes;
    }
    blocked = passing > world.network.longestFrameBytes;
    return !blocked;
  }

  private int onWr(ByteBuffer bytes, int at) {
    LinkFrames.getWr(bytes, at, wr);
    if (world.trace != null) {
      world.note(
          sender,
          "sends WR",
          "%d: opcode %d, %d bytes, first %b, last %b"
              .formatted(wr.slot, wr.opcode, wr.length, wr.first, wr.last));
    }
    return onRequests(bytes, at, 1, wr.payloadBytes());
  }

  private int onRun(ByteBuffer bytes, int at) {
    int count = RunFrame.count(bytes, at);
    world.coverage.add(Sight.RUN, count > 1 ? 1 : 0);
    world.note(sender, "sends a run of", count);
    tableBytes = RunFrame.tableBytes(bytes, at);
    return onRequests(bytes, at, count, RunFrame.payloadBytes(bytes, at)) + tableBytes;
  }

  private int onRequests(ByteBuffer bytes, int at, int count, int theirBytes) {
    int connection = LinkFrames.connection(bytes, at);
    int slot = ImmediateWord.slot(bytes.getInt(at));
    for (int i = 0; i < count; i++) {
      world.network.wrWatcher.accept(sender, slot + i);
    }
    world.coverage.add(Sight.RING_WRAP, slot == 0 ? 1 : 0);
    world.coverage.add(Sight.DATA_BEFORE_RTU, awaitingRtu.remove(connection) ? 1 : 0);
    return expectPayload(connection, theirBytes);
  }

  private int onWc(ByteBuffer bytes, int at) {
    LinkFrames.getWc(bytes, at, wc);
    if (world.trace != null) {
      world.note(
          sender,
          "sends WC",
          "%d to %d: tail %d, flags %d, status %d"
              .formatted(
                  wc.slot, LinkFrames.connection(bytes, at), wc.wrTail, wc.flags, wc.status));
    }
    return expectPayload(LinkFrames.connection(bytes, at), wc.length);
  }

  private void divert(ByteQueue from) {
    ByteBuffer frame = ByteBuffer.allocate(LinkFrames.MAX_HEADER_BYTES);
    from.take(frame, 0, frame.capacity());
    CmMessage message = CmMessage.decode(frame, LinkFrames.PREFIX_BYTES).orElseThrow();
    world.note(sender, "sends", message);
    learnColour(message);
    if (message.op() == CmOp.RTU) {
      awaitingRtu.add(message.target().number());
    }
    for (long delay : world.network.cmRule.delays(message)) {
      if (delay == 0) {
        world.coverage.add(Sight.CM_REORDERED, held > 0 ? 1 : 0);
        release(message, frame);
      } else {
        hold(message, frame, delay);
      }
    }
  }

  private void learnColour(CmMessage message) {
    Map<List<Number>, Colour> colours = world.network.colours;
    List<Number> source = List.of(incarnation, message.source().number());
    if (message.op() == CmOp.REQ && (message.target().port() == 0 || message.rings().stream())) {
      colours.put(source, Colour.ANY);
    } else if (message.op() == CmOp.REQ) {
      colours.put(
          source, world.conversations.get(ByteBuffer.wrap(message.privateData()).getInt()).colour);
    } else if (message.op() == CmOp.REP) {
      colours.put(
          source,
          colours.getOrDefault(
              List.of(opposite.incarnation, message.target().number()), Colour.ANY));
    }
  }

  private void hold(CmMessage message, ByteBuffer frame, long delay) {
    held++;
    world.network.underWay++;
    world.clock.after(
        delay,
        () -> {
          held--;
          world.network.underWay--;
          world.note(sender, "has a late", message);
          release(message, frame);
          onDue.run();
        });
  }

  private void release(CmMessage message, ByteBuffer frame) {
    if (message.op() == CmOp.RTU) {
      awaitingRtu.remove(message.target().number());
    }
    due.add(frame);
  }
}
