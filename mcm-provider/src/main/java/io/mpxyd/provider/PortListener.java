package io.mpxyd.provider;

import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixOp;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A listening port, and the requests that have come to it. Guarded by the monitor. */
final class PortListener implements Listener, QueueMember {
  // An accept passes over a request that fails so.
  private static final Set<ErrorCode> REQUESTERS_FAULTS =
      Set.of(ErrorCode.ABORTED, ErrorCode.PEER_LOST);
  private static final Set<ErrorCode> STREAMS_OWN_FAULTS =
      Set.of(
          ErrorCode.ABORTED,
          ErrorCode.PEER_LOST,
          ErrorCode.DISCONNECTED,
          ErrorCode.TIMED_OUT,
          ErrorCode.UNREACHABLE);

  final DaemonAdapter adapter;
  final Handle handle;
  private final Monitor monitor;
  private final @Nullable RingCompletionQueue completions;
  private final Map<Integer, IncomingRequest> unanswered = new HashMap<>();
  private final Queue<IncomingRequest> waiting = new ArrayDeque<>();
  private final Set<Outcome<IncomingRequest>> takers = new LinkedHashSet<>();
  private volatile boolean closed;

  PortListener(
      DaemonAdapter adapter, ByteBuffer request, @Nullable RingCompletionQueue completions) {
    this.adapter = adapter;
    this.completions = completions;
    monitor = adapter.session.monitor;
    handle =
        new Handle(
            adapter.session,
            "listener",
            made -> Mix.message(MixOp.LISTEN_FREE, MixListen.SID.get(made)));
    if (completions != null) {
      completions.requireOpen();
      completions.members.add(this);
      handle.gone.then(() -> completions.members.remove(this));
    }
    handle.undoneBy(this::beginClose).ask(() -> request);
  }

  @Override
  public Address address() {
    return adapter.addressOf(MixListen.SID.get(handle.made.get()));
  }

  @Override
  public Endpoint accept(Duration timeout, EndpointOptions options) {
    return accept(
        timeout,
        options.privateData,
        opening -> adapter.newEndpoint(options, opening),
        any -> true);
  }

  static PortListener own(Listener listener) {
    if (listener instanceof PortListener ours) {
      return ours;
    }
    throw Checks.invalid("that listener was not made by an adapter");
  }

  /** Passes over the requests that are not admitted, which the test must have answered. */
  <T extends Connection.User> T accept(
      Duration timeout,
      byte[] privateData,
      Function<Connection.Opening, T> maker,
      Predicate<IncomingRequest> admits) {
    long deadline = monitor.after(timeout);
    while (true) {
      IncomingRequest request = next(deadline);
      if (request == null) {
        throw new ProxyException(
            ErrorCode.TIMED_OUT,
            "nobody connected to %s within %d ms"
                .formatted(address(), Deadlines.nanos(timeout) / 1_000_000));
      }
      try {
        if (admits.test(request)) {
          return request.acceptAfterWait(privateData, maker, deadline);
        }
      } catch (ProxyException failure) {
        request.rejectUnlessClaimed();
        if (!(request.isStream() ? STREAMS_OWN_FAULTS : REQUESTERS_FAULTS)
            .contains(failure.code())) {
          throw failure;
        }
      }
    }
  }

  @Override
  public Optional<ConnectionRequest> awaitRequest(Duration timeout) {
    return Optional.ofNullable(next(monitor.after(timeout)));
  }

  @Override
  public void beginClose() {
    monitor.run(
        () -> {
          closed = true;
          handle.free();
          failTakers(Failure.closed("listener"));
        });
  }

  @Override
  public void close() {
    beginClose();
    monitor.awaitRelease(handle.gone);
  }

  boolean isClosed() {
    return closed;
  }

  void onRequest(ByteBuffer event) {
    IncomingRequest request = new IncomingRequest(this, event);
    unanswered.put(request.id, request);
    if (completions != null) {
      completions.add(request);
    } else if (takers.isEmpty()) {
      waiting.add(request);
    } else {
      takers.iterator().next().succeed(request);
    }
  }

  void onWithdrawn(int id) {
    IncomingRequest request = unanswered.get(id);
    if (request != null) {
      request.withdraw();
    }
  }

  void onAnswered(int id) {
    unanswered.remove(id);
  }

  void failTakers(Failure why) {
    List.copyOf(takers).forEach(taker -> taker.fail(why));
  }

  private @Nullable IncomingRequest next(long deadline) {
    if (completions != null) {
      throw Checks.invalid("this listener hands its requests to a completion queue: drain that");
    }
    while (true) {
      Optional<IncomingRequest> request = monitor.get(() -> take(deadline));
      if (request.isEmpty() || request.get().handOver()) {
        return request.orElse(null);
      }
    }
  }

  private Optional<IncomingRequest> take(long deadline) {
    if (closed) {
      throw Checks.closed("listener");
    }
    adapter.session.requireAlive();
    if (!waiting.isEmpty() || deadline - monitor.now() <= 0) {
      return Optional.ofNullable(waiting.poll());
    }
    Outcome<IncomingRequest> next = monitor.outcome();
    takers.add(next);
    next.then(() -> takers.remove(next));
    if (monitor.await(next, deadline)) {
      return Optional.of(next.get());
    }
    takers.remove(next);
    if (Thread.currentThread().isInterrupted()) {
      throw Checks.interrupted();
    }
    return Optional.empty();
  }
}
