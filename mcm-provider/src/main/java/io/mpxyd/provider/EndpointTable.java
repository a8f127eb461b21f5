package io.mpxyd.provider;

import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * An adapter's endpoints: by the daemon's ids for events, and by our own tokens for completions.
 */
final class EndpointTable {
  private final Map<Integer, RingEndpoint> byQueuePair = new ConcurrentHashMap<>();
  private volatile @Nullable RingEndpoint[] byToken = new RingEndpoint[16];

  synchronized void add(RingEndpoint endpoint) {
    int token = endpoint.token();
    @Nullable RingEndpoint[] table =
        token < byToken.length ? byToken : Arrays.copyOf(byToken, 2 * token);
    table[token] = endpoint;
    byToken = table;
    byQueuePair.put(endpoint.queuePair, endpoint);
  }

  synchronized void remove(RingEndpoint endpoint) {
    byToken[endpoint.token()] = null;
    byQueuePair.remove(endpoint.queuePair);
  }

  @Nullable RingEndpoint byToken(int token) {
    return byToken[token];
  }

  Optional<RingEndpoint> byQueuePair(int id) {
    return Optional.ofNullable(byQueuePair.get(id));
  }

  Collection<RingEndpoint> all() {
    return byQueuePair.values();
  }
}
