package io.mpxyd.daemon.stream;

import io.mpxyd.channel.ByteRing;
import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.proxy.pair.PairState;
import io.mpxyd.daemon.proxy.ring.ClientRing;
import io.mpxyd.daemon.proxy.ring.Rings;
import io.mpxyd.daemon.stats.Stall;
import io.mpxyd.daemon.time.Watches.Watch;
import io.mpxyd.protocol.link.StreamFrame;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Opcode;
import org.jspecify.annotations.Nullable;

/**
 * Ships what a program has written to another host. Its ring keeps the bytes until the peer has
 * placed them, so that they can be sent again.
 */
final class Outbound extends ClientRing {
  final Growth growth;
  final Watch watch;

  private final PairState pair;
  private long seen;
  private long written;
  private boolean ends;

  // In these two the end counts as a byte.
  private long sent;
  private long placed;

  /** As far as the peer has said that it has room. */
  private long limit = ByteRing.FIRST_BYTES;

  private long sentAt;
  private long answeredAt;

  Outbound(Rings rings, PairState pair, Memory memory) {
    super(rings, Rings.Kind.WORK, pair.owner, ByteRing.header(memory, ByteRing.OUT_HEADER_AT));
    this.pair = pair;
    growth = new Growth(ByteRing.first(memory, ByteRing.OUT_AT));
    watch = rings.watch(pair.owner, ring, this::look);
  }

  boolean look() {
    long word = ring.produced();
    if (word == seen || ends || pair.failure != null) {
      return false;
    }
    seen = word;
    if (ByteRing.growthOf(word) != growth.ring.growth && growth.offered() != null) {
      pair.lane.letGoOfUnsent();
      growth.adopt();
    }
    long position = ByteRing.positionOf(word);
    if (ByteRing.growthOf(word) != growth.ring.growth
        || position < written
        || position - placed > growth.ring.size) {
      pair.fail(Cause.PROTOCOL_ERROR, "its program wrote an impossible position into its ring");
    } else {
      written = position;
      ends = ByteRing.ends(word);
      pair.lane.wake();
    }
    return true;
  }

  /** The stream ends after what has been written by now. */
  void freeze() {
    look();
    ends = true;
    pair.lane.wake();
  }

  boolean isDelivered() {
    return placed > written;
  }

  /** What could be sent now. */
  int due() {
    return (int) Math.max(0, Math.min(written, limit) - sent);
  }

  boolean endsAfter(int count) {
    return ends && sent + count == written;
  }

  /** Takes so many of the bytes that are due. */
  void fill(StreamFrame frame, int count, Spans payload) {
    frame.length = count;
    frame.ends = endsAfter(count);
    frame.growth = growth.ring.growth;
    growth.addRange(sent, count, payload);
    if (count > 0) {
      pair.countSent(Math.max(0, sent + count - pair.sentBytes));
      pair.onAsked(Opcode.SEND, 0, count);
      sentAt = pair.timers.now();
    }
    sent += frame.ends ? count + 1 : count;
  }

  void onAnswer(long theirPlaced, long room) {
    if (theirPlaced < placed || theirPlaced > sent) {
      pair.peerBrokeRule("it answered for bytes of a stream that are not outstanding");
      return;
    }
    if (theirPlaced > placed) {
      placed = theirPlaced;
      answeredAt = pair.timers.now();
      markChanged();
      pair.onProgress();
    }
    limit = Math.max(limit, placed + room);
    if (due() > 0) {
      pair.lane.wake();
    }
  }

  void rewindTo(long theirPlaced) {
    onAnswer(theirPlaced, 0);
    sent = placed;
  }

  long placed() {
    return placed;
  }

  int unsent() {
    return (int) Math.max(0, written - sent);
  }

  long nanosSinceAnswer() {
    return placed == 0 ? Long.MAX_VALUE : pair.timers.now() - answeredAt;
  }

  @Nullable Stall stall() {
    Stall limited = pair.valve == null ? null : pair.valve.stall();
    if (limited != null) {
      return limited;
    } else if (unsent() > 0 && pair.lane.fullSince() >= 0) {
      return new Stall(Stall.Reason.LINK_FULL, pair.lane.fullSince());
    } else if (sent - placed > growth.ring.size / 2) {
      return new Stall(Stall.Reason.NO_ANSWER, Math.max(sentAt, answeredAt));
    }
    return unsent() > 0 && due() == 0 ? new Stall(Stall.Reason.NO_PEER_RECEIVE, sentAt) : null;
  }

  @Override
  protected void show() {
    ring.release(Math.min(placed, written));
    owner.wake(ring);
  }
}
