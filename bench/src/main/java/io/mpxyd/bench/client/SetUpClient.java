package io.mpxyd.bench.client;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.Listener;
import java.util.Arrays;

/** Times what comes before the data: a cold JVM's first connection, and later ones. */
public final class SetUpClient {
  private static final int CONNECTS = 2000;
  private static final int WARM_UP_ROUNDS = 10;

  private SetUpClient() {}

  /** Takes "listen", "cold ADDRESS" or "warm ADDRESS". The last two answer in nanoseconds. */
  public static void main(String[] args) {
    long start = System.nanoTime();
    try (Adapter adapter = Adapter.open()) {
      if (args[0].equals("listen")) {
        acceptAll(adapter);
        return;
      }
      Address address = Address.parse(args[1]);
      Endpoint first = adapter.connect(address, ProxyTransport.PATIENCE);
      long nanos = System.nanoTime() - start;
      first.close(); // The listener serves one connection at a time.
      for (int round = 0; args[0].equals("warm") && round <= WARM_UP_ROUNDS; round++) {
        nanos = medianConnect(adapter, address);
      }
      System.out.println(Client.DONE + nanos);
    }
  }

  private static void acceptAll(Adapter adapter) {
    Listener listener = adapter.listen(0);
    System.out.println(Client.ADDRESS + listener.address());
    while (true) {
      try (Endpoint accepted = listener.accept(ProxyTransport.PATIENCE)) {
        // Nothing is posted, so only the disconnect ends this wait.
        accepted.completions().await(unused -> {}, ProxyTransport.PATIENCE);
      }
    }
  }

  private static long medianConnect(Adapter adapter, Address address) {
    long[] nanos = new long[CONNECTS];
    for (int i = 0; i < nanos.length; i++) {
      long start = System.nanoTime();
      try (Endpoint connected = adapter.connect(address, ProxyTransport.PATIENCE)) {
        nanos[i] = System.nanoTime() - start;
      }
    }
    Arrays.sort(nanos);
    return nanos[nanos.length / 2];
  }
}
