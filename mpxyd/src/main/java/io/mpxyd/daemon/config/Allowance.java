package io.mpxyd.daemon.config;

/** The most of one thing that a client may have, and all the clients of one user together. */
public record Allowance(long perClient, long perUser) {
  /** In place of a number: there is no limit. */
  public static final long NONE = Long.MAX_VALUE;
}
