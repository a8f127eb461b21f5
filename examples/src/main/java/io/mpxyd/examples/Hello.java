package io.mpxyd.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.MessageChannel;
import java.time.Duration;

/** Sends a message to an {@link EchoServer} and prints the answer. Usage: Hello ADDRESS */
public final class Hello {
  public static void main(String[] args) {
    Address address = Address.parse(args[0]);
    Duration timeout = Duration.ofSeconds(5);
    try (Adapter adapter = Adapter.open();
        MessageChannel server = MessageChannel.connect(adapter, address, timeout)) {
      server.send("Hello, world".getBytes(UTF_8));
      System.out.println(new String(server.receive(timeout), UTF_8));
    }
  }
}
