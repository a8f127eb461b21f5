package io.mpxyd.test.fairness;

import io.mpxyd.test.system.Host;
import org.HdrHistogram.Histogram;

/** Prints each client's share of a link, and a ping-pong's round trip beside bulk. */
public final class Fairness {
  private static final int MIB = 1 << 20;
  private static final int SETTLE_MS = 1000;
  private static final int MEASURE_MS = 1500;

  private static boolean missed;

  private Fairness() {}

  public static void main(String[] args) throws Exception {
    try (Host a = Host.networked().launchAsShipped();
        Host b = Host.networked().launchAsShipped()) {
      a.ready();
      b.ready();
      try (Load small = Load.writes(a, b, 4, 64, 1024);
          Load bulk = Load.writes(b, a, 1, MIB, 4);
          Load ping = Load.pingPong(a, b)) {
        Thread.sleep(8000); // For the compilers.
      }
      share(a, b, MIB, 8, 1);
      share(a, b, MIB, 8, 100);
      share(a, b, 64, 4096, 1);
      share(a, b, 64, 4096, 100);
      try (Load ping = Load.pingPong(a, b);
          Load bulk = Load.writes(a, b, 1, MIB, 16)) {
        roundTrip("one way", ping, bulk);
        try (Load back = Load.writes(b, a, 1, MIB, 16)) {
          roundTrip("both ways", ping, bulk);
        }
      }
    }
    System.out.println(missed ? "a limit was missed" : "all limits are kept");
    System.exit(missed ? 1 : 0);
  }

  private static void share(Host a, Host b, int size, int depth, int endpoints)
      throws InterruptedException {
    try (Load one = Load.writes(a, b, 1, size, depth);
        Load other = Load.writes(a, b, endpoints, size, depth)) {
      Thread.sleep(SETTLE_MS);
      one.bytes.set(0);
      other.bytes.set(0);
      Thread.sleep(MEASURE_MS);
      double first = one.bytes.get();
      double total = first + other.bytes.get();
      missed |= first < 0.4 * total || first > 0.6 * total;
      System.out.printf(
          "%d B writes, 1 endpoint against %d: it gets %.0f%% of %.0f MB/s%n",
          size, endpoints, 100 * first / total, total / MEASURE_MS / 1000);
    }
  }

  private static void roundTrip(String direction, Load ping, Load bulk)
      throws InterruptedException {
    Thread.sleep(SETTLE_MS);
    ping.roundTrips.reset();
    bulk.bytes.set(0);
    Thread.sleep(MEASURE_MS);
    Histogram trips = ping.roundTrips.getIntervalHistogram();
    missed |= trips.getValueAtPercentile(50) >= 1_000_000;
    System.out.printf(
        "64 B round trip beside bulk %s: median %d us, 99%% %d us; bulk %d MB/s each way used%n",
        direction,
        trips.getValueAtPercentile(50) / 1000,
        trips.getValueAtPercentile(99) / 1000,
        bulk.bytes.get() / MEASURE_MS / 1000);
  }
}
