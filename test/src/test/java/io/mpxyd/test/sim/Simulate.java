package io.mpxyd.test.sim;

import java.io.PrintWriter;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The command behind test/simulate. */
@Command(
    name = "test/simulate",
    description = "Runs the daemon's code against a simulated clock, network and clients.",
    sortOptions = false)
public final class Simulate implements Callable<Integer> {
  @Spec private CommandSpec spec;

  @Option(
      names = "--seeds",
      paramLabel = "N",
      description = "How many seeds to run. A single one tells its whole story. Default: 1000.")
  private int seeds = 1000;

  @Option(names = "--from", paramLabel = "SEED", description = "The first seed. Default: 1.")
  private long from = 1;

  @Option(
      names = "--daemons",
      paramLabel = "N",
      description = "How many daemons. Default: each seed picks from 1 to 3.")
  private @Nullable Integer daemons;

  @Option(
      names = "--bulk",
      description = "Stage messages of up to 300 kB, enough to use the staging up. It is slow.")
  private boolean bulk;

  @Option(
      names = "--all-to-all",
      description =
          "Instead, connect every daemon to every other, without faults, and print what each then holds.")
  private boolean allToAll;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Print this help.")
  private boolean help;

  public static void main(String[] arguments) {
    try (DaemonLog silence = DaemonLog.silence()) {
      System.exit(new CommandLine(new Simulate()).execute(arguments));
    }
  }

  @Override
  public Integer call() {
    if (seeds < 1 || (daemons != null && (daemons < 1 || daemons > 256))) {
      throw new CommandLine.ParameterException(
          spec.commandLine(), "--seeds must be at least 1, and --daemons from 1 to 256");
    }
    PrintWriter out = spec.commandLine().getOut();
    if (allToAll) {
      int count = daemons == null ? 128 : daemons;
      AllToAll.run(from, count);
      out.printf(
          "%d daemons, each with %d links, %d connections and %d KiB of heap%n",
          count, count - 1, 2 * (count - 1), AllToAll.heapBytesPerDaemon(from, count) >> 10);
      out.println("1 passed, 0 failed");
      return 0;
    }
    Coverage coverage = new Coverage();
    int failed = 0;
    for (int i = 0; i < seeds; i++) {
      World world = new World(from + i, coverage);
      if (bulk) {
        world.plan.useBulk(world.dice);
      }
      world.trace = seeds == 1 ? out::println : null;
      try {
        Simulation.run(world, daemons == null ? Simulation.FEW_DAEMONS : daemons);
      } catch (AssertionError failure) {
        failed++;
        if (seeds == 1) {
          failure.getCause().printStackTrace(out);
        }
        out.println(failure.getMessage());
      }
    }
    if (seeds > 1) {
      coverage.byName().forEach((name, count) -> out.printf("%-28s %,12d%n", name, count));
    }
    out.printf("%d passed, %d failed%n", seeds - failed, failed);
    return failed == 0 ? 0 : 1;
  }
}
