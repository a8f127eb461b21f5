package io.mpxyd.test.monitor;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Disconnect;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Writes 4 MiB at a time, each on a new endpoint or a new adapter, and prints why that ends. */
final class Flooder {
  static final int BYTES = 4 << 20;

  private Flooder() {}

  /** Takes the socket, the address, and what is new each time. It ignores further arguments. */
  public static void main(String[] arguments) {
    AdapterOptions options =
        AdapterOptions.defaults().socket(Path.of(arguments[0])).name("flooder");
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(2);
    try {
      while (deadline - System.nanoTime() > 0) {
        try (Adapter adapter = Adapter.open(options)) {
          Region source = adapter.allocate(BYTES);
          do {
            write(adapter, source, Address.parse(arguments[1]));
          } while (arguments[2].equals("endpoint") && deadline - System.nanoTime() > 0);
        }
      }
    } catch (ProxyException failure) {
      System.err.println("ended with " + failure.code() + ": " + failure.getMessage());
    }
  }

  private static void write(Adapter adapter, Region source, Address address) {
    try (Endpoint endpoint = adapter.connect(address, Duration.ofSeconds(30))) {
      endpoint.postWrite(
          0, source, 0, BYTES, RemoteRegion.fromBytes(endpoint.peerPrivateData()), 0);
      Disconnect how = endpoint.disconnect(Duration.ofSeconds(30));
      if (how.reason() != Disconnect.Reason.ORDERLY) {
        throw how.cause();
      }
    }
    System.err.println("written");
  }
}
