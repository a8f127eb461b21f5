package io.mpxyd.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Disconnect;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ListenOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.ReceiveQueue;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.Request;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/**
 * Answers any number of clients' sends in capitals. One thread waits for everything, and a pool
 * does the work. Ctrl-C stops it in order. Usage: PoolServer PORT IDLE_SECONDS
 */
public final class PoolServer implements CompletionHandler {
  private static final int BUFFERS = 64;
  private static final int BYTES = 256;

  private final ExecutorService workers = Executors.newFixedThreadPool(4);
  private final Map<Endpoint, Long> lastHeard = new HashMap<>();
  private final CompletionQueue events;
  private final ReceiveQueue receives;
  private final Region buffers;
  private volatile boolean stopping;

  private PoolServer(Adapter adapter) {
    events = adapter.createCompletionQueue(1024);
    receives = adapter.createReceiveQueue(BUFFERS, events);
    buffers = adapter.allocate(BUFFERS * BYTES);
    for (long offset = 0; offset < buffers.size(); offset += BYTES) {
      receives.postReceive(offset, buffers, offset, BYTES);
    }
  }

  public static void main(String[] args) throws InterruptedException {
    CompletableFuture<Boolean> closed = new CompletableFuture<>();
    try (Adapter adapter = Adapter.open()) { // Closing it delivers the last answers.
      PoolServer server = new PoolServer(adapter);
      Runtime.getRuntime().addShutdownHook(new Thread(() -> server.stop(closed)));
      ListenOptions options = ListenOptions.defaults().completions(server.events);
      server.serve(adapter.listen(Integer.parseInt(args[0]), options), Long.parseLong(args[1]));
    } finally {
      closed.complete(true);
    }
  }

  private void serve(Listener listener, long idleSeconds) throws InterruptedException {
    System.out.println("listening on " + listener.address());
    try (listener) {
      for (long swept = System.nanoTime(); !stopping; ) {
        events.await(this, Duration.ofMillis(250));
        if (System.nanoTime() - swept > 250_000_000) {
          swept = System.nanoTime();
          abortSilentSince(swept - TimeUnit.SECONDS.toNanos(idleSeconds));
        }
      }
      events.poll(this);
    } finally {
      workers.shutdown();
      workers.awaitTermination(10, TimeUnit.SECONDS);
    }
  }

  private void abortSilentSince(long time) {
    for (var client : lastHeard.entrySet()) {
      if (client.getValue() - time < 0) {
        client.getKey().abort();
      }
    }
  }

  private void stop(CompletableFuture<Boolean> closed) {
    stopping = true;
    events.wakeup();
    closed.join(); // The JVM halts when this returns.
  }

  @Override
  public void onConnectionRequest(ConnectionRequest request) {
    Endpoint client = request.startAccept(EndpointOptions.defaults().receives(receives));
    lastHeard.put(client, System.nanoTime());
  }

  @Override
  public void onCompletion(Completion done) {
    long offset = done.id();
    if (done.operation() == Completion.Operation.RECEIVE && done.succeeded()) {
      Endpoint client = done.endpoint(); // The completion is valid only here, not in a worker.
      int length = done.length();
      lastHeard.put(client, System.nanoTime());
      workers.execute(() -> answer(client, offset, length));
    } else if (done.operation() != Completion.Operation.SEND) {
      receives.postReceive(offset, buffers, offset, BYTES);
    }
  }

  private void answer(Endpoint client, long offset, int length) {
    String text = UTF_8.decode(buffers.buffer(offset, length)).toString().toUpperCase(Locale.ROOT);
    try {
      receives.postReceive(offset, buffers, offset, BYTES); // Not sooner: this bounds the backlog.
      if (!client.tryPost(new Request().send(0).inline(UTF_8.encode(text)).unsignalled())) {
        client.abort(); // It takes no answers, and must not hold a worker up.
      }
    } catch (ProxyException failure) {
      client.abort();
    }
  }

  @Override
  public void onDisconnect(Endpoint client, Disconnect how) {
    lastHeard.remove(client);
    client.close();
  }
}
