package io.mpxyd.bench.client;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Listener;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.HdrHistogram.Histogram;

/**
 * One client process. It connects as its arguments say, and then runs one workload for each line of
 * its input, which it answers with the times of its start and its end, and any round trips.
 */
public final class Client {
  public static final String ADDRESS = "listening at ";
  public static final String READY = "ready";
  public static final String DONE = "done ";

  /** The property that makes our clients post a receive for each message. */
  public static final String PLAIN_RECEIVES = "plain.receives";

  /** An answer has the mean round trip, and then these percentiles. */
  public static final List<Double> PERCENTILES = List.of(50.0, 75.0, 90.0, 99.0, 99.9);

  private Client() {}

  public static void main(String[] args) throws IOException {
    Workloads workloads = new Workloads(connect(args));
    System.out.println(READY);
    BufferedReader input =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      System.out.println(DONE + run(workloads, line.split(" ", -1)));
    }
    Runtime.getRuntime().halt(0);
  }

  private static Transport connect(String[] args) throws IOException {
    int largestBytes = Integer.parseInt(args[1]);
    if (args[0].equals("aeron")) {
      return new AeronTransport(args[2], Integer.parseInt(args[3]), largestBytes);
    }
    if (args[0].matches("channel|socket|tcp|grpc|epoll")) {
      boolean ours = !args[0].matches("tcp|epoll");
      int port = Integer.parseInt(args[3]);
      return switch (args[0]) {
        case "channel" -> new ChannelTransport(args[2], port, largestBytes);
        case "socket", "tcp" -> new SocketTransport(ours, args[2], port, largestBytes);
        default -> new GrpcTransport(ours, args[2], port, largestBytes);
      };
    }
    if (args[0].equals("tls")) {
      return TlsTransport.open(Integer.parseInt(args[2]), largestBytes);
    }
    Adapter adapter = Adapter.open();
    if (!args[0].equals("accept")) {
      ProxyTransport plain = ProxyTransport.connect(adapter, Address.parse(args[2]), largestBytes);
      return args[0].equals("connect")
          ? plain
          : new VariedTransport(plain, args[0].equals("writes"));
    }
    Listener listener = adapter.listen(0);
    System.out.println(ADDRESS + listener.address());
    return ProxyTransport.accept(adapter, listener, largestBytes, Integer.parseInt(args[2]));
  }

  private static String run(Workloads workloads, String[] words) {
    int bytes = Integer.parseInt(words[1]);
    long count = Long.parseLong(words[2]);
    Histogram roundTrips = null;
    long start = System.nanoTime();
    switch (words[0]) {
      case "stream" -> workloads.stream(bytes, count);
      case "sink" -> workloads.sink(count);
      case "echo" -> workloads.echo(bytes, count);
      case "ping" -> roundTrips = workloads.pingPong(bytes, count);
      case "paced" -> roundTrips = workloads.paced(bytes, count, Long.parseLong(words[3]));
      default -> throw new IllegalArgumentException("no such workload: " + words[0]);
    }
    StringBuilder answer = new StringBuilder().append(start).append(' ').append(System.nanoTime());
    if (roundTrips != null) {
      answer.append(' ').append(Math.round(roundTrips.getMean()));
      for (double percentile : PERCENTILES) {
        answer.append(' ').append(roundTrips.getValueAtPercentile(percentile));
      }
    }
    return answer.toString();
  }
}
