package io.mpxyd.daemon.stats;

/** An endpoint's life, as an administrator sees it. */
public enum EndpointState {
  CONNECTING,
  CONNECTED,
  CLOSING,
  ENDED,
  /** A datagram pair, which has no connection. */
  DATAGRAMS,
  /** A stream that stands. */
  STREAM
}
