package io.mpxyd.tools;

import io.mpxyd.tools.ClientMain.Role;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.console.Failure;
import io.mpxyd.tools.console.Units;
import io.mpxyd.tools.perf.Result;
import io.mpxyd.tools.process.Child;
import io.mpxyd.tools.process.Cluster;
import io.mpxyd.tools.process.Cores;
import io.mpxyd.tools.transfer.GeneratedSource;
import io.mpxyd.tools.transfer.InputFile;
import io.mpxyd.tools.transfer.Sink;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "demo",
    description = {
      "Moves a file through two daemons of its own, and checks it.",
      "Needs no root and no configuration, and leaves nothing behind."
    })
@SuppressWarnings("NullAway.Init") // picocli sets what is required.
final class DemoCommand implements Runnable {

  @Spec private CommandSpec spec;

  @Parameters(
      arity = "0..1",
      paramLabel = "FILE",
      description = "A file, or a pipe. Default: generated data.")
  private @Nullable Path file;

  @Option(
      names = "--out",
      paramLabel = "COPY",
      description = "Keeps what arrived. Without this it is only summed.")
  private Path out = Sink.NOWHERE;

  @Option(
      names = "--fabric",
      paramLabel = "tcp|verbs",
      description =
          "With verbs it uses the first two RDMA ports, or one twice, and never falls back."
              + " Default: tcp.")
  private DemoFabric fabric = DemoFabric.TCP;

  @Override
  public void run() {
    List<String> input = file == null ? List.of() : List.of(checked(file).toString());
    // A bad output should fail before anything is started.
    Sink.at(out).close();
    List<List<String>> settings = fabric.settings();
    Optional<Cores> cores = Cores.choose();
    List<String> near = cores.map(both -> Cores.binding(both.first())).orElse(List.of());
    List<String> far = cores.map(both -> Cores.binding(both.second())).orElse(List.of());
    try (Cluster cluster = new Cluster()) {
      Console.progress("1. Starting two daemons on loopback, in " + cluster.folder());
      Cluster.Node a = cluster.startDaemon("A", near, true, settings.get(0));
      Cluster.Node b = cluster.startDaemon("B", far, true, settings.get(1));
      a.awaitReady();
      b.awaitReady();
      Console.progress(
          "   daemon A is process %d, daemon B is process %d"
              .formatted(a.daemon().pid(), b.daemon().pid()));

      Console.progress("2. Attaching a sender to daemon A and a receiver to daemon B");
      Child sender = ClientMain.start(cluster, Role.SENDER, a, near, input);
      Child receiver = ClientMain.start(cluster, Role.RECEIVER, b, far, List.of(out.toString()));
      String address = receiver.await(ClientMain.ADDRESS);
      Console.progress(
          "   the sender is process %d, the receiver is process %d and listens on %s"
              .formatted(sender.pid(), receiver.pid(), address));

      fabric.requireBetween(a, b);
      sender.tell(address);
      compare(sender, receiver);

      measure(sender);
      fabric.requireBetween(a, b);
      Console.progress("5. Stopping all four processes");
    }
    Console.result(
        "OK: the sums agree" + (out.equals(Sink.NOWHERE) ? "" : ", and the copy is " + out));
  }

  private void compare(Child sender, Child receiver) {
    String what =
        file == null ? Units.size(GeneratedSource.BYTES) + " of generated data" : file.toString();
    Console.progress("3. Moving " + what + " with RDMA writes");
    String sent = sender.await(ClientMain.SHA256);
    String received = receiver.await(ClientMain.SHA256);
    Console.result("SHA-256 sent      " + sent);
    Console.result("SHA-256 received  " + received);
    if (!sent.equals(received)) {
      throw new Failure("the sums differ");
    }
    Console.result("read and summed   " + sender.await(ClientMain.FIGURES));
  }

  private static void measure(Child sender) {
    Console.progress("4. Measuring the transport alone, as mpxy perf does but with less warm-up");
    Result bulk = Result.decode(sender.await(ClientMain.BULK));
    double bytes = (double) bulk.messages() * ClientMain.BANDWIDTH.size();
    Console.result(
        "bandwidth         %s (1 MiB writes)"
            .formatted(Units.speed(Units.perSecond(bytes, bulk.nanos()))));
    Result trips = Result.decode(sender.await(ClientMain.RESULT));
    Console.result(
        "round trip        %.1f us (64 bytes, median of %d)"
            .formatted(trips.p50Nanos() / 1e3, trips.messages()));
  }

  private Path checked(Path input) {
    InputFile.inspect(input);
    try {
      if (Files.isRegularFile(out) && Files.isSameFile(input, out)) {
        throw new ParameterException(
            spec.commandLine(), "--out names FILE itself: choose another name for the copy");
      }
      return asOthersSeeIt(input);
    } catch (IOException e) {
      throw new Failure("cannot read " + input, e);
    }
  }

  /** In a child, /dev/stdin and /dev/fd/63 would mean the child's own descriptors. */
  private static Path asOthersSeeIt(Path path) throws IOException {
    Path folder = path.toAbsolutePath().resolveSibling(".").toRealPath();
    Path name = folder.resolve(path.getFileName());
    return Files.isSymbolicLink(name) && !name.startsWith("/proc")
        ? asOthersSeeIt(folder.resolve(Files.readSymbolicLink(name)))
        : name;
  }
}
