package io.mpxyd.daemon.cm;

/** A client's side of a listening port. */
public interface Listener {
  /** False while the port is only bound. */
  default boolean isListening() {
    return true;
  }

  /** False if its backlog is full. Otherwise it must accept or reject the request in the end. */
  boolean offer(CmConnection request);

  /** The requester has left. */
  void onWithdrawn(CmConnection request);
}
