package io.mpxyd.tools;

import io.mpxyd.protocol.stat.Snapshot;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.monitor.Activity;
import io.mpxyd.tools.monitor.Commands;
import io.mpxyd.tools.monitor.Observer;
import io.mpxyd.tools.monitor.TopJson;
import io.mpxyd.tools.monitor.TopTables;
import io.mpxyd.tools.monitor.Users;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
    name = "top",
    description = {
      "Shows the busiest clients, users and links: their rates, totals, stalls and memory.",
      "On a terminal it repeats until Ctrl-C. You see your own clients; root and the daemon's user see all."
    })
@SuppressWarnings("NullAway.Init") // picocli sets the spec.
final class TopCommand implements Callable<Integer> {
  private static final int ROWS_ON_SCREEN = 10;

  @Option(names = "--json", description = "Prints one line of JSON.")
  private boolean json;

  @Option(names = "--watch", description = "Repeats also with --json, or without a terminal.")
  private boolean watch;

  @Option(
      names = "--interval",
      paramLabel = "DURATION",
      converter = DurationConverter.class,
      description = "The time over which rates are measured. Default: 1s.")
  private Duration interval = Duration.ofSeconds(1);

  @Mixin private final Attachment daemon = new Attachment();
  @Spec private CommandSpec command;

  @Override
  public Integer call() throws InterruptedException {
    if (interval.toMillis() < 100) {
      throw new ParameterException(command.commandLine(), "--interval must be 100ms or more");
    }
    boolean redraws = !json && Console.isTerminal(1);
    Users users = new Users();
    try (Observer observer = Observer.open(daemon.socket(), "mpxy top")) {
      Commands commands = new Commands(observer.process());
      Snapshot now = observer.snapshot();
      do {
        Thread.sleep(interval.toMillis());
        Snapshot before = now;
        now = observer.snapshot();
        Activity activity = new Activity(before, now);
        if (json) {
          Console.result(new TopJson(activity, users, commands, Instant.now()).line());
        } else {
          show(new TopTables(activity, users, commands), redraws);
        }
      } while (watch || redraws);
    }
    return ExitCode.OK;
  }

  private void show(TopTables tables, boolean redraws) {
    List<String> lines = tables.lines(redraws ? ROWS_ON_SCREEN : Integer.MAX_VALUE);
    if (redraws) {
      Console.clearScreen();
    }
    lines.forEach(Console::result);
    if (watch && !redraws) {
      Console.result("");
    }
  }
}
