package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Completion.Operation;
import io.mpxyd.provider.Completion.Status;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Disconnect;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ProxyException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Drains one queue and keeps copies. It fails on any event that is repeated or out of order. */
public final class Journal implements CompletionHandler {
  /** A completion. The endpoint is null if it has none, and the failure if it succeeded. */
  public record Entry(
      long id,
      Operation operation,
      Status status,
      int length,
      Integer immediate,
      long previousValue,
      boolean deliveryUnknown,
      Endpoint endpoint,
      ProxyException failure) {}

  final List<Entry> entries = new ArrayList<>();
  final List<ConnectionRequest> requests = new ArrayList<>();
  final Set<Endpoint> connects = new HashSet<>();
  final Map<Endpoint, Disconnect> disconnects = new HashMap<>();
  private final Set<Endpoint> completed = new HashSet<>();
  private final CompletionQueue queue;
  private int read;

  Journal(CompletionQueue queue) {
    this.queue = queue;
  }

  void until(java.util.function.BooleanSupplier condition) {
    long deadline = System.nanoTime() + SystemTestBase.PATIENCE.toNanos();
    while (!condition.getAsBoolean()) {
      long left = deadline - System.nanoTime();
      if (left <= 0) {
        throw new AssertionError(
            "still waiting after %d completions and %s".formatted(entries.size(), disconnects));
      }
      queue.await(this, Duration.ofNanos(left));
    }
  }

  public Entry next() {
    return next(1).get(0);
  }

  List<Entry> next(int count) {
    until(() -> entries.size() >= read + count);
    read += count;
    return List.copyOf(entries.subList(read - count, read));
  }

  /** The ids of the next completions, which must all be successes. */
  public List<Long> successes(int count) {
    List<Entry> next = next(count);
    assertThat(next).filteredOn(entry -> entry.status() != Status.SUCCESS).isEmpty();
    return next.stream().map(Entry::id).toList();
  }

  Disconnect disconnectOf(Endpoint endpoint) {
    until(() -> disconnects.containsKey(endpoint));
    return disconnects.get(endpoint);
  }

  /** All that has not been read yet, up to that endpoint's disconnect. */
  List<Entry> restOf(Endpoint endpoint) {
    disconnectOf(endpoint);
    return next(entries.size() - read);
  }

  @Override
  public void onCompletion(Completion completion) {
    Endpoint endpoint = endpointOf(completion);
    assertThat(disconnects.get(endpoint)).as("a disconnect before a completion").isNull();
    completed.add(endpoint);
    entries.add(
        new Entry(
            completion.id(),
            completion.operation(),
            completion.status(),
            completion.length(),
            completion.hasImmediate() ? completion.immediate() : null,
            completion.previousValue(),
            completion.deliveryUnknown(),
            endpoint,
            completion.succeeded()
                ? null
                : catchThrowableOfType(ProxyException.class, completion::requireSuccess)));
  }

  @Override
  public void onConnectionRequest(ConnectionRequest request) {
    requests.add(request);
  }

  @Override
  public void onConnect(Endpoint endpoint) {
    assertThat(completed).as("completions before the connect").doesNotContain(endpoint);
    assertThat(connects.add(endpoint)).as("the first connect").isTrue();
  }

  @Override
  public void onDisconnect(Endpoint endpoint, Disconnect disconnect) {
    assertThat(disconnects.put(endpoint, disconnect)).as("an earlier disconnect").isNull();
  }

  private static Endpoint endpointOf(Completion completion) {
    try {
      return completion.endpoint();
    } catch (ProxyException flushedFromASharedQueue) {
      return null;
    }
  }
}
