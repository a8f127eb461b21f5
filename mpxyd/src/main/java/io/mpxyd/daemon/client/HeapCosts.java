package io.mpxyd.daemon.client;

import io.mpxyd.daemon.config.Quota;

/** Upper bounds of the heap that each thing takes, with the events about it that nobody reads. */
final class HeapCosts {
  /** Beside its endpoint, and for as long as it outlives that. */
  static final int CONNECTION = 2048;

  /** What a numbered pair takes beyond an endpoint. */
  static final int NUMBER = 1024;

  /** A daemon that a client sends datagrams to, without its feed. */
  static final int DESTINATION = 1024;

  /** A place in a queue of a client without rings: its slots, and its completion's event. */
  static final int SOCKET_SLOT = 768;

  private HeapCosts() {}

  static int of(Quota quota) {
    return switch (quota) {
      case CLIENTS -> 20 << 10;
      case DIALS -> 4096;
      case ENDPOINTS -> 3584;
      case PENDING_REQUESTS -> CONNECTION;
      case REGIONS, LISTENERS -> 512;
      case HANDLES -> 384;
      case WATCHED_RINGS -> 64;
      case MAPPED_BYTES, QUEUE_BYTES, BANDWIDTH, PEER_LINKS, PEER_HANDSHAKES -> 0;
    };
  }
}
