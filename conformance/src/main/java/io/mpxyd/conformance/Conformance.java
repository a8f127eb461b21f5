package io.mpxyd.conformance;

import static io.mpxyd.conformance.run.JunitReport.count;

import io.mpxyd.conformance.run.Case;
import io.mpxyd.conformance.run.JunitReport;
import io.mpxyd.conformance.run.Need;
import io.mpxyd.conformance.run.Result;
import io.mpxyd.conformance.run.Result.Outcome;
import io.mpxyd.conformance.run.Runner;
import io.mpxyd.conformance.run.Subject;
import io.mpxyd.protocol.Limits;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The entry point of bin/mpxy-conformance. */
@Command(
    name = "mpxy-conformance",
    description = {
      "Tests an implementation against the specification in docs/protocol.",
      "Given no subject, it starts an mpxyd and tests that."
    },
    footer = "%nExit status: 0 all passed, 1 a case failed, 2 the suite could not run.",
    sortOptions = false,
    mixinStandardHelpOptions = true,
    versionProvider = Conformance.Version.class)
public final class Conformance implements Callable<Integer> {
  @Option(names = "--socket", paramLabel = "PATH", description = "Test this daemon as its client.")
  private @Nullable Path socket;

  @Option(
      names = "--peer",
      paramLabel = "HOST:PORT",
      description = "Test this daemon as its peer. Cases with a connection need its --socket too.")
  private @Nullable String peer;

  @Option(names = "--key", paramLabel = "FILE", description = "The cluster key of --peer.")
  private @Nullable Path key;

  @Option(
      names = "--client",
      paramLabel = "COMMAND",
      description = "Test this client as its daemon.")
  private @Nullable String client;

  @Option(
      names = "--codec",
      paramLabel = "COMMAND",
      description = "Hold this codec to the vectors.")
  private @Nullable String codec;

  @Option(names = "--list", description = "List the cases, and run none.")
  private boolean list;

  @Option(
      names = "--junit",
      paramLabel = "FILE",
      description = "Write the results as JUnit XML too.")
  private @Nullable Path junit;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "How long to wait for any one answer. Default: ${DEFAULT-VALUE}.")
  private int timeoutSeconds = 15;

  @Parameters(
      paramLabel = "REQUIREMENT",
      description = "Only the cases of a requirement, such as LINK-12, or of a page, such as LINK.")
  private List<String> selectors = new ArrayList<>();

  @SuppressWarnings("NullAway.Init") // picocli sets it.
  @Spec
  private CommandSpec spec;

  public static void main(String[] args) {
    Locale.setDefault(Locale.ROOT);
    // Our own daemon would log every fault that the cases provoke.
    System.setProperty("slf4j.provider", "org.slf4j.helpers.NOP_FallbackServiceProvider");
    System.setProperty("slf4j.internal.verbosity", "WARN");
    CommandLine standard = new CommandLine(CommandSpec.create());
    System.exit(execute(standard.getOut(), standard.getErr(), args));
  }

  /** Runs the command, and returns its exit status. */
  public static int execute(PrintWriter out, PrintWriter err, String... args) {
    return new CommandLine(new Conformance())
        .setExpandAtFiles(false)
        .setOut(out)
        .setErr(err)
        .setExecutionExceptionHandler(
            (failure, command, parsed) -> {
              if (!(failure instanceof IllegalArgumentException
                  || failure instanceof UncheckedIOException)) {
                throw failure;
              }
              err.println("mpxy-conformance: " + failure.getMessage());
              return ExitCode.USAGE;
            })
        .execute(args);
  }

  @Override
  public Integer call() throws IOException {
    require(timeoutSeconds > 0, "--timeout must be 1 or more");
    Subject given = new Subject(socket, peer(), client, codec);
    boolean anyGiven = Stream.of(Need.values()).anyMatch(given::has);
    if (list) {
      select(role -> !anyGiven || given.has(role))
          .forEach(each -> out().printf("%-8s %s%n", each.role().option(), each.name()));
      return ExitCode.OK;
    }
    if (anyGiven) {
      require(socket == null || Files.exists(socket), "there is no socket " + socket);
      return run(given);
    }
    try (OwnDaemon daemon = OwnDaemon.start()) {
      Runtime.getRuntime().addShutdownHook(new Thread(daemon::close));
      return run(daemon.subject());
    }
  }

  private int run(Subject subject) {
    List<Case> cases = select(subject::has);
    try (Writer xml = junit == null ? Writer.nullWriter() : Files.newBufferedWriter(junit)) {
      Duration patience = Duration.ofSeconds(timeoutSeconds);
      List<Result> results = Runner.run(cases, subject, patience, this::print);
      JunitReport.write(results, xml);
      long skipped = count(results, Outcome.SKIPPED);
      long failed = count(results, Outcome.FAILED);
      out().println(skipped > 0 ? "\n" + skipped + " skipped" : "");
      out().println(count(results, Outcome.PASSED) + " passed, " + failed + " failed");
      return failed > 0 ? ExitCode.SOFTWARE : ExitCode.OK;
    } catch (IOException e) {
      throw new UncheckedIOException("cannot write " + junit + ": " + e, e);
    }
  }

  private PrintWriter out() {
    return spec.commandLine().getOut();
  }

  private void print(Result result) {
    String name = result.of().name();
    out()
        .println(
            switch (result.outcome()) {
              case PASSED -> "ok    " + name;
              case SKIPPED -> "skip  " + name + " (" + result.detail() + ")";
              case FAILED -> "FAIL  " + name + "\n" + result.detail().indent(6);
            });
  }

  private List<Case> select(Predicate<Need> role) {
    List<Case> cases = Catalogue.all().stream().filter(each -> role.test(each.role())).toList();
    List<String> wanted = selectors.stream().map(each -> each.toUpperCase(Locale.ROOT)).toList();
    for (String selector : wanted) {
      require(
          cases.stream().anyMatch(each -> each.checks(selector)),
          "no case for this subject checks " + selector + ": --list shows the cases");
    }
    return cases.stream()
        .filter(each -> wanted.isEmpty() || wanted.stream().anyMatch(each::checks))
        .toList();
  }

  private Subject.@Nullable Peer peer() {
    if (peer == null || key == null) {
      require(peer == null && key == null, "--peer and --key go together");
      return null;
    }
    return new Subject.Peer(address(peer), firstKey(key));
  }

  private static InetSocketAddress address(String text) {
    try {
      URI parsed = new URI("tcp://" + text).parseServerAuthority();
      int port = parsed.getPort() < 0 ? Limits.DEFAULT_DAEMON_PORT : parsed.getPort();
      InetSocketAddress address = new InetSocketAddress(parsed.getHost(), port);
      require(!address.isUnresolved(), "the host of --peer " + text + " is not known");
      return address;
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException("--peer " + text + " is not HOST:PORT", e);
    }
  }

  private static String firstKey(Path file) {
    try {
      return Files.readAllLines(file).stream()
          .map(String::strip)
          .filter(line -> !line.isEmpty() && !line.startsWith("#"))
          .findFirst()
          .orElseThrow(() -> new IllegalArgumentException("there is no key in " + file));
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read the key in " + file + ": " + e, e);
    }
  }

  private static void require(boolean holds, String complaint) {
    if (!holds) {
      throw new IllegalArgumentException(complaint);
    }
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {
        "mpxy-conformance " + Conformance.class.getPackage().getImplementationVersion()
      };
    }
  }
}
