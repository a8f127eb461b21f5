package io.mpxyd.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "bench/run",
    description =
        "Measures mpxyd, Aeron, UCX and plain TCP in turn, on cores 0 and 1, which must be idle.")
public final class Bench implements Callable<Integer> {
  private static final Experiments.Effort FULL = new Experiments.Effort(11, 0.4, 8);
  private static final Experiments.Effort QUICK = new Experiments.Effort(5, 0.3, 6);

  private static final Experiments.Effort AGAINST = new Experiments.Effort(11, 0.3, 7);

  @Parameters(paramLabel = "ROW", description = "Of ${COMPLETION-CANDIDATES}. Default: all.")
  private List<Row> rows = new ArrayList<>();

  @Option(names = "--quick", description = "Takes fewer and shorter samples.")
  private boolean quick;

  @Option(names = "--routes", description = "Measures the rows on slow and lossy routes.")
  private boolean routes;

  @Option(
      names = "--against",
      paramLabel = "CHECKOUT",
      description =
          "Measures beside that built checkout of mpxyd, in place of every peer; by default the"
              + " Java rows in clear on loopback. This checkout itself shows the spread.")
  private @Nullable Path against;

  @Option(
      names = "--plain-receives",
      description =
          "Posts a receive for each message, as --against does, in place of standing ones.")
  private boolean plainReceives;

  @Option(names = "--json", description = "Prints one JSON object, keyed by row.")
  private boolean json;

  @Option(
      names = "--plots",
      paramLabel = "FOLDER",
      description = "Measures for the plots, and writes them there.")
  private @Nullable Path plots;

  @Option(names = "--footprint", description = "Measures an idle daemon, and the time to connect.")
  private boolean footprint;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Prints this help.")
  boolean help;

  public static void main(String[] args) {
    System.exit(
        new CommandLine(new Bench())
            .setExecutionExceptionHandler(
                (failure, command, parsed) -> {
                  System.err.println(
                      "bench: "
                          + (failure instanceof IOException ? failure.getMessage() : failure));
                  return 1;
                })
            .execute(args));
  }

  @Override
  public Integer call() throws IOException {
    List<Row> wanted = wantedRows();
    if (plots != null || (against == null && wanted.stream().anyMatch(Row::needsUcx))) {
      Ucx.requireInstalled();
    }
    Mpxyd ours = new Mpxyd(Build.ours(), plainReceives || against != null);
    Mpxyd other = against == null ? null : new Mpxyd(Build.at(against.toString(), against), true);
    Experiments.Effort full = other == null ? FULL : AGAINST;
    Experiments experiments = new Experiments(quick ? QUICK : full, ours, other);
    List<Result> results = new ArrayList<>();
    for (Row row : wanted) {
      System.err.print("measuring " + row);
      Result result = experiments.measure(row);
      System.err.println(": " + result.ratio());
      results.add(result);
    }
    if (!results.isEmpty()) {
      Report report = new Report(results, experiments.paced());
      (json ? List.of(report.json()) : report.text()).forEach(System.out::println);
    }
    if (plots != null) {
      writePlots(experiments, Files.createDirectories(plots));
    }
    if (footprint) {
      new Footprint(ours.withDefaults()).measure(json ? System.err : System.out);
    }
    return 0;
  }

  private List<Row> wantedRows() {
    boolean chosen = !rows.isEmpty() || routes || plots != null || footprint;
    Stream<Row> unnamed =
        Arrays.stream(Row.values())
            .filter(
                row ->
                    against == null
                        || !(row.isEncrypted()
                            || row.isNative()
                            || row.isOfStreams()
                            || row == Row.MOVERS
                            || row == Row.FIRST_SECOND))
            .filter(
                row -> row.route().isPresent() ? routes || (!chosen && against == null) : !chosen);
    return Stream.concat(rows.stream(), unnamed).distinct().toList();
  }

  private static void writePlots(Experiments experiments, Path folder) throws IOException {
    System.err.println("measuring for the plots in " + folder);
    experiments.pingPongs();
    Files.writeString(folder.resolve("latency.svg"), Plot.latency(experiments.paced()).svg());
    Files.writeString(
        folder.resolve("bandwidth.svg"), Plot.bandwidth(experiments.bandwidthBySize()).svg());
  }
}
