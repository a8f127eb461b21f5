package io.mpxyd.test.scale;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.test.soak.Footprint;
import io.mpxyd.test.soak.Interruptible;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The command behind bench/scale. */
@Command(
    name = "bench/scale",
    description =
        "Measures a daemon with many clients and endpoints. Exits 1 if it misses a limit.")
public final class Scale {
  private static final int CLIENTS = 1000;
  private static final int ENDPOINTS = 10_000;
  private static final int CYCLES = 100_000;
  private static final int WARM_UP_CYCLES = 3000;
  private static final int ROUNDS = 9;
  private static final Duration ROUND = Duration.ofMillis(300);

  @Option(
      names = "--local",
      scope = ScopeType.INHERIT,
      description = "Have both ends of each connection on one daemon. Default: two, over tcp.")
  private boolean local;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Print this help.")
  private boolean help;

  private int misses;

  /** The daemon, once it has that many endpoints. */
  private record Stage(int endpoints, double seconds, long heapBytes, long privateBytes) {}

  public static void main(String[] arguments) {
    Interruptible.exitWith(() -> new CommandLine(new Scale()).execute(arguments));
  }

  @Command(description = "1,000 clients and 10,000 idle endpoints. Needs two otherwise idle cores.")
  int crowd() throws IOException, InterruptedException {
    try (Site crowded = Site.start(local);
        Site empty = Site.start(local);
        Acceptor acceptor = new Acceptor(crowded);
        ActivePair beside = new ActivePair(crowded);
        ActivePair alone = new ActivePair(empty)) {
      beside.messagesPerSecond(Duration.ofSeconds(2));
      alone.messagesPerSecond(Duration.ofSeconds(2));
      List<Adapter> clients = Stream.generate(crowded::openNear).limit(CLIENTS).toList();
      acceptor.cycle(clients.get(0), WARM_UP_CYCLES);
      List<Endpoint> idle = grow(crowded, acceptor, clients);
      compare(beside, alone);
      idle.forEach(Acceptor::sendOne);
      System.out.printf("each of the %,d idle connections then carried a message%n", idle.size());
      clients.forEach(Adapter::close);
    }
    return verdict();
  }

  @Command(description = "100,000 times: connect, send a message, close.")
  int cycles() throws IOException, InterruptedException {
    try (Site site = Site.start(local);
        Acceptor acceptor = new Acceptor(site);
        Adapter client = site.openNear()) {
      List<Long> pids = Stream.of(site.pid(), site.far().process().pid()).distinct().toList();
      acceptor.cycle(client, WARM_UP_CYCLES);
      List<Footprint> before = new ArrayList<>();
      for (long pid : pids) {
        before.add(Footprint.of(pid));
      }
      acceptor.cycle(client, CYCLES);
      for (int i = 0; i < pids.size(); i++) {
        Footprint after = Footprint.of(pids.get(i));
        System.out.printf("daemon %d before: %s%n", i + 1, before.get(i));
        System.out.printf("daemon %d after:  %s%n", i + 1, after);
        require(!after.exceeds(before.get(i)), "no growth");
      }
    }
    return verdict();
  }

  private List<Endpoint> grow(Site site, Acceptor acceptor, List<Adapter> clients)
      throws IOException, InterruptedException {
    List<Endpoint> idle = new ArrayList<>();
    List<Stage> stages = new ArrayList<>();
    double seconds = 0;
    System.out.println("endpoints  set-up, s  heap, KiB  private, KiB");
    for (int endpoints : List.of(0, ENDPOINTS / 10, ENDPOINTS / 2, ENDPOINTS)) {
      long start = System.nanoTime();
      while (idle.size() < (local ? endpoints / 2 : endpoints)) {
        idle.add(acceptor.connect(clients.get(idle.size() % CLIENTS)));
      }
      seconds += (System.nanoTime() - start) / 1e9;
      long heap = Footprint.of(site.pid()).heapBytes();
      Stage stage = new Stage(endpoints, seconds, heap, site.privateBytes());
      stages.add(stage);
      System.out.printf(
          "%,9d %10.2f %,10d %,13d%n", endpoints, seconds, heap >> 10, stage.privateBytes >> 10);
    }
    judge(stages.get(0), stages.get(1), stages.get(stages.size() - 1));
    return idle;
  }

  private void judge(Stage none, Stage few, Stage all) {
    long privateBytes = (all.privateBytes - none.privateBytes) / all.endpoints;
    long heapBytes = (all.heapBytes - none.heapBytes) / all.endpoints;
    System.out.printf(
        "an idle endpoint: %,d bytes of private memory, %,d of heap%n", privateBytes, heapBytes);
    require(Math.max(privateBytes, heapBytes) <= 16 << 10, "at most 16 KiB an endpoint");
    require(
        all.seconds / all.endpoints <= 2 * few.seconds / few.endpoints,
        "set-up time an endpoint at most twice that of the first thousand");
    require(
        heapBytes <= 2 * (few.heapBytes - none.heapBytes) / few.endpoints,
        "heap an endpoint at most twice that of the first thousand");
  }

  private void compare(ActivePair beside, ActivePair alone) {
    beside.messagesPerSecond(Duration.ofSeconds(2)); // The crowd has undone compiled code.
    double[] ratios = new double[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
      double crowded = beside.messagesPerSecond(ROUND);
      double empty = alone.messagesPerSecond(ROUND);
      ratios[round] = crowded / empty;
      System.out.printf("messages a second: %,.0f beside them, %,.0f alone%n", crowded, empty);
    }
    Arrays.sort(ratios);
    System.out.printf(
        "median ratio: %.2f (%.2f-%.2f)%n", ratios[ROUNDS / 2], ratios[0], ratios[ROUNDS - 1]);
    require(ratios[ROUNDS / 2] >= 0.8, "at least 0.8 of the rate alone");
  }

  private void require(boolean met, String limit) {
    if (!met) {
      misses++;
      System.out.println("MISSED: " + limit);
    }
  }

  private int verdict() {
    System.out.println(misses == 0 ? "passed" : "failed");
    return misses == 0 ? 0 : 1;
  }
}
