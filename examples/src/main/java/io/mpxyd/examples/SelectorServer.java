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
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.Locale;

/**
 * One thread answers mpxyd's clients and UDP datagrams in capitals, and waits only in its selector.
 * Arguments: the daemon's port, and a UDP port on loopback.
 */
public final class SelectorServer implements CompletionHandler {
  private static final int BUFFERS = 64;
  private static final int BYTES = 256;

  private final CompletionQueue events;
  private final ReceiveQueue receives;
  private final Region buffers;
  private final Request answer = new Request();

  private SelectorServer(Adapter adapter) {
    events = adapter.createCompletionQueue(1024);
    receives = adapter.createReceiveQueue(BUFFERS, events);
    buffers = adapter.allocate(BUFFERS * BYTES);
    for (long offset = 0; offset < buffers.size(); offset += BYTES) {
      receives.postReceive(offset, buffers, offset, BYTES);
    }
  }

  public static void main(String[] args) throws IOException {
    try (Adapter adapter = Adapter.open();
        DatagramChannel udp = DatagramChannel.open()) {
      SelectorServer server = new SelectorServer(adapter);
      ListenOptions options = ListenOptions.defaults().completions(server.events);
      Listener listener = adapter.listen(Integer.parseInt(args[0]), options);
      udp.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[1])));
      System.out.println(
          "listening on %s%nand on UDP port %d"
              .formatted(listener.address(), udp.socket().getLocalPort()));
      server.serve(udp);
    }
  }

  private void serve(DatagramChannel udp) throws IOException {
    try (Selector selector = Selector.open()) {
      SelectionKey queueKey = events.register(selector);
      udp.configureBlocking(false).register(selector, SelectionKey.OP_READ);
      while (true) {
        selector.select();
        for (SelectionKey key : selector.selectedKeys()) {
          if (key.equals(queueKey)) {
            events.poll(this);
          } else {
            answerDatagram(udp);
          }
        }
        selector.selectedKeys().clear();
      }
    }
  }

  private static void answerDatagram(DatagramChannel udp) throws IOException {
    ByteBuffer text = ByteBuffer.allocate(BYTES);
    SocketAddress sender = udp.receive(text);
    if (sender != null) {
      udp.send(capitals(text.flip()), sender);
    }
  }

  @Override
  public void onConnectionRequest(ConnectionRequest request) {
    request.startAccept(EndpointOptions.defaults().receives(receives).nonBlocking());
  }

  @Override
  public void onCompletion(Completion done) {
    if (done.operation() == Completion.Operation.SEND) {
      return; // It failed, and the disconnect follows.
    }
    if (done.operation() == Completion.Operation.RECEIVE && done.succeeded()) {
      answer(done.endpoint(), capitals(buffers.buffer(done.id(), done.length())));
    }
    receives.postReceive(done.id(), buffers, done.id(), BYTES);
  }

  private void answer(Endpoint client, ByteBuffer text) {
    try {
      if (!client.tryPost(answer.send(0).inline(text).unsignalled())) {
        client.abort(); // It takes no answers.
      }
    } catch (ProxyException ended) {
      client.abort();
    }
  }

  @Override
  public void onDisconnect(Endpoint client, Disconnect how) {
    client.startClose(Duration.ZERO);
  }

  private static ByteBuffer capitals(ByteBuffer text) {
    return UTF_8.encode(UTF_8.decode(text).toString().toUpperCase(Locale.ROOT));
  }
}
