package io.mpxyd.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mpxyd.embedded.EmbeddedDaemon;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.MessageChannel;
import java.time.Duration;

/** A daemon, a server and a client in one JVM, as a test would have them. Usage: SelfContained */
public final class SelfContained {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  public static void main(String[] args) {
    try (EmbeddedDaemon daemon = EmbeddedDaemon.start();
        Adapter adapter = Adapter.open(AdapterOptions.defaults().socket(daemon.socket()));
        Listener listener = adapter.listen(0)) {
      new Thread(() -> greet(adapter, listener)).start();
      try (MessageChannel server = MessageChannel.connect(adapter, listener.address(), TIMEOUT)) {
        System.out.println(new String(server.receive(TIMEOUT), UTF_8));
      }
    }
  }

  private static void greet(Adapter adapter, Listener listener) {
    try (MessageChannel client = MessageChannel.accept(adapter, listener, TIMEOUT)) {
      client.send("Hello from this JVM".getBytes(UTF_8));
    }
  }
}
