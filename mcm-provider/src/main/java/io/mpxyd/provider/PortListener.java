package io.mpxyd.provider;

import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A listening port, and the requests that have come to it. */
final class PortListener implements Listener, QueueMember {
  final DaemonAdapter adapter;
  final long token;

  private final @Nullable RingCompletionQueue completions;
  private final Map<Integer, IncomingRequest> unanswered = new ConcurrentHashMap<>();
  private final ArrayDeque<IncomingRequest> waiting = new ArrayDeque<>();
  private final CompletableFuture<Address> address = new CompletableFuture<>();
  private volatile boolean closed;

  PortListener(DaemonAdapter adapter, long token, @Nullable RingCompletionQueue completions) {
    this.adapter = adapter;
    this.token = token;
    this.completions = completions;
  }

  @Override
  public Address address() {
    return address.join();
  }

  @Override
  public Endpoint accept(Duration timeout, EndpointOptions options) {
    long deadline = Deadlines.after(timeout);
    while (true) {
      IncomingRequest request = next(deadline);
      if (request == null) {
        throw new ProxyException(
            ErrorCode.TIMED_OUT,
            "nobody connected to %s within %d ms"
                .formatted(address(), Deadlines.nanos(timeout) / 1_000_000));
      }
      try {
        return request.accept(options);
      } catch (ProxyException failure) {
        if (failure.code() != ErrorCode.ABORTED && failure.code() != ErrorCode.PEER_LOST) {
          request.rejectIfUnanswered();
          throw failure;
        }
      }
    }
  }

  @Override
  public Optional<ConnectionRequest> awaitRequest(Duration timeout) {
    return Optional.ofNullable(next(Deadlines.after(timeout)));
  }

  @Override
  public void close() {
    synchronized (this) {
      if (closed) {
        return;
      }
      closed = true;
      notifyAll();
    }
    adapter.session.freeAndWait(Mix.message(MixOp.LISTEN_FREE, address().port()));
    adapter.forget(this);
    if (completions != null) {
      completions.members.remove(this);
    }
  }

  boolean isClosed() {
    return closed;
  }

  void onListening(Address dialable) {
    address.complete(dialable);
  }

  void onRequest(ByteBuffer event) {
    IncomingRequest request = new IncomingRequest(this, event);
    unanswered.put(request.id, request);
    if (completions != null) {
      completions.add(request);
    } else {
      synchronized (this) {
        waiting.add(request);
        notifyAll();
      }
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

  synchronized void onLost() {
    notifyAll();
  }

  private @Nullable IncomingRequest next(long deadline) {
    if (completions != null) {
      throw Checks.invalid("this listener hands its requests to a completion queue: drain that");
    }
    IncomingRequest request = take(deadline);
    while (request != null && !request.handOver()) {
      request = take(deadline);
    }
    return request;
  }

  private synchronized @Nullable IncomingRequest take(long deadline) {
    try {
      while (true) {
        if (closed) {
          throw Checks.closed("listener");
        }
        adapter.session.requireAlive();
        long left = Deadlines.nanosLeft(deadline);
        if (!waiting.isEmpty() || left <= 0) {
          return waiting.poll();
        }
        TimeUnit.NANOSECONDS.timedWait(this, left);
      }
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      throw Checks.interrupted();
    }
  }
}
