package io.mpxyd.tools;

import io.mpxyd.protocol.Limits;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Listener;
import io.mpxyd.tools.ClientMain.Role;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.console.Units;
import io.mpxyd.tools.perf.Mode;
import io.mpxyd.tools.perf.Op;
import io.mpxyd.tools.perf.PerfClient;
import io.mpxyd.tools.perf.PerfServer;
import io.mpxyd.tools.perf.Plan;
import io.mpxyd.tools.perf.Report;
import io.mpxyd.tools.perf.Result;
import io.mpxyd.tools.process.Child;
import io.mpxyd.tools.process.Cluster;
import io.mpxyd.tools.process.Cores;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "perf",
    sortOptions = false,
    description = {
      "Measures latency, message rate or bandwidth.",
      "Alone, it starts its own daemons and clients. To measure running daemons, give --listen on"
          + " one host and an ADDRESS on the other; the side with the ADDRESS decides what is"
          + " measured."
    })
@SuppressWarnings("NullAway.Init") // picocli sets what is required.
final class PerfCommand implements Runnable {
  private static final String RUNNING_DAEMONS = "running-daemons";

  enum Topology {
    TWO_DAEMONS,
    ONE_DAEMON;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  @Spec private CommandSpec spec;

  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "lat|rate|bw",
      description = "Half a round trip, completed messages per second, or their bytes per second.")
  private @Nullable Mode mode;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "ADDRESS",
      description = "Where 'mpxy perf --listen' waits, such as node2/7000.")
  private @Nullable Address address;

  @Option(
      names = "--op",
      paramLabel = "OP",
      description = "One of ${COMPLETION-CANDIDATES}. Default: send.")
  private Op op = Op.SEND;

  @Option(
      names = "--size",
      paramLabel = "BYTES",
      converter = SizeConverter.class,
      description = "0 to 1GiB, such as 64, 64k or 1MiB. Default: 64, or 1MiB for bw.")
  private @Nullable Integer size;

  @Option(names = "--seconds", paramLabel = "S", description = "How long to measure. Default: 3.")
  private Duration duration = Duration.ofSeconds(3);

  @Option(
      names = "--warmup",
      paramLabel = "S",
      description = "How long to run first, uncounted, while the JVMs compile. Default: 7.")
  private Duration warmUp = Duration.ofSeconds(7);

  @Option(names = "--verify", description = "Checks every byte and the order, at a cost in speed.")
  private boolean verify;

  @Option(
      names = "--registered",
      description = "Both sides register a buffer of their own, so every byte is copied.")
  private boolean registered;

  @Option(names = "--json", description = "Prints one JSON object.")
  private boolean json;

  @Option(
      names = "--topology",
      paramLabel = "T",
      description = "What it starts: two-daemons (the default) or one-daemon, and two clients.")
  private @Nullable Topology topology;

  @Option(
      names = "--no-pin",
      description = "Does not bind each client that it starts, and its daemon, to one core.")
  private boolean unpinned;

  @Option(
      names = "--listen",
      paramLabel = "PORT",
      converter = PortConverter.class,
      description = "Serves one run on this port of a running daemon; 0 picks a free one.")
  private @Nullable Integer port;

  @Mixin private final Attachment daemon = new Attachment();

  @Override
  public void run() {
    boolean attaches = port != null || address != null;
    require(port == null || address == null, "give --listen or an ADDRESS, not both");
    require(!attaches || topology == null, "--topology does not go with --listen or an ADDRESS");
    require(attaches || !daemon.isGiven(), "--socket needs --listen or an ADDRESS");
    require(!duration.isZero(), "--seconds must be more than 0");
    Report report;
    if (port != null) {
      report = listen(port);
    } else if (address != null) {
      report = dial(plan(), address);
    } else {
      report = runAlone(plan(), topology == null ? Topology.TWO_DAEMONS : topology);
    }
    (json ? List.of(report.json()) : report.text()).forEach(Console::result);
  }

  private Plan plan() {
    if (mode == null) {
      throw wrongUsage("say what to measure: lat, rate or bw");
    }
    int usualSize = op == Op.FETCH_ADD ? Long.BYTES : mode.defaultSize();
    try {
      return new Plan(mode, op, size == null ? usualSize : size, verify, registered);
    } catch (IllegalArgumentException impossible) {
      throw wrongUsage(String.valueOf(impossible.getMessage()));
    }
  }

  private Report listen(int listenPort) {
    try (Adapter adapter = daemon.open("mpxy perf");
        Listener listener = adapter.listen(listenPort)) {
      Console.progress("listening on " + listener.address());
      PerfServer.Run run = PerfServer.serve(adapter, listener);
      return new Report(run.plan(), run.result(), RUNNING_DAEMONS, false);
    }
  }

  private Report dial(Plan plan, Address listener) {
    try (Adapter adapter = daemon.open("mpxy perf")) {
      announce();
      Result result = PerfClient.run(adapter, listener, plan, warmUp, duration);
      return new Report(plan, result, RUNNING_DAEMONS, false);
    }
  }

  private Report runAlone(Plan plan, Topology shape) {
    Optional<Cores> cores = unpinned ? Optional.empty() : Cores.choose();
    List<String> near = cores.map(both -> Cores.binding(both.first())).orElse(List.of());
    List<String> far = cores.map(both -> Cores.binding(both.second())).orElse(List.of());
    boolean two = shape == Topology.TWO_DAEMONS;
    Console.progress(cores.map(both -> placement(both, two)).orElseGet(this::whyUnpinned));
    try (Cluster cluster = new Cluster()) {
      Cluster.Node a = cluster.startDaemon("A", near, two);
      Cluster.Node b = two ? cluster.startDaemon("B", far, true) : a;
      a.awaitReady();
      b.awaitReady();
      List<String> inputs = List.of(plan.encode(), warmUp.toString(), duration.toString());
      Child measurer = ClientMain.start(cluster, Role.MEASURER, a, two ? near : far, inputs);
      Child responder = ClientMain.start(cluster, Role.RESPONDER, b, two ? far : near, List.of());
      measurer.tell(responder.await(ClientMain.ADDRESS));
      announce();
      Result result = Result.decode(measurer.await(ClientMain.RESULT));
      return new Report(plan, result, shape.toString(), cores.isPresent());
    }
  }

  private static String placement(Cores cores, boolean twoDaemons) {
    return twoDaemons
        ? "pinned: one client and its daemon on core %d, the other pair on core %d"
            .formatted(cores.first(), cores.second())
        : "pinned: the daemon and the listening client on core %d, the other client on core %d"
            .formatted(cores.first(), cores.second());
  }

  private String whyUnpinned() {
    return "not pinned: " + (unpinned ? "--no-pin" : "that needs taskset and two allowed cores");
  }

  private void announce() {
    Console.progress(
        "warming up for %.1f s, then measuring for %.1f s"
            .formatted(warmUp.toNanos() / 1e9, duration.toNanos() / 1e9));
  }

  private void require(boolean condition, String remedy) {
    if (!condition) {
      throw wrongUsage(remedy);
    }
  }

  private ParameterException wrongUsage(String remedy) {
    return new ParameterException(spec.commandLine(), remedy);
  }

  static final class SizeConverter implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) throws Exception {
      return Mpxy.converter(size -> Units.parseSize(size, Limits.MAX_MESSAGE_BYTES)).convert(text);
    }
  }
}
