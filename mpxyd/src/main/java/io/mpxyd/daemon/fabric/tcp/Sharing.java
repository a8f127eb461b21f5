package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.time.Timers;

/**
 * Keeps short what a small message must wait behind on this host: the batch that is being written,
 * and the bytes that the kernel has taken but not sent. Both follow the kernel's own rate.
 */
final class Sharing {
  private static final int LEAST_BATCH_BYTES = 16 << 10;
  private static final int LARGEST_PIECE_BYTES = 256 << 10;

  /** How long the unsent bytes last, at least, while small messages share the link with bulk. */
  private static final double PROMPT_SECONDS = 0.001;

  /** Otherwise: long enough for the engine to lose its core without the link falling idle. */
  private static final double STREAMING_SECONDS = 0.02;

  /** What is left, at each review, of the time that was added when the socket ran dry. */
  private static final double DECAY = 0.99;

  private static final long REVIEW_NANOS = 10_000_000;

  /** For how long what a connection does is taken to go on. */
  private static final long MEMORY_NANOS = 100_000_000;

  private final Timers timers;
  private final Stream stream;
  private final int largestBatchBytes;
  private int batchBytes;
  private int unsentBytes = Integer.MAX_VALUE;
  private double promptSeconds = PROMPT_SECONDS;
  private int lastUser;
  private long nextReview;
  private long sharedUntil = -1;
  private long promptUntil = -1;
  private long smallUntil = -1;

  Sharing(Timers timers, Stream stream, LinkSizes sizes) {
    this.timers = timers;
    this.stream = stream;
    largestBatchBytes = sizes.batchBytes();
    batchBytes = largestBatchBytes;
  }

  void onUse(int connection) {
    if (connection != lastUser) {
      if (lastUser != 0) {
        sharedUntil = timers.now() + MEMORY_NANOS;
      }
      lastUser = connection;
    }
  }

  /** For a connection that has sent more in a turn than may go out of turn. */
  void onStreaming(Seat seat) {
    seat.streamingUntil = timers.now() + MEMORY_NANOS;
  }

  /** For a connection that has just sent all that it had. */
  void onDrained(Seat seat) {
    if (isShared() && timers.now() >= seat.streamingUntil) {
      promptUntil = timers.now() + MEMORY_NANOS;
      smallUntil = timers.now() < seat.landingUntil ? smallUntil : promptUntil;
    }
  }

  /** For a connection that receives bulk, so that what little it sends is only for that. */
  void onLanding(Seat seat) {
    seat.landingUntil = timers.now() + MEMORY_NANOS;
  }

  /** Whether a connection with no bulk either way shares the link. It must wait for no mover. */
  boolean hasSmallTraffic() {
    return timers.now() < smallUntil;
  }

  /** Before a batch is written. Small ones queue nothing, and so cost no system call here. */
  void onBatch(int bytes) {
    if (timers.now() >= nextReview && bytes >= Math.min(LEAST_BATCH_BYTES, batchBytes) / 2) {
      nextReview = timers.now() + REVIEW_NANOS;
      promptSeconds = Math.max(PROMPT_SECONDS, DECAY * promptSeconds);
      review();
    }
  }

  /** If a socket that was full has run dry, the engine came too late: it is short of a core. */
  void onRoom() {
    if (isPrompt() && promptSeconds < STREAMING_SECONDS && stream.hasRunDry()) {
      promptSeconds = Math.min(2 * promptSeconds, STREAMING_SECONDS);
      review();
    }
  }

  boolean isShared() {
    return timers.now() < sharedUntil;
  }

  /** Whether a connection that sends little shares the link. */
  boolean isPrompt() {
    return timers.now() < promptUntil;
  }

  int batchBytes() {
    return batchBytes;
  }

  /** What one connection may send in its turn. */
  int pieceBytes() {
    return isShared() ? Math.min(batchBytes, LARGEST_PIECE_BYTES) : batchBytes;
  }

  private void review() {
    boolean prompt = isPrompt();
    double wanted = stream.bytesPerSecond() * (prompt ? promptSeconds : STREAMING_SECONDS);
    int unsent = Math.max(2 * LEAST_BATCH_BYTES, (int) wanted);
    batchBytes = Math.min(unsent / 2, prompt ? largestBatchBytes / 4 : largestBatchBytes);
    if (Math.abs(unsent - unsentBytes) > unsentBytes / 8) {
      unsentBytes = unsent;
      stream.limitUnsent(unsent);
    }
  }
}
