package io.mpxyd.protocol;

/** Bounds that the protocols fix. */
public final class Limits {
  public static final int MAX_MESSAGE_BYTES = 1 << 30;
  public static final int MAX_SPANS = 4;

  /**
   * A request with more than {@link #MAX_SPANS} goes through staging, and so has one on a fabric.
   */
  public static final int MAX_NUMBERED_SPANS = 17;

  public static final int ANNEX_BYTES = 192;
  public static final int MAX_INLINE_BYTES = 256;
  public static final int MAX_PRIVATE_DATA_BYTES = 64;

  /** The immediate word has 16 bits for a slot. */
  public static final int MAX_DEPTH = 1 << 16;

  /** Of one WR whose target is registered memory. */
  public static final int MAX_STAGED_BYTES = 4 << 20;

  public static final int MAX_COMPLETION_DEPTH = 1 << 20;
  public static final int MAX_RAILS = 8;
  public static final int DEFAULT_DAEMON_PORT = 6868;

  private Limits() {}
}
