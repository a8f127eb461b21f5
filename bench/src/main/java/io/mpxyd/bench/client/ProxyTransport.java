package io.mpxyd.bench.client;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.Request;
import java.time.Duration;

/** mpxyd. Sends are unsignalled, as the peers give their senders no completions either. */
final class ProxyTransport implements Transport, CompletionHandler {
  static final Duration PATIENCE = Duration.ofSeconds(60);

  private static final int SEND_DEPTH = 16_384;
  private static final int RECEIVE_DEPTH = 16_384;
  private static final boolean STANDING = !Boolean.getBoolean(Client.PLAIN_RECEIVES);

  private final int largestBytes;
  final Region region;
  private final CompletionQueue completions;
  private final EndpointOptions options;
  final Endpoint[] peers;
  private final Request request = new Request();

  private int writesTold;

  private ProxyTransport(Adapter adapter, int largestBytes, int peerCount) {
    this.largestBytes = largestBytes;
    region = adapter.allocate(2L * largestBytes);
    completions = adapter.createCompletionQueue(Math.min(peerCount, 4) * RECEIVE_DEPTH);
    options =
        (STANDING ? EndpointOptions.defaults().standingReceives() : EndpointOptions.defaults())
            .singleThreaded()
            .sendDepth(SEND_DEPTH)
            .receiveDepth(RECEIVE_DEPTH)
            .completions(completions);
    peers = new Endpoint[peerCount];
  }

  static Transport accept(Adapter adapter, Listener listener, int largestBytes, int peerCount) {
    ProxyTransport transport = new ProxyTransport(adapter, largestBytes, peerCount);
    byte[] grant =
        adapter.allocate(VariedTransport.GRANT_BYTES).grant(Access.WRITE).handle().toBytes();
    for (int i = 0; i < peerCount; i++) {
      transport.add(i, listener.accept(PATIENCE, transport.options.privateData(grant)));
    }
    return transport;
  }

  static ProxyTransport connect(Adapter adapter, Address address, int largestBytes) {
    ProxyTransport transport = new ProxyTransport(adapter, largestBytes, 1);
    transport.add(0, adapter.connect(address, PATIENCE, transport.options));
    return transport;
  }

  private void add(int index, Endpoint peer) {
    peers[index] = peer;
    for (int i = 0; i < RECEIVE_DEPTH; i++) {
      peer.postReceive(i, region, largestBytes, largestBytes);
    }
  }

  @Override
  public void send(int bytes) {
    for (Endpoint peer : peers) {
      peer.post(request.send(0).buffer(region, 0, bytes).unsignalled());
    }
  }

  @Override
  public int poll() {
    return completions.poll(this);
  }

  @Override
  public int await() {
    writesTold = 0;
    int messages = completions.take(this, PATIENCE);
    return writesTold > 0 ? writesTold : messages;
  }

  @Override
  public void onCompletion(Completion received) {
    received.requireSuccess();
    if (received.hasImmediate()) {
      writesTold += received.immediate();
    }
    if (!STANDING) {
      received.endpoint().postReceive(received.id(), region, largestBytes, largestBytes);
    }
  }
}
