package io.mpxyd.daemon.stats;

/** A link's condition, as an administrator sees it. */
public enum LinkState {
  CONNECTING,
  UP,
  /** The network or the peer takes no more bytes for now. */
  FULL,
  /** Nothing has been heard for half the time-out. */
  SILENT
}
