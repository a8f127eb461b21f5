package io.mpxyd.provider;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.ByteRing;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.protocol.mix.MixStream;
import java.nio.ByteBuffer;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** Reads a stream's ring. Its writer may be the peer's program, so each position is checked. */
final class StreamReader extends Direction {
  /** So many looks in a row that each find several reads' worth are a flow, not a conversation. */
  private static final int STREAK = 3;

  private static final long REST_NANOS = 5_000;

  /** A look that finds so much has been worth its cost. */
  private static final int PLENTY_BYTES = 64 << 10;

  private final LongPredicate hasArrived = this::hasArrived;

  /** The larger rings that the writer may move to, by their growth. */
  private final NavigableMap<Integer, ByteRing> offered = new ConcurrentSkipListMap<>();

  private long seen;
  private long limit;
  private long released;

  // Since the last rest, or chance of one.
  private int reads;
  private long restedAt;
  private long writtenThen;
  private int streak;

  StreamReader(RingStream stream, Memory own) {
    super(stream, own, ByteRing.IN_HEADER_AT, ByteRing.IN_AT);
  }

  void open(@Nullable Memory peers) {
    if (peers != null) {
      local = true;
      offered.put(0, ByteRing.first(peers, ByteRing.OUT_AT));
    }
    other = peers == null ? header.ring() : ByteRing.header(peers, ByteRing.OUT_HEADER_AT);
  }

  void offer(ByteRing larger) {
    offered.put(larger.growth, larger);
    stream.wake();
  }

  /** Under the monitor's lock. The daemon may move to it before it responds. */
  void grow(int bytes) {
    if (bytes > MOST_RING_BYTES || stream.failure() != null) {
      return;
    }
    SealedMemory.Created created;
    try {
      created = Mappings.back(bytes);
    } catch (ProxyException noMemory) {
      return; // The ring that it has will do.
    }
    ByteRing larger = ByteRing.grown(created.memory());
    if (offered.putIfAbsent(larger.growth, larger) != null) {
      C.close(created.descriptor());
      SealedMemory.retire(created.memory());
      return;
    }
    stream
        .enlarge(MixStream.INBOUND, created)
        .onFailure(
            refused -> {
              // A daemon that has gone may have filled it.
              if (stream.adapter.session.lost() == null) {
                offered.remove(larger.growth);
                stream.drop(larger);
              }
            });
  }

  /** What the last look found, less what has been consumed. */
  int available() {
    return (int) (limit - position);
  }

  /** Waits for so many bytes, up to half the ring, or for the end. False on time-out. */
  boolean await(int least) {
    if (limit - position >= least) {
      return true;
    }
    if (local && mayWait()) {
      rest();
    }
    return hasArrived(least) || awaitUntil(hasArrived, least);
  }

  /** After a wait that brought too little: throws why, unless the peer ended in order. */
  int requireOrderlyEnd() {
    Failure why = stream.failure();
    if (!ByteRing.ends(seen) && !shutDown && why != null && why.code() != ErrorCode.DISCONNECTED) {
      throw why.exception();
    }
    return -1;
  }

  void copy(int skipped, ByteBuffer target, int at, int count) {
    ring.get(position + skipped, target, at, count);
  }

  void consume(int count) {
    position += count;
    reads++;
    if (position == limit || position - released >= ring.size / 4) {
      release();
    }
  }

  /** Returns what is available now. */
  int look() {
    Ring writer = other;
    if (writer == null) {
      return 0;
    }
    release();
    long word = writer.produced();
    if (word != seen && !ByteRing.ends(seen) && moveTo(ByteRing.growthOf(word))) {
      long end = ByteRing.positionOf(word);
      if (end < limit || end - released > ring.size) {
        throw stream.onViolation("wrote an impossible position into the stream");
      }
      seen = word;
      limit = end;
    }
    return available();
  }

  @Override
  boolean mayProceed() {
    return await(1);
  }

  private boolean hasArrived(long least) {
    // Read first: what came before the failure is then found.
    Failure why = stream.failure();
    Failure refused = stream.refusal;
    if (refused != null) {
      throw refused.exception();
    }
    if (look() >= least || ByteRing.ends(seen) || shutDown) {
      return true;
    }
    Ring writer = other;
    if (why != null
        && writer != null
        && !offered.containsKey(ByteRing.growthOf(writer.produced()))
        && ByteRing.growthOf(writer.produced()) != ring.growth) {
      throw stream.onViolation("moved to a ring that it never passed");
    }
    return why != null;
  }

  /** False if that ring has yet to come. */
  private boolean moveTo(int growth) {
    if (growth == ring.growth && seen != 0) {
      return true;
    }
    ByteRing next = offered.get(growth);
    if (next == null) {
      return growth == ring.growth;
    }
    stream.drop(ring);
    offered.headMap(growth).values().forEach(stream::drop);
    offered.headMap(growth, true).clear();
    ring = next;
    return true;
  }

  private void release() {
    if (released != position) {
      released = position;
      header.ring().release(position);
      tellOtherSide();
    }
  }

  /**
   * Each look takes the writer's cache lines from its core, so close polling slows a peer that
   * writes many small pieces to a fraction of its rate.
   */
  private void rest() {
    long written = stream.out.header.ring().produced();
    boolean flows = reads >= 2 && written == writtenThen;
    streak = flows ? Math.min(streak + 1, STREAK) : 0;
    if (streak == STREAK && position - restedAt < PLENTY_BYTES) {
      for (long start = System.nanoTime(); System.nanoTime() - start < REST_NANOS; ) {
        Thread.onSpinWait();
      }
    }
    reads = 0;
    restedAt = position;
    writtenThen = written;
  }
}
