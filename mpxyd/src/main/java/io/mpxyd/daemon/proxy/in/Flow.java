package io.mpxyd.daemon.proxy.in;

/** What becomes of the WRs that arrive. In all but the first, they are skipped. */
enum Flow {
  PLACING,
  BEFORE_RTU,
  /** For a receive, or for the client's copies. */
  HELD,
  OVER_BUDGET,
  /** The wait is over, and it goes on when the first WR that it skipped comes again. */
  REWINDING
}
