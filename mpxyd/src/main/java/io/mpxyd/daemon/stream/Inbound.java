package io.mpxyd.daemon.stream;

import io.mpxyd.channel.ByteRing;
import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.fabric.Inflow;
import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.proxy.pair.PairState;
import io.mpxyd.daemon.proxy.ring.ClientRing;
import io.mpxyd.daemon.proxy.ring.Rings;
import io.mpxyd.daemon.stats.Stall;
import io.mpxyd.daemon.time.Watches.Watch;
import io.mpxyd.protocol.link.StreamFrame;
import io.mpxyd.protocol.mcm.Cause;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Places what comes from another host into a program's ring. The sender is told how much room there
 * is, so nothing is ever skipped. Answers ride with data, and go alone only once they free much.
 */
final class Inbound extends ClientRing implements Landing {
  private static final int GROWTH_STEP = 2;

  /** A program that has not answered is asked again after so many times its ring's size. */
  private static final int LAPS_BETWEEN_ASKING = 64;

  final Growth growth;
  final Watch watch;

  private final PairState pair;
  private final IntConsumer askForRing;
  private long received;
  private boolean ended;
  private long released;
  private long landedAt;
  private boolean discarding;

  private long toldPlaced;
  private long toldLimit = ByteRing.FIRST_BYTES;
  private boolean answerWasLost;

  // Of the latest frame that had bytes.
  private int arriving;
  private boolean endArrives;
  private int theirGrowth;
  private boolean landing;

  private long askFrom = ByteRing.FIRST_BYTES;

  Inbound(Rings rings, PairState pair, Memory memory, IntConsumer askForRing) {
    super(
        rings, Rings.Kind.COMPLETIONS, pair.owner, ByteRing.header(memory, ByteRing.IN_HEADER_AT));
    this.pair = pair;
    this.askForRing = askForRing;
    growth = new Growth(ByteRing.first(memory, ByteRing.IN_AT));
    watch = rings.watch(pair.owner, ring, this::look);
  }

  void onFrame(Inflow link, StreamFrame frame) {
    if (pair.failure == null && (ended || frame.length > toldLimit - received)) {
      pair.peerBrokeRule("it sent bytes past a stream's room or its end");
    }
    if (pair.failure != null) {
      link.land(null, frame.length);
      return;
    }
    arriving = frame.length;
    endArrives = frame.ends;
    theirGrowth = frame.growth;
    if (discarding) {
      link.land(null, arriving);
      landed();
    } else {
      landing = true;
      growth.addRange(received, arriving, link.target());
      link.land(this, arriving);
    }
  }

  @Override
  public boolean mayContinue() {
    return true;
  }

  @Override
  public void landed() {
    landing = false;
    received += arriving;
    ended = endArrives;
    landedAt = pair.timers.now();
    pair.countReceived(arriving);
    pair.tally.receivedBytes += arriving;
    markChanged();
    proceed();
    ByteRing bytes = growth.ring;
    if (received >= askFrom && bytes.growth < ByteRing.MOST_GROWTH && !discarding) {
      refresh();
      if (theirGrowth > bytes.growth || received - released > bytes.size / 2) {
        askFrom = received + (long) LAPS_BETWEEN_ASKING * bytes.size;
        askForRing.accept(
            ByteRing.FIRST_BYTES << Math.min(bytes.growth + GROWTH_STEP, ByteRing.MOST_GROWTH));
      }
    }
  }

  /** Moves to a larger ring if one waits, and sees to any answer. */
  void proceed() {
    ByteRing larger = landing || discarding ? null : growth.offered();
    if (larger != null) {
      refresh();
      larger.succeed(growth.ring, released, received);
      growth.adopt();
      askFrom = larger.size;
      markChanged();
    }
    if (owesAnswer()) {
      pair.lane.wakeLazily();
    }
    if (isShort()) {
      watch.start();
    }
  }

  boolean owesAnswer() {
    int quarter = (ByteRing.FIRST_BYTES / 4) << Math.min(growth.ring.growth, theirGrowth);
    if (answerWasLost || placed() - toldPlaced >= (ended ? 1 : quarter)) {
      return true;
    }
    return isShort() && limit() - toldLimit >= growth.ring.size / 4;
  }

  void answer(StreamFrame frame) {
    // Reading its position takes a cache line from the program.
    if (toldLimit - received < growth.ring.size - growth.ring.size / 8) {
      toldLimit = limit();
    }
    toldPlaced = placed();
    answerWasLost = false;
    frame.placed = toldPlaced;
    frame.room = toldLimit - received;
  }

  /** Forgets a frame that had only begun to land. Returns how far it has come. */
  long pause() {
    landing = false;
    answerWasLost = true;
    proceed();
    return placed();
  }

  /** From now on nothing is kept, or two ends that close with full rings would wait for ever. */
  void discard() {
    discarding = true;
    proceed();
  }

  int room() {
    return (int) (limit() - received);
  }

  @Nullable Stall stall() {
    return toldLimit == received && !ended && !owesAnswer()
        ? new Stall(Stall.Reason.NO_RECEIVE, landedAt)
        : null;
  }

  @Override
  protected void show() {
    if (!discarding) {
      ring.produce(growth.ring.word(received, ended));
      owner.wake(ring);
    }
  }

  private long placed() {
    return ended ? received + 1 : received;
  }

  /** Only then is it worth hearing of what the program reads. */
  private boolean isShort() {
    return !ended && toldLimit - received < growth.ring.size / 2;
  }

  private long limit() {
    refresh();
    return released + growth.ring.size;
  }

  private boolean look() {
    boolean moved = refresh();
    if (!isShort()) {
      watch.stop();
    } else if (owesAnswer()) { // Another call, such as for a snapshot, may have seen the move.
      pair.lane.wake();
    }
    return moved;
  }

  private boolean refresh() {
    long position = discarding ? received : ring.released();
    if (position == released || pair.failure != null) {
      return false;
    } else if (position < released || position > received) {
      pair.fail(Cause.PROTOCOL_ERROR, "its program released an impossible position of its ring");
      return false;
    }
    released = position;
    return true;
  }
}
