package io.mpxyd.examples;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.MessageChannel;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Region;
import java.time.Duration;
import java.time.temporal.ChronoUnit;

/** Sends every message back, with a thread for each client. Usage: EchoServer PORT */
public final class EchoServer {
  private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();
  private static final int LONGEST_SEND = 1 << 20;

  public static void main(String[] args) {
    try (Adapter adapter = Adapter.open();
        Listener listener = adapter.listen(Integer.parseInt(args[0]))) {
      System.out.println("listening on " + listener.address());
      while (true) {
        ConnectionRequest request = listener.awaitRequest(FOREVER).orElseThrow();
        new Thread(() -> serve(adapter, request)).start();
      }
    }
  }

  private static void serve(Adapter adapter, ConnectionRequest request) {
    try {
      // A message channel introduces itself in its private data.
      if (request.privateData().length > 0) {
        echoMessages(adapter, request);
      } else {
        echoSends(adapter, request);
      }
    } catch (ProxyException ended) {
      if (ended.code() != ErrorCode.DISCONNECTED) {
        System.err.println(ended.getMessage());
      }
    }
  }

  private static void echoMessages(Adapter adapter, ConnectionRequest request) {
    try (MessageChannel client = MessageChannel.accept(adapter, request)) {
      while (true) {
        client.send(client.receive(FOREVER));
      }
    }
  }

  /** One buffer takes turns as a receive and as a send, so no byte is copied here. */
  private static void echoSends(Adapter adapter, ConnectionRequest request) {
    try (Region buffer = adapter.allocate(LONGEST_SEND);
        Endpoint client = request.accept(EndpointOptions.defaults())) {
      CompletionHandler takeTurns =
          done -> {
            done.requireSuccess();
            if (done.operation() == Completion.Operation.RECEIVE) {
              client.postSend(0, buffer, 0, done.length());
            } else {
              client.postReceive(0, buffer, 0, LONGEST_SEND);
            }
          };
      client.postReceive(0, buffer, 0, LONGEST_SEND);
      while (true) {
        client.completions().take(takeTurns, FOREVER);
      }
    }
  }
}
