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
    BANDWIDTH_LIMIT,
    LINK_FULL,
    WR_RING_FULL,
    NO_ANSWER
  }

  /** What the endpoint's program can do about it. */
  public String remedy() {
    return switch (reason) {
      case COMPLETION_QUEUE_FULL, OVER_BUDGET -> "take its completions";
      case NOT_COPIED -> "see what holds up this program's copies of registered buffers";
      case NO_RECEIVE -> "post receives for the peer's messages";
      case NO_PEER_RECEIVE -> "check that the peer posts receives";
      case BANDWIDTH_LIMIT -> "send less, or have limit_bandwidth raised";
      case LINK_FULL, WR_RING_FULL -> "check the network and the peer's daemon";
      case NO_ANSWER -> "check that the peer's program and daemon are not stopped";
    };
  }
}
