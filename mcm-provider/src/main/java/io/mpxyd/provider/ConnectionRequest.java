package io.mpxyd.provider;

import java.time.Duration;

/** A peer's wish to connect. Answer it once, from any thread; until then it fills the backlog. */
public interface ConnectionRequest {
  /** The listener that was dialled. */
  Listener listener();

  /** The requester's host and daemon, with the port that its daemon chose for this connection. */
  Address peer();

  /**
   * The numeric id of the user who runs the requester, from its host's kernel. From another host it
   * is that daemon's word, and in that host's numbering. A peer that runs OFED DAPL does not say,
   * and has 4294967295.
   */
  long peerUid();

  /** A copy of the 0 to 64 bytes that the requester sent. */
  byte[] privateData();

  /** Accepts, and returns once the connection stands. Throws if the requester has left. */
  Endpoint accept(EndpointOptions options);

  /**
   * Accepts, and returns once the connection stands.
   *
   * @throws ProxyException {@link ErrorCode#TIMED_OUT}, having rejected or aborted it
   */
  Endpoint accept(EndpointOptions options, Duration timeout);

  /**
   * Accepts without waiting for the peer. The outcome is {@link CompletionHandler#onConnect} or
   * {@link CompletionHandler#onDisconnect}. Requests may be posted at once. It waits for our own
   * daemon, unless the options are {@link EndpointOptions#nonBlocking()}.
   */
  Endpoint startAccept(EndpointOptions options);

  /** Refuses, with up to 64 bytes that the requester finds in its {@link RejectedException}. */
  void reject(byte[] privateData);
}
