package io.mpxyd.provider;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An adapter's endpoints: by the daemon's ids for events, and by our own tokens for completions.
 * Under the monitor's lock, but any thread may look a token up.
 */
final class EndpointTable {
  private final Map<Integer, RingEndpoint> byQueuePair = new HashMap<>();
  private volatile @Nullable RingEndpoint[] byToken = new RingEndpoint[16];

  void add(RingEndpoint endpoint) {
    int token = endpoint.token();
    @Nullable RingEndpoint[] table =
        token < byToken.length ? byToken : Arrays.copyOf(byToken, 2 * token);
    table[token] = endpoint;
    byToken = table;
  }

  void addQueuePair(RingEndpoint endpoint) {
    byQueuePair.put(endpoint.connection.queuePair(), endpoint);
  }

  void remove(RingEndpoint endpoint) {
    byToken[endpoint.token()] = null;
    if (endpoint.connection.pair.made.value() != null) {
      byQueuePair.remove(endpoint.connection.queuePair());
    }
  }

  @Nullable RingEndpoint byToken(int token) {
    return byToken[token];
  }

  Optional<RingEndpoint> byQueuePair(int id) {
    return Optional.ofNullable(byQueuePair.get(id));
  }

  List<RingEndpoint> all() {
    return Stream.of(byToken).filter(Objects::nonNull).toList();
  }
}
