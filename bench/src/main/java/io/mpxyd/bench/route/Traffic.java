package io.mpxyd.bench.route;

import io.mpxyd.bench.client.Client;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * Both ends of bulk across a route, with small messages beside it. Each line of its input has the
 * connections and the seconds, and is answered with the bytes, their time and the median round
 * trip.
 */
public final class Traffic {
  static final int MOST_BULK_CONNECTIONS = 15;
  static final int BULK_BYTES = 256 << 10;
  static final int SMALL_BYTES = 64;

  private static final long SMALL_INTERVAL_NANOS = 50_000_000;
  private static final double SETTLE_SECONDS = 0.3;

  /** What is measured. */
  interface Carrier {
    void startBulk(int connections);

    /** Returns once all that was sent has arrived. */
    void stopBulk();

    long arrivedBytes();

    void smallRoundTrip() throws IOException;
  }

  private Traffic() {}

  /** Takes "writes|streams FAR_SOCKET FAR_DAEMON", or "tcp FAR_PORT DIALLED_HOST DIALLED_PORT". */
  public static void main(String[] args) throws IOException {
    Carrier carrier =
        switch (args[0]) {
          case "tcp" ->
              StreamCarrier.overTcp(Integer.parseInt(args[1]), args[2], Integer.parseInt(args[3]));
          case "streams" -> StreamCarrier.overStreams(Path.of(args[1]), args[2]);
          default -> new MpxydCarrier(Path.of(args[1]), args[2]);
        };
    System.out.println(Client.READY);
    BufferedReader input =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] words = line.split(" ", -1);
      System.out.println(
          Client.DONE + measure(carrier, Integer.parseInt(words[0]), Double.parseDouble(words[1])));
    }
    Runtime.getRuntime().halt(0);
  }

  private static String measure(Carrier carrier, int connections, double seconds)
      throws IOException {
    carrier.startBulk(Math.max(1, connections - 1));
    pass(carrier, connections > 1, SETTLE_SECONDS);
    long start = System.nanoTime();
    long before = carrier.arrivedBytes();
    List<Long> roundTrips = pass(carrier, connections > 1, seconds);
    String bulk = (carrier.arrivedBytes() - before) + " " + (System.nanoTime() - start);
    carrier.stopBulk();
    roundTrips.sort(null);
    return bulk + " " + (roundTrips.isEmpty() ? 0 : roundTrips.get(roundTrips.size() / 2));
  }

  private static List<Long> pass(Carrier carrier, boolean withSmall, double seconds)
      throws IOException {
    List<Long> roundTrips = new ArrayList<>();
    long end = System.nanoTime() + (long) (seconds * 1e9);
    for (long start = System.nanoTime(); start < end; start = System.nanoTime()) {
      if (withSmall) {
        carrier.smallRoundTrip();
        roundTrips.add(System.nanoTime() - start);
      }
      LockSupport.parkNanos(start + SMALL_INTERVAL_NANOS - System.nanoTime());
    }
    return roundTrips;
  }
}
