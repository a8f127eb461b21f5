package io.mpxyd.daemon.proxy.in;

/** Where proxy-in is in its life. */
enum Phase {
  UNOPENED,
  /** Data can overtake the RTU. It is skipped, and asked for afterwards. */
  AWAITING_RTU,
  OPEN,
  /** It places nothing more, but still answers what it has placed. */
  STOPPED,
  /** Its receives are shared, and so outlast it. */
  ENDED,
  /** It has ended, and every receive that is posted fails. */
  FLUSHING
}
