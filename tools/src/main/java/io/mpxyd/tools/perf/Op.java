package io.mpxyd.tools.perf;

import java.util.Locale;

/** The request that is measured. */
public enum Op {
  SEND,
  WRITE,
  WRITE_IMM,
  READ,
  FETCH_ADD;

  /** Whether it carries data to the peer, as opposed to fetching some. */
  boolean pushes() {
    return this != READ && this != FETCH_ADD;
  }

  boolean takesReceive() {
    return this == SEND || this == WRITE_IMM;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
