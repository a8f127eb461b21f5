package io.mpxyd.test.fairness;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.test.system.Host;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.HdrHistogram.Recorder;

/** Two clients, one on each of two daemons, and threads that keep traffic flowing between them. */
final class Load implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  final AtomicLong bytes = new AtomicLong();
  final Recorder roundTrips = new Recorder(3);

  private final Adapter near;
  private final Adapter far;
  private final Listener listener;
  private final List<CompletableFuture<Void>> threads = new ArrayList<>();
  private volatile boolean running = true;

  private Load(Host from, Host to) {
    near = Adapter.open(from.options());
    far = Adapter.open(to.options());
    listener = far.listen(0);
  }

  /** Keeps depth writes of that size posted on each endpoint. */
  static Load writes(Host from, Host to, int endpoints, int size, int depth) {
    Load load = new Load(from, to);
    Region source = load.near.allocate(size);
    RemoteRegion target = load.far.allocate(size).grant(Access.WRITE).handle();
    CompletionQueue queue = load.near.createCompletionQueue(endpoints * depth);
    EndpointOptions options = EndpointOptions.defaults().sendDepth(depth).completions(queue);
    List<Endpoint> all = new ArrayList<>();
    while (all.size() < endpoints) {
      all.add(load.near.startConnect(load.listener.address(), PATIENCE, options));
      load.listener.accept(PATIENCE);
    }
    for (int i = 0; i < endpoints * depth; i++) {
      all.get(i % endpoints).postWrite(0, source, 0, size, target, 0);
    }
    CompletionHandler again =
        done -> {
          done.requireSuccess();
          done.endpoint().postWrite(0, source, 0, size, target, 0);
        };
    load.repeat(
        () -> load.bytes.addAndGet((long) size * queue.take(again, PATIENCE)),
        () -> all.forEach(Endpoint::abort));
    return load;
  }

  /** Sends 64 bytes there and back, one message at a time. */
  static Load pingPong(Host from, Host to) {
    Load load = new Load(from, to);
    Endpoint client =
        load.near.startConnect(load.listener.address(), PATIENCE, EndpointOptions.defaults());
    Endpoint server = load.listener.accept(PATIENCE);
    Region here = load.near.allocate(64);
    Region there = load.far.allocate(64);
    server.postReceive(0, there, 0, 64);
    CompletionHandler echo =
        done -> {
          if (done.succeeded() && done.operation() == Completion.Operation.RECEIVE) {
            server.postReceive(0, there, 0, 64);
            server.postSend(0, there, 0, 64);
          }
        };
    load.repeat(() -> server.completions().await(echo, Duration.ofMillis(100)), () -> {});
    load.repeat(
        () -> {
          long start = System.nanoTime();
          client.postReceive(0, here, 0, 64);
          client.postSend(0, here, 0, 64);
          for (int left = 2; left > 0 && load.running; ) {
            left -= client.completions().await(Completion::requireSuccess, Duration.ofMillis(100));
          }
          load.roundTrips.recordValue(System.nanoTime() - start);
        },
        () -> {});
    return load;
  }

  @Override
  public void close() {
    running = false;
    try (near;
        far) {
      threads.forEach(CompletableFuture::join);
    }
  }

  private void repeat(Runnable step, Runnable last) {
    Runnable loop =
        () -> {
          while (running) {
            step.run();
          }
          last.run();
        };
    threads.add(CompletableFuture.runAsync(loop, task -> new Thread(task).start()));
  }
}
