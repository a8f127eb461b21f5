package io.mpxyd.daemon.proxy;

/** A numbered pair's retry counts and timers, as verbs codes them, and the waits that they make. */
public final class Retries {
  public static final int MOST_COUNT = 7;
  public static final int MOST_CODE = 31;
  static final long FOR_EVER = -1;

  private static final long TIMEOUT_UNIT_NANOS = 4096;
  private static final long RNR_UNIT_NANOS = 10_000;

  /** Programs choose their counts for an adapter, which never waits for a core. */
  private static final long RNR_GRACE_NANOS = 40_000_000;

  public int timeout;
  public int count;
  public int rnrCount = MOST_COUNT;
  public int rnrTimer;

  /** How long a send waits for its peer to be there. */
  long peerPatienceNanos() {
    return timeout == 0 ? FOR_EVER : (count + 1) * (TIMEOUT_UNIT_NANOS << timeout);
  }

  /** How long a send waits for a receive, at a peer with that timer. */
  long receivePatienceNanos(int code) {
    if (rnrCount == MOST_COUNT) {
      return FOR_EVER;
    }
    // The codes from 1 stand for 1, 2, 3, 4, 6, 8, 12 and so on, and 0 comes after 31.
    int step = code == 0 ? MOST_CODE + 1 : code;
    long units = step == 1 ? 1 : (2L + step % 2) << (step / 2 - 1);
    return rnrCount == 0 ? 0 : rnrCount * units * RNR_UNIT_NANOS + RNR_GRACE_NANOS;
  }
}
