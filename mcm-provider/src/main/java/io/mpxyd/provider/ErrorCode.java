package io.mpxyd.provider;

/** The kinds of {@link ProxyException}. */
public enum ErrorCode {
  /** An argument is malformed, out of range, or belongs to another adapter. */
  INVALID_ARGUMENT,
  /** The object has been closed. */
  CLOSED,
  /** Something else still uses it: a port, a zone, or a queue that another thread is draining. */
  IN_USE,
  /** The time ran out. */
  TIMED_OUT,
  /** The waiting thread was interrupted, and still is. */
  INTERRUPTED,
  /** No daemon answers at the socket. */
  NO_DAEMON,
  /** The socket's permissions, or a daemon's settings or administrator, forbid it. */
  NOT_PERMITTED,
  /**
   * The parties share no version, an upstream peer lacks the operation, or the platform is unfit.
   */
  UNSUPPORTED,
  /**
   * This program's daemon has stopped or died, or has dropped or evicted it. Open a new adapter.
   */
  DAEMON_LOST,
  /** Memory, descriptors, ports or a limit of the daemon ran out. */
  NO_RESOURCES,
  /** The receive queue is at its depth. */
  QUEUE_FULL,
  /** The send queue stays full until the calling thread drains the completion queue. */
  UNPOLLED_COMPLETIONS,
  /** The host's name does not resolve, or its daemon cannot be reached. */
  UNREACHABLE,
  /** The two daemons could not prove to each other that they belong to one cluster. */
  AUTHENTICATION_FAILED,
  /** Nobody listens on that port. */
  NO_LISTENER,
  /** The listener has too many unanswered requests. */
  BACKLOG_FULL,
  /** The listening program said no: see {@link RejectedException}. */
  REJECTED,
  /** One side closed the connection in order. */
  DISCONNECTED,
  /** One side aborted the connection. */
  ABORTED,
  /** The peer's program, its daemon or the link to it went away. */
  PEER_LOST,
  /** A message was longer than its receive. */
  RECEIVE_TOO_SMALL,
  /** A key, range or right was wrong. */
  REMOTE_ACCESS_DENIED,
  /** An atomic's word was not aligned to 8 bytes. */
  MISALIGNED,
  /** A region was closed while a request needed it. */
  REGION_CLOSED,
  /** The other party broke the protocol. */
  PROTOCOL_ERROR
}
