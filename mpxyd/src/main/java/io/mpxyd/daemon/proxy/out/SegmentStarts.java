package io.mpxyd.daemon.proxy.out;

import io.mpxyd.daemon.proxy.ring.Headroom;

/** Where in its request each unanswered WR but the first begins, so that a rewind can go there. */
final class SegmentStarts {
  /** So many take less room than the request whose headroom pays for them. */
  static final int PER_REQUEST = 4;

  private static final int[] NONE = new int[0];

  private int[] starts = NONE;

  /** Those of the WRs after the answered one are kept. */
  void put(long wr, int start, long answered) {
    if (wr - answered > starts.length) {
      int[] larger = new int[2 * Integer.highestOneBit((int) (wr - answered))];
      for (long kept = answered + 1; kept <= answered + starts.length; kept++) {
        larger[(int) kept & (larger.length - 1)] = get(kept);
      }
      starts = larger;
    }
    starts[(int) wr & (starts.length - 1)] = start;
  }

  /** Once no WR is unanswered. */
  void trim() {
    if (starts.length > 2 * PER_REQUEST * Headroom.OWN) {
      starts = NONE;
    }
  }

  int get(long wr) {
    return starts[(int) wr & (starts.length - 1)];
  }
}
