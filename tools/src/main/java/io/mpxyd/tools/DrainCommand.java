package io.mpxyd.tools;

import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.protocol.stat.Snapshot;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.console.Failure;
import io.mpxyd.tools.monitor.Observer;
import io.mpxyd.tools.monitor.StatTables;
import io.mpxyd.tools.monitor.Users;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
    name = "drain",
    description = {
      "Has the daemon refuse new clients and connections, and waits until its last client has left.",
      "It goes on refusing until --cancel or a restart. Only root and the daemon's user can, and not from a container."
    })
@SuppressWarnings("NullAway.Init") // picocli sets the spec.
final class DrainCommand implements Callable<Integer> {
  private static final int POLL_MS = 100;

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      converter = DurationConverter.class,
      description = "After so long, such as 30s or 10m, lists who is left and exits 1.")
  private @Nullable Duration timeout;

  @Option(names = "--cancel", description = "Ends a drain.")
  private boolean cancel;

  @Mixin private final AdminAttachment daemon = new AdminAttachment();
  @Spec private CommandSpec command;

  @Override
  public Integer call() throws InterruptedException {
    if (cancel && timeout != null) {
      throw new ParameterException(command.commandLine(), "--cancel takes no --timeout");
    }
    try (Observer admin = daemon.open()) {
      admin.call(MixOp.DRAIN, Mix.message(MixOp.DRAIN, cancel ? 0 : 1));
      if (!cancel) {
        awaitLastClient(admin);
      }
    }
    Console.result(
        cancel ? "the daemon takes new clients and connections" : "drained: no client is left");
    return ExitCode.OK;
  }

  private void awaitLastClient(Observer admin) throws InterruptedException {
    long started = System.nanoTime();
    for (boolean first = true; ; first = false) {
      Snapshot snapshot = admin.snapshot();
      int left = snapshot.all(Row.Client.class).size();
      if (!snapshot.control().draining()) {
        throw new Failure("the drain was cancelled");
      }
      if (left == 0) {
        return;
      }
      StatTables tables = new StatTables(snapshot, new Users());
      if (timeout != null && System.nanoTime() - started >= timeout.toNanos()) {
        tables.attached().stream().skip(1).forEach(Console::result);
        throw new Failure(
            "%d %s left, and the daemon is still draining: wait again, use 'mpxy evict', or 'mpxy drain --cancel'"
                .formatted(left, left == 1 ? "client is" : "clients are"));
      }
      if (first) {
        Console.progress("draining: waiting for these to leave");
        tables.attached().stream().skip(1).forEach(Console::progress);
      }
      Thread.sleep(POLL_MS);
    }
  }
}
