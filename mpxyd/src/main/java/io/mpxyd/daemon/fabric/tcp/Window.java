package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.time.Timers;

/**
 * Keeps short the queues beyond our socket, in a shaper, a proxy or the peer, for as long as that
 * costs no throughput. It is open at first, which shows what TCP delivers. Then it narrows to what
 * the empty path holds, and opens again once it has fallen behind: then the delay was not of our
 * making. PINGs at the ends of batches tell it what has arrived.
 */
final class Window {
  /** The part of the open rate that it must keep up, and for how long it may lack all of that. */
  private static final double KEPT = 0.9;

  /**
   * Less will do while small messages get through many times sooner for it. The queue was ours
   * then, and on a busy host it is their own work that slows the bulk.
   */
  private static final double KEPT_FOR_PROMPTNESS = 0.5;

  private static final int TIMES_SOONER = 8;

  private static final long LEAST_PATIENCE_NANOS = 20_000_000;

  /** Beyond the empty path's round trip: while small messages share the link, and otherwise. */
  private static final long PROMPT_NANOS = 300_000;

  private static final long STREAMING_NANOS = 700_000;

  private static final long LEAST_ROUND_NANOS = 5_000_000;
  private static final long LEAST_OPEN_NANOS = 100_000_000;
  private static final long LONGEST_PHASE_NANOS = 3_200_000_000L;

  /** TCP finds its rate in fewer. */
  private static final int LEAST_OPEN_ROUNDS = 12;

  private static final int MARKS = 64;

  private final Timers timers;
  private final int leastBytes;

  // The PINGs that are out, oldest first, and how much had been written with each.
  private final long[] markTimes = new long[MARKS];
  private final long[] markBytes = new long[MARKS];
  private int firstMark;
  private int marks;

  private long written;
  private long arrived;
  private boolean busy;
  private boolean narrow;
  private boolean peerIsNarrow;
  private long limitBytes;
  private long phaseStart;
  private long pauseNanos = LEAST_OPEN_NANOS;
  private long nextTry;
  private int openRounds;

  /** In bytes a nanosecond. */
  private double openRate;

  private double openTripNanos;
  private double lackingBytes;
  private long roundStart;
  private long roundStartBytes;
  private long roundsLeastTripNanos;
  private boolean heldThisRound;
  private long leastRoundTripNanos = Long.MAX_VALUE;

  /** Whether a PING has had the path to itself while the link was busy. */
  private boolean knowsEmptyPath;

  Window(Timers timers, LinkSizes sizes) {
    this.timers = timers;
    leastBytes = Math.max(sizes.batchBytes() / 32, 256);
  }

  boolean isNarrow() {
    return narrow;
  }

  boolean hasRoom() {
    boolean room = !narrow || marks == 0 || (knowsEmptyPath && inFlight() < limitBytes);
    heldThisRound |= !room;
    return room;
  }

  /** A batch counts until its end is answered, so several must fit. */
  int batchBytes() {
    long bytes = Math.max(leastBytes / 2, knowsEmptyPath ? limitBytes / 4 : 0);
    return (int) Math.min(narrow ? bytes : Long.MAX_VALUE, Integer.MAX_VALUE);
  }

  /** For a batch that ends with a PING of this moment. */
  void onMarked(int bytes) {
    long now = timers.now();
    if (!busy) {
      busy = true;
      phaseStart = narrow ? phaseStart : now;
      startRound();
    }
    written += bytes;
    if (marks == 0 || (marks < MARKS && markTimes[mark(marks - 1)] != now)) {
      marks++;
    }
    markTimes[mark(marks - 1)] = now;
    markBytes[mark(marks - 1)] = written;
  }

  /** Only a link that stays busy shows what its path delivers. */
  void onPong(long token, long roundTripNanos, boolean moreWaits, boolean prompt) {
    leastRoundTripNanos = Math.min(leastRoundTripNanos, roundTripNanos);
    roundsLeastTripNanos = Math.min(roundsLeastTripNanos, roundTripNanos);
    while (marks > 0 && markTimes[firstMark] <= token) {
      arrived = markBytes[firstMark];
      firstMark = mark(1);
      marks--;
    }
    if (narrow && !knowsEmptyPath) {
      knowsEmptyPath = token > phaseStart;
      startRound();
    }
    if (marks == 0 && !moreWaits) {
      busy = false;
      openRounds = 0;
    } else if (busy
        && timers.now() - roundStart >= Math.max(LEAST_ROUND_NANOS, leastRoundTripNanos)) {
      endRound(prompt);
    }
  }

  /**
   * Each direction's queue delays the other's answers, so the two narrow together or not at all.
   */
  void onPing(boolean fromNarrow) {
    if (fromNarrow && !peerIsNarrow && !narrow && openRounds >= LEAST_OPEN_ROUNDS / 3) {
      narrow();
    } else if (!fromNarrow && peerIsNarrow && narrow) {
      open();
    }
    peerIsNarrow = fromNarrow;
  }

  private void endRound(boolean prompt) {
    long nanos = timers.now() - roundStart;
    long age = timers.now() - phaseStart;
    double rate = (double) (arrived - roundStartBytes) / nanos;
    double delayNanos = 1.25 * leastRoundTripNanos + (prompt ? PROMPT_NANOS : STREAMING_NANOS);
    if (narrow) {
      boolean pays = prompt && roundsLeastTripNanos < openTripNanos / TIMES_SOONER;
      double lacking = ((pays ? KEPT_FOR_PROMPTNESS : KEPT) * openRate - rate) * nanos;
      lackingBytes = Math.max(0, lackingBytes + (heldThisRound ? lacking : Math.min(lacking, 0)));
      if (lackingBytes > openRate * Math.max(LEAST_PATIENCE_NANOS, 2 * delayNanos)
          || age >= LONGEST_PHASE_NANOS) {
        open();
      }
    } else {
      openRate += (rate - openRate) / Math.min(++openRounds, 8);
      openTripNanos += (roundsLeastTripNanos - openTripNanos) / Math.min(openRounds, 8);
      if (openRounds >= LEAST_OPEN_ROUNDS && age >= LEAST_OPEN_NANOS && timers.now() >= nextTry) {
        narrow();
      }
    }
    limitBytes = Math.max(leastBytes, (long) (Math.max(rate, openRate) * delayNanos));
    startRound();
  }

  private void narrow() {
    narrow = true;
    lackingBytes = 0;
    phaseStart = timers.now();
  }

  /** Each try that fails soon puts the next one off for longer. */
  private void open() {
    boolean failedSoon = timers.now() - phaseStart < 2 * LEAST_OPEN_NANOS + 8 * leastRoundTripNanos;
    pauseNanos = failedSoon ? Math.min(4 * pauseNanos, LONGEST_PHASE_NANOS) : LEAST_OPEN_NANOS;
    nextTry = timers.now() + pauseNanos;
    narrow = false;
    openRounds = 0;
    phaseStart = timers.now();
  }

  private void startRound() {
    roundStart = timers.now();
    roundStartBytes = arrived;
    heldThisRound = false;
    roundsLeastTripNanos = Long.MAX_VALUE;
  }

  private long inFlight() {
    return written - arrived;
  }

  private int mark(int index) {
    return (firstMark + index) % MARKS;
  }
}
