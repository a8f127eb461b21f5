package io.mpxyd.daemon.proxy.out;

/** How far proxy-out is in its life. */
enum State {
  UNOPENED,
  SENDING,
  /** The peer skips WRs until it asks for a rewind. */
  HELD,
  /** Nothing more is sent, and all that is posted fails. */
  FLUSHING
}
