package io.mpxyd.provider;

import java.time.Duration;
import java.util.Optional;

/** A port of the daemon on which this program takes connections. */
public interface Listener extends AutoCloseable {
  /** The address that other hosts can dial, or {@code local/PORT} if the daemon serves none. */
  Address address();

  /** Waits for a request and accepts it with default options; throws on time-out. */
  default Endpoint accept(Duration timeout) {
    return accept(timeout, EndpointOptions.defaults());
  }

  /**
   * Waits for a request and accepts it, passing over any whose sender has left. The time-out bounds
   * the wait for a request. Our daemon then has at least a second to take it up, and the two
   * daemons at least {@link AdapterOptions#timeout(Duration)} for their round trip.
   */
  Endpoint accept(Duration timeout, EndpointOptions options);

  /** Waits for a request, for the caller to inspect and answer. Empty on time-out. */
  Optional<ConnectionRequest> awaitRequest(Duration timeout);

  /** Frees the port and refuses unanswered requests. Accepted connections go on. */
  @Override
  void close();
}
