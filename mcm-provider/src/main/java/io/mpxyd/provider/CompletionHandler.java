package io.mpxyd.provider;

/**
 * Takes what a {@link CompletionQueue} holds, on the draining thread. A handler may post, answer
 * requests and close things. If it throws, that entry counts as handled and the rest stay queued.
 */
@FunctionalInterface
public interface CompletionHandler {
  /** A request has ended. */
  void onCompletion(Completion completion);

  /** A peer has dialled a listener that reports to this queue. By default it is rejected. */
  default void onConnectionRequest(ConnectionRequest request) {
    request.reject(new byte[0]);
  }

  /** A started connect or accept has succeeded. This precedes the endpoint's completions. */
  default void onConnect(Endpoint endpoint) {}

  /**
   * A connection has ended, or a started one has failed. This comes once, after the endpoint's last
   * completion. The endpoint must still be closed.
   */
  default void onDisconnect(Endpoint endpoint, Disconnect disconnect) {}
}
