package io.mpxyd.test.soak;

import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The command behind test/soak. */
@Command(
    name = "test/soak",
    description =
        "Runs checked traffic among 4 daemons and 16 clients on loopback, while it kills and stops"
            + " them and cuts their links.",
    sortOptions = false)
public final class Soak implements Callable<Integer> {
  @Spec private CommandSpec spec;

  @Option(
      names = "--minutes",
      paramLabel = "N",
      description = "How long the faults go on. Default: 20.")
  private int minutes = 20;

  @Option(
      names = "--seed",
      paramLabel = "SEED",
      description = "Chooses the faults, though not what they meet. Default: random.")
  private long seed = new Random().nextInt(1_000_000);

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Print this help.")
  private boolean help;

  private PrintWriter out;
  private Ledger ledger;

  public static void main(String[] arguments) {
    Interruptible.exitWith(() -> new CommandLine(new Soak()).execute(arguments));
  }

  @Override
  public Integer call() throws IOException {
    if (minutes < 1 || minutes > 1440) {
      throw new CommandLine.ParameterException(
          spec.commandLine(), "--minutes must be from 1 to 1440");
    }
    out = spec.commandLine().getOut();
    ledger = new Ledger(out);
    out.println("seed " + seed);
    try (Cluster cluster = new Cluster(ledger)) {
      Faults faults = new Faults(cluster, ledger, seed);
      try {
        run(cluster, faults);
      } catch (InterruptedException | RuntimeException | AssertionError failure) {
        ledger.fail("the run was cut short: " + failure);
      }
      summarise(faults);
    }
    out.println(ledger.hasFailed() ? "failed" : "passed");
    return ledger.hasFailed() ? 1 : 0;
  }

  private void run(Cluster cluster, Faults faults) throws IOException, InterruptedException {
    Duration all = Duration.ofMinutes(minutes);
    Duration warmUp = all.dividedBy(10);
    cluster.start();
    harm(cluster, faults, warmUp);
    Footprint before = atRest(cluster);
    out.println("daemon 0 at rest, after a tenth of the run: " + before);
    cluster.order(Order.TALK);
    harm(cluster, faults, all.minus(warmUp));
    Footprint after = atRest(cluster);
    out.println("daemon 0 at rest, at the end: " + after);
    if (after.exceeds(before)) {
      ledger.fail("daemon 0 has grown");
    }
  }

  private void harm(Cluster cluster, Faults faults, Duration time)
      throws IOException, InterruptedException {
    long end = System.nanoTime() + time.toNanos();
    long nextReport = System.nanoTime() + Duration.ofMinutes(1).toNanos();
    while (System.nanoTime() - end < 0) {
      faults.next();
      cluster.collect();
      if (System.nanoTime() - nextReport > 0) {
        nextReport += Duration.ofMinutes(1).toNanos();
        out.printf("%,d faults and %,d requests so far%n", total(faults), requests());
      }
    }
  }

  /** With every link standing, and no client attached. */
  private static Footprint atRest(Cluster cluster) throws IOException, InterruptedException {
    cluster.order(Order.FINISH);
    cluster.order(Order.LEAVE);
    return Footprint.of(cluster.hosts.get(0).process().pid());
  }

  private void summarise(Faults faults) {
    row("faults", total(faults));
    faults.counts.forEach(
        (kind, count) -> row("  " + kind.name().toLowerCase(Locale.ROOT).replace('_', ' '), count));
    row("conversations completed", ledger.count(Tally.CONVERSATION));
    row("connects and accepts that failed", ledger.count(Tally.FAILED_DIAL));
    row("endpoints ended by a failed copy", ledger.count(Tally.FAILED_COPY));
    row("endpoints broken", ledger.count(Tally.BREAK));
    row("  needlessly", ledger.needlessBreaks());
    row("requests", requests());
    row("  lost", ledger.count(Tally.LOST));
    row("  repeated", ledger.count(Tally.REPEATED));
    row("  corrupt", ledger.count(Tally.CORRUPT));
  }

  private long requests() {
    return ledger.count(Tally.REQUESTS);
  }

  private static int total(Faults faults) {
    return faults.counts.values().stream().mapToInt(Integer::intValue).sum();
  }

  private void row(String name, long count) {
    out.printf("%-34s %,12d%n", name, count);
  }
}
