package io.mpxyd.daemon.config;

/** What clients and peers can use up, each with the key that limits it. */
public enum Quota {
  CLIENTS("limit_clients", "clients", 4096, 4096),
  REGIONS("limit_regions", "regions", 16_384, 32_768),
  MAPPED_BYTES("limit_mapped_bytes", "bytes of regions", 1L << 40, 4L << 40),
  ENDPOINTS("limit_endpoints", "endpoints", 32_768, 49_152),
  QUEUE_BYTES("limit_queue_bytes", "bytes of queues", 1L << 30, 2L << 30),
  WATCHED_RINGS("limit_watched_rings", "watched rings", 0, 0),
  HANDLES("limit_handles", "grants, zones and queues", 1 << 20, 1 << 21),
  LISTENERS("limit_listeners", "listeners", 4096, 16_384),
  DIALS("limit_dials", "daemons being dialled", 1024, 2048),
  PENDING_REQUESTS("limit_pending_requests", "unanswered connection requests", 65_536, 131_072),
  BANDWIDTH("limit_bandwidth", "bytes a second", Allowance.NONE, Allowance.NONE),
  PEER_LINKS("limit_peer_links", "links", 1024, 1024),
  PEER_HANDSHAKES("limit_peer_handshakes", "handshakes in progress", 128, 128);

  public final String key;

  /** What it counts, in the plural. */
  public final String things;

  private final long perClient;
  private final long perUser;

  Quota(String key, String things, long perClient, long perUser) {
    this.key = key;
    this.things = things;
    this.perClient = perClient;
    this.perUser = perUser;
  }

  Allowance fallback() {
    return new Allowance(perClient, perUser);
  }
}
