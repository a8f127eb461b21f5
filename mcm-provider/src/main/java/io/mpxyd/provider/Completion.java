package io.mpxyd.provider;

/** How one request ended. Valid only inside the handler that is given it. */
public interface Completion {
  /** What was asked for. */
  enum Operation {
    /** A send. */
    SEND,
    /** An RDMA write. */
    WRITE,
    /** An RDMA read. */
    READ,
    /** A fetch-and-add. */
    FETCH_AND_ADD,
    /** A compare-and-swap. */
    COMPARE_AND_SWAP,
    /** A receive: filled by a send, unless it failed. */
    RECEIVE,
    /** A receive taken by a write with an immediate. Its own buffer is untouched. */
    RECEIVE_WRITE
  }

  /** The outcome. All but the first mean that the connection has ended. */
  enum Status {
    /** The target's memory holds the data. */
    SUCCESS,
    /** The connection ended first. The disconnect event says why. */
    FLUSHED,
    /** The message was longer than the receive. Both sides get this. */
    RECEIVE_TOO_SMALL,
    /** The key is unknown, closed or of another zone, or does not cover the range or the right. */
    REMOTE_ACCESS_DENIED,
    /** The word of an atomic is not aligned to 8 bytes in its region. */
    MISALIGNED,
    /** A region that the request or the peer's receive needed was closed. */
    REGION_CLOSED
  }

  /** The id that the request was posted with. */
  long id();

  /**
   * The endpoint that the request was posted on, or that took the shared receive.
   *
   * @throws ProxyException for a receive flushed from a {@link ReceiveQueue} itself, which has none
   */
  Endpoint endpoint();

  /** What was asked for. */
  Operation operation();

  /** The outcome. */
  Status status();

  /** Whether the status is {@link Status#SUCCESS}. */
  boolean succeeded();

  /**
   * Whether a failed request may have taken effect, wholly or in part. Its target range is then
   * undefined. If false, a failed request changed nothing.
   */
  boolean deliveryUnknown();

  /** The bytes moved: for a receive, the length of the whole message or write. 0 on failure. */
  int length();

  /** Whether a receive came with an immediate. */
  boolean hasImmediate();

  /** The sender's immediate, or 0. */
  int immediate();

  /** What the word held before a successful atomic. */
  long previousValue();

  /** Throws a {@link ProxyException} with the cause and the remedy, unless it succeeded. */
  void requireSuccess();
}
