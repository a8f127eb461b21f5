package io.mpxyd.tools;

import io.mpxyd.protocol.stat.Snapshot;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.monitor.Observer;
import io.mpxyd.tools.monitor.StatJson;
import io.mpxyd.tools.monitor.StatTables;
import io.mpxyd.tools.monitor.Users;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "stat",
    description = {
      "Shows the daemon's links, clients, users, listeners, endpoints, disconnects, errors, budgets and counters.",
      "You see your own clients; root and the daemon's user see all."
    })
final class StatCommand implements Callable<Integer> {
  private static final int ROWS_ON_SCREEN = 8;

  @Option(names = "--json", description = "Prints one line of JSON.")
  private boolean json;

  @Option(names = "--watch", description = "Repeats every second, until Ctrl-C.")
  private boolean watch;

  @Mixin private final Attachment daemon = new Attachment();

  private final Users users = new Users();

  @Override
  public Integer call() throws InterruptedException {
    try (Observer observer = Observer.open(daemon.socket(), "mpxy stat")) {
      show(observer.snapshot());
      while (watch) {
        TimeUnit.SECONDS.sleep(1);
        show(observer.snapshot());
      }
    }
    return ExitCode.OK;
  }

  private void show(Snapshot snapshot) {
    if (json) {
      Console.result(new StatJson(snapshot, Instant.now()).line());
      return;
    }
    boolean redraws = watch && Console.isTerminal(1);
    List<String> lines =
        new StatTables(snapshot, users).lines(redraws ? ROWS_ON_SCREEN : Integer.MAX_VALUE);
    if (redraws) {
      Console.clearScreen();
    }
    lines.forEach(Console::result);
    if (watch && !redraws) {
      Console.result("");
    }
  }
}
