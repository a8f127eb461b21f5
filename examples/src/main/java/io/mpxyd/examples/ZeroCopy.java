package io.mpxyd.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.Request;
import java.time.Duration;

/** Sends from shared memory, and prints the answer that lands there. Usage: ZeroCopy ADDRESS */
public final class ZeroCopy {
  public static void main(String[] args) {
    Duration timeout = Duration.ofSeconds(5);
    try (Adapter adapter = Adapter.open();
        Region region = adapter.allocate(8192);
        Endpoint server = adapter.connect(Address.parse(args[0]), timeout)) {
      int length = region.buffer().put("Hello, region".getBytes(UTF_8)).position();
      server.postReceive(1, region, 4096, 4096);
      server.post(new Request().send(2).buffer(region, 0, length).unsignalled());

      CompletionHandler printAnswer =
          received -> {
            received.requireSuccess();
            System.out.println(UTF_8.decode(region.buffer(4096, received.length())));
          };
      server.completions().take(printAnswer, timeout);
    }
  }
}
