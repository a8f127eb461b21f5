package io.mpxyd.daemon.stats;

/** Why an endpoint makes no progress, and since when by the engine's time. */
public record Stall(Reason reason, long since) {
  /** If several apply, the first is given: it is the one nearest to the program. */
  public enum Reason {
    COMPLETION_QUEUE_FULL,
    NOT_COPIED,
    OVER_BUDGET,
    NO_RECEIVE,
    NO_PEER_RECEIVE,
    LINK_FULL,
    WR_RING_FULL,
    NO_ANSWER
  }
}
