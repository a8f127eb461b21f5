package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.ProtocolViolation;

/**
 * Keeps the queues of a shared link short, so that small frames do not wait behind bulk. The writer
 * marks its position in the stream, the peer echoes each mark, and what lies between the two is
 * held to what the link delivers in a little over one round trip. A lone connection has no window.
 */
final class Window {
  private static final int LEAST_BYTES = 32 << 10;
  private static final int LARGEST_PIECE_BYTES = 256 << 10;
  private static final long HEADROOM_NANOS = 300_000;

  /** While all that use the link are streaming, none of them minds a longer queue. */
  private static final long STREAMING_HEADROOM_NANOS = 1_500_000;

  private static final long PERIOD_NANOS = 10_000_000;

  /** The link counts as shared for this long after two connections have followed each other. */
  private static final long SHARED_NANOS = 100_000_000;

  private final Timers timers;
  private final int leastBytes;
  private long written;
  private long marked;
  private long delivered;
  private long echoes;
  private long limit;
  private long leastRoundTrip = Long.MAX_VALUE;
  private long periodStart;
  private long deliveredBeforePeriod;
  private int lastUser;
  private long sharedUntil = -1;
  private long promptUntil = -1;
  private double bytesPerNano;

  Window(Timers timers, LinkSizes sizes) {
    this.timers = timers;
    leastBytes = Math.min(LEAST_BYTES, 4 * sizes.batchBytes());
    limit = leastBytes;
  }

  void onUse(int connection) {
    if (connection != lastUser) {
      if (lastUser != 0) {
        sharedUntil = timers.now() + SHARED_NANOS;
      }
      lastUser = connection;
    }
  }

  /** For a connection that has sent more in a turn than may pass the window. */
  void onStreaming(Seat seat) {
    seat.streamingUntil = timers.now() + SHARED_NANOS;
  }

  /** For a connection that has just sent all that it had. */
  void onDrained(Seat seat) {
    if (timers.now() >= seat.streamingUntil) {
      promptUntil = timers.now() + SHARED_NANOS;
      setLimit();
    }
  }

  boolean isShared() {
    return timers.now() < sharedUntil;
  }

  int pieceBytes() {
    return (int) Math.min(limit / 2, LARGEST_PIECE_BYTES);
  }

  /** How many marks have come back. */
  long echoes() {
    return echoes;
  }

  long inFlight() {
    return written - delivered;
  }

  /** Whether bulk may follow a batch of that size. */
  boolean isOpen(int batchBytes) {
    return !isShared() || inFlight() + batchBytes < limit;
  }

  /** Counts a batch. Returns the mark to end it with, or -1. A closed window always has one out. */
  long onBatch(int bytes) {
    if (!isShared()) {
      return -1;
    }
    written += bytes;
    if (written - marked < leastBytes / 4) {
      return -1;
    }
    marked = written;
    return marked;
  }

  void onRoundTrip(long nanos) {
    leastRoundTrip = Math.min(leastRoundTrip, nanos);
  }

  void onEcho(long mark) {
    if (mark <= delivered || mark > marked) {
      throw new ProtocolViolation("it echoed a mark that is not outstanding");
    }
    delivered = mark;
    echoes++;
    long elapsed = timers.now() - periodStart;
    if (elapsed >= Math.max(PERIOD_NANOS, 2 * roundTrip())) {
      bytesPerNano = (double) (delivered - deliveredBeforePeriod) / elapsed;
      setLimit();
      periodStart = timers.now();
      deliveredBeforePeriod = delivered;
    }
  }

  private void setLimit() {
    long headroom = timers.now() < promptUntil ? HEADROOM_NANOS : STREAMING_HEADROOM_NANOS;
    limit = Math.max(leastBytes, (long) (bytesPerNano * (1.25 * roundTrip() + headroom)));
  }

  private long roundTrip() {
    return leastRoundTrip == Long.MAX_VALUE ? 0 : leastRoundTrip;
  }
}
