package io.mpxyd.provider;

/** How a connection ended, or why it never stood. */
public interface Disconnect {
  /** The three ways to end. */
  enum Reason {
    /** One side closed after delivering all that it had posted. */
    ORDERLY,
    /** One side aborted or refused, or a request failed. */
    ABORTED,
    /** The peer's program, a daemon or the link between them went away. */
    LOST
  }

  /** Which of the three it was. */
  Reason reason();

  /** The code, the cause and the remedy: what a call on the ended endpoint throws. */
  ProxyException cause();
}
