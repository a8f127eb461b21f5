package io.mpxyd.daemon.fabric;

/** How one connection's traffic crosses a link, or stays on this host. Each kind has its own. */
public interface Frames {
  /**
   * Adds frames until the budget is used up; with none, only what carries no data. Returns whether
   * there may be more.
   */
  boolean write(Outflow link);

  /** Whether data is due that the other end has asked for, and so takes that end's turns. */
  boolean owesResults();

  /** Like {@link #write}, for that data. */
  boolean writeResults(Outflow link);

  /** A frame has come, whose header lies at that offset. Payload that it leaves is discarded. */
  void onHeader(Inflow link, int at);

  /**
   * Hands about so many bytes to the other end, which is on this host, and fetches the results that
   * it owes. Returns the cost in bytes, without any copy that is left for later.
   */
  int deliverTo(Frames other, int budgetBytes, LaterCopy later);
}
