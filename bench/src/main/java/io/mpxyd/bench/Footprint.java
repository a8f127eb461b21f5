package io.mpxyd.bench;

import io.mpxyd.bench.client.Client;
import io.mpxyd.bench.client.SetUpClient;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** What a daemon costs when nothing happens, and what it costs to begin. */
final class Footprint {
  private static final int COLD_STARTS = 3;
  private static final long SETTLE_NANOS = 2_000_000_000L;
  private static final long IDLE_NANOS = 10_000_000_000L;

  private final Mpxyd mpxyd;

  Footprint(Mpxyd mpxyd) {
    this.mpxyd = mpxyd;
  }

  void measure(PrintStream out) throws IOException {
    try (Processes processes = new Processes()) {
      List<Mpxyd.Daemon> daemons = mpxyd.startDaemons(processes, 0, 1);
      String address =
          mpxyd
              .client(processes, 1, daemons.get(1), SetUpClient.class, "listen")
              .await(Client.ADDRESS);
      double[] cold = new double[COLD_STARTS];
      for (int i = 0; i < cold.length; i++) {
        cold[i] = time(processes, daemons.get(0), "cold", address) / 1e9;
      }
      out.println("open and connect in a cold JVM, s: " + Spread.of(Arrays.stream(cold)));
      double warm = time(processes, daemons.get(0), "warm", address) / 1e3;
      out.println("connect on a live link, median, us: " + Spread.round(warm));

      mpxyd
          .client(processes, 0, daemons.get(0), Client.class, "connect", 64, address)
          .await(Client.READY);
      Process daemon = daemons.get(0).process();
      LockSupport.parkNanos(SETTLE_NANOS);
      long start = System.nanoTime();
      double before = Processes.cpuSeconds(daemon);
      LockSupport.parkNanos(IDLE_NANOS);
      double share = (Processes.cpuSeconds(daemon) - before) / ((System.nanoTime() - start) / 1e9);
      out.println("daemon with an idle connection, % of a core: " + Spread.round(100 * share));
      out.println("its private memory (RssAnon), MiB: " + Spread.round(privateKib(daemon) / 1024));
    }
  }

  private long time(Processes processes, Mpxyd.Daemon daemon, String what, String address)
      throws IOException {
    Processes.Child client = mpxyd.client(processes, 0, daemon, SetUpClient.class, what, address);
    long nanos = Long.parseLong(client.await(Client.DONE));
    client.process().onExit().join();
    return nanos;
  }

  private static double privateKib(Process process) throws IOException {
    return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
        .filter(line -> line.startsWith("RssAnon:"))
        .mapToDouble(line -> Double.parseDouble(line.replaceAll("\\D", "")))
        .sum();
  }
}
