package io.mpxyd.examples;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import java.time.Duration;

/**
 * Draws numbers from a {@link CounterServer} by fetch-and-add. No two clients ever get the same
 * one. Usage: CounterClient ADDRESS COUNT
 */
public final class CounterClient {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  public static void main(String[] args) {
    try (Adapter adapter = Adapter.open();
        Endpoint server = adapter.connect(Address.parse(args[0]), TIMEOUT)) {
      RemoteRegion counter = RemoteRegion.fromBytes(server.peerPrivateData());
      Request addOne = new Request().fetchAndAdd(0, counter, 0, 1);
      for (int left = Integer.parseInt(args[1]); left > 0; left--) {
        server.post(addOne);
        server.completions().take(CounterClient::print, TIMEOUT);
      }
    }
  }

  private static void print(Completion added) {
    added.requireSuccess();
    System.out.println(added.previousValue());
  }
}
