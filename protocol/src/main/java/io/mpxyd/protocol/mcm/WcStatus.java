package io.mpxyd.protocol.mcm;

/** How a work request ended, with verbs' numbers. */
public final class WcStatus {
  public static final int SUCCESS = 0;

  /** On a receive: it was too small. */
  public static final int LOCAL_LENGTH = 1;

  /** An upstream peer has no such operation, or takes no message of that size. */
  public static final int NOT_SUPPORTED = 2;

  /** The request names a region that is unknown or closed, or a range outside it. */
  public static final int LOCAL_PROTECTION = 4;

  public static final int FLUSHED = 5;

  /** The peer's receive was too small, or the word of an atomic is misaligned. */
  public static final int REMOTE_INVALID_REQUEST = 9;

  public static final int REMOTE_ACCESS = 10;

  /** The peer's receive names memory that the peer no longer has. */
  public static final int REMOTE_OPERATION = 11;

  /** Of a numbered pair: its peer is not there. */
  public static final int RETRY_EXCEEDED = 12;

  /** Of a numbered pair: its peer posted no receive in time. */
  public static final int RNR_RETRY_EXCEEDED = 13;

  private WcStatus() {}
}
