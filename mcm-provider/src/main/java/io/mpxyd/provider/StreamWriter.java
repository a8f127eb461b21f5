package io.mpxyd.provider;

import io.mpxyd.channel.ByteRing;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.SealedMemory;
import java.nio.ByteBuffer;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** Writes into a stream's ring, and enlarges one that it finds full. */
final class StreamWriter extends Direction {
  /** The other side can start on a long write after each so many bytes. */
  static final int PIECE_BYTES = 256 << 10;

  /** A daemon that has to wait for a whole large ring to be filled stops polling it. */
  private static final int TURN_BYTES = 512 << 10;

  private static final int AHEAD_BYTES = 4 << 10;

  private static final int GROWTH_FACTOR = 4;

  /** After a refusal, it asks again once it has written so many times its ring's size. */
  private static final int LAPS_BETWEEN_ASKING = 64;

  private static final Failure SHUT_DOWN =
      new Failure(ErrorCode.CLOSED, "this stream's output has been shut down");

  /** A write is waiting for room, or the last one gave up. */
  volatile boolean heldUp;

  private final LongPredicate hasRoom = this::hasRoom;
  private long released;
  private long limit;
  private int wanted;
  private long askFrom;
  private long claimed;
  private long giveWayAt = TURN_BYTES;
  private volatile boolean asking;
  private volatile @Nullable ByteRing offered;

  StreamWriter(RingStream stream, Memory own) {
    super(stream, own, ByteRing.OUT_HEADER_AT, ByteRing.OUT_AT);
  }

  void open(@Nullable Memory peers) {
    local = peers != null;
    other = peers == null ? header.ring() : ByteRing.header(peers, ByteRing.IN_HEADER_AT);
    if (local && shutDown) {
      // Until now we could not see whether the peer sleeps.
      stream.adapter.rings().ringDoorbell(header.tag());
    }
  }

  void requireWritable() {
    Failure why = shutDown ? SHUT_DOWN : stream.failure();
    if (why != null) {
      throw why.exception();
    }
  }

  /**
   * Waits for room for the least of so many bytes. Half of the ring will do if it cannot grow, as
   * the rest need not be freed before more is written. False on time-out.
   */
  boolean await(int least, int bytes) {
    if (limit - position >= bytes) {
      return true;
    }
    wanted = bytes;
    if (!hasRoom(least)) {
      heldUp = true;
      if (!awaitUntil(hasRoom, least)) {
        return false;
      }
    }
    if (heldUp) {
      heldUp = false;
    }
    return true;
  }

  /** Takes as much as there is room for. Nobody sees it until it is published. */
  void putSome(ByteBuffer source) {
    int count = (int) Math.min(source.remaining(), Math.min(limit - position, PIECE_BYTES));
    ring.put(position, source, source.position(), count);
    source.position(source.position() + count);
    position += count;
  }

  int room() {
    return (int) (limit - position);
  }

  void publish() {
    header.ring().produce(ring.word(position, false));
    tellOtherSide();
    if (local && claimed - position < AHEAD_BYTES) {
      claimAhead();
    }
    if (position >= giveWayAt) {
      giveWay();
    }
  }

  void giveWay() {
    giveWayAt = position + TURN_BYTES;
    if (!local) {
      Waiter.giveWay();
    }
  }

  /** It ends the wait of a thread that is writing. */
  void shutDown() {
    shutDown = true;
    header.wake();
    boolean interrupted = Thread.interrupted();
    try {
      enter(Deadlines.NEVER_NANOS);
      header.ring().produce(ring.word(position, true));
      tellOtherSide();
      leave();
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  boolean mayProceed() {
    requireWritable();
    return await(1, 1);
  }

  private boolean hasRoom(long least) {
    requireWritable();
    Ring reader = other;
    if (reader == null) {
      return false;
    }
    long seen = reader.released();
    if (seen < released || seen > position) {
      throw stream.onViolation("released an impossible position of the stream");
    }
    released = seen;
    ByteRing larger = offered;
    if (larger != null) {
      larger.succeed(ring, released, position);
      stream.drop(ring);
      ring = larger;
      offered = null;
      asking = false;
      askFrom = 0;
      publish();
    }
    limit = released + ring.size;
    if (room() < wanted && !asking && ring.size < MOST_RING_BYTES && position >= askFrom) {
      askForLarger();
    }
    return room() >= least || (!asking && room() >= ring.size / 2);
  }

  /**
   * Takes free cache lines from the reader's core, many at once. Otherwise each small write waits
   * for its own.
   */
  private void claimAhead() {
    long from = Math.max(claimed, position + AHEAD_BYTES / 2);
    claimed = from + AHEAD_BYTES;
    for (long at = from; at < Math.min(claimed, limit); at += Ring.ALIGNMENT) {
      ring.bytes.put(ring.index(at), (byte) 0);
    }
  }

  private void askForLarger() {
    askFrom = position + (long) LAPS_BETWEEN_ASKING * ring.size;
    long enough = Math.max((long) GROWTH_FACTOR * ring.size, Long.highestOneBit(4L * wanted - 1));
    SealedMemory.Created created;
    try {
      created = Mappings.back(Math.min(enough, MOST_RING_BYTES));
    } catch (ProxyException noMemory) {
      return; // The ring that it has will do.
    }
    ByteRing larger = ByteRing.grown(created.memory());
    asking = true;
    stream.adapter.session.monitor.run(
        () -> {
          Outcome<ByteBuffer> taken = stream.enlarge(0, created);
          taken.onSuccess(response -> offered = larger);
          taken.onFailure(
              refused -> {
                stream.drop(larger);
                asking = false;
              });
          taken.then(stream::wake);
        });
  }
}
