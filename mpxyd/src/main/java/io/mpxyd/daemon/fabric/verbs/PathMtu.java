package io.mpxyd.daemon.fabric.verbs;

/**
 * The largest packet that has gone to another port and back. A switch between two ports may take
 * less than they do, and a queue pair would then pass small messages and fail on the first large
 * one.
 */
final class PathMtu {
  /** As verbs numbers them. The one below, of 256 bytes, cannot carry our CM datagram. */
  static final int LEAST = 2;

  /** A size that has been missed so often was not just unlucky. */
  private static final int ROUNDS_TO_GIVE_UP = 3;

  private int proven;
  private int best;
  private int rounds;

  /** 0 until there has been a proof. */
  int proven() {
    return proven;
  }

  void beginAttempt() {
    best = 0;
    rounds = 0;
  }

  /** The least size to try in this round, as well as all above it that the ports take. */
  int beginRound(int ofPorts) {
    return rounds++ == 0 ? expected(ofPorts) : LEAST;
  }

  void onEcho(int mtu) {
    best = Math.max(best, mtu);
  }

  /** Takes the best echo for the path's size, unless a larger one may yet come. */
  boolean conclude(int ofPorts) {
    boolean sure = best >= expected(ofPorts) || (best > 0 && rounds > ROUNDS_TO_GIVE_UP);
    if (sure) {
      proven = Math.min(best, ofPorts);
    }
    return sure;
  }

  private int expected(int ofPorts) {
    return proven == 0 ? ofPorts : Math.min(proven, ofPorts);
  }
}
