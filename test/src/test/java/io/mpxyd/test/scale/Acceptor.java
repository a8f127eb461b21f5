package io.mpxyd.test.scale;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Disconnect;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ListenOptions;
import io.mpxyd.provider.Request;
import java.util.concurrent.CompletableFuture;

/** A client of the far daemon. Its thread accepts everyone, and posts one receive for each. */
final class Acceptor implements CompletionHandler, AutoCloseable {
  private final Adapter adapter;
  private final CompletionQueue queue;
  private final Address address;
  private final CompletableFuture<Void> serving;
  private volatile boolean closing;

  Acceptor(Site site) {
    adapter = site.openFar();
    queue = adapter.createCompletionQueue(4096);
    address = site.addressOf(adapter.listen(0, ListenOptions.defaults().completions(queue)));
    serving = CompletableFuture.runAsync(this::serve, work -> new Thread(work).start());
  }

  Endpoint connect(Adapter client) {
    return client.connect(address, Site.PATIENCE);
  }

  /** Each connects, sends a message and closes. */
  void cycle(Adapter client, int times) {
    for (int i = 0; i < times; i++) {
      try (Endpoint endpoint = connect(client)) {
        sendOne(endpoint);
      }
    }
  }

  static void sendOne(Endpoint endpoint) {
    endpoint.post(new Request().send(0));
    endpoint.completions().take(Completion::requireSuccess, Site.PATIENCE);
  }

  @Override
  public void onConnectionRequest(ConnectionRequest request) {
    request
        .startAccept(EndpointOptions.defaults().completions(queue))
        .post(new Request().receive(0));
  }

  @Override
  public void onCompletion(Completion completion) {
    // The sender checks that its message arrived.
  }

  @Override
  public void onDisconnect(Endpoint endpoint, Disconnect disconnect) {
    endpoint.close();
  }

  @Override
  public void close() {
    closing = true;
    queue.wakeup();
    try (adapter) {
      serving.join();
    }
  }

  private void serve() {
    while (!closing) {
      queue.await(this, Site.PATIENCE);
    }
  }
}
