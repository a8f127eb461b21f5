package io.mpxyd.daemon.config;

/**
 * Ring depths, the segment size and the connection manager's timers.
 *
 * @param txDepth slots in a connection's WC ring: a power of two from 2 to 65536
 * @param rxDepth slots in its WR ring, likewise; the peer may have one fewer WRs unanswered
 * @param segmentBytes the largest payload of one WR, at most 8 MiB
 * @param retryCount transmissions of a REQ or a REP, the first included
 * @param logsCounters whether the counters are logged whenever a client leaves
 * @param pairsAcrossUsers whether pairs of different users may connect by their numbers
 */
public record ProxySettings(
    int txDepth,
    int rxDepth,
    int segmentBytes,
    int requestTimeoutMs,
    int replyTimeoutMs,
    int retryCount,
    boolean logsCounters,
    boolean pairsAcrossUsers) {
  public static final ProxySettings DEFAULTS =
      new ProxySettings(4096, 16_384, 1 << 20, 4000, 2000, 10, false);

  public ProxySettings(
      int txDepth,
      int rxDepth,
      int segmentBytes,
      int requestTimeoutMs,
      int replyTimeoutMs,
      int retryCount,
      boolean logsCounters) {
    this(
        txDepth,
        rxDepth,
        segmentBytes,
        requestTimeoutMs,
        replyTimeoutMs,
        retryCount,
        logsCounters,
        false);
  }
}
