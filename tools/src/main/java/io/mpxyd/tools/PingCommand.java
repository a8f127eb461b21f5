package io.mpxyd.tools;

import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.console.Failure;
import io.mpxyd.tools.console.Units;
import io.mpxyd.tools.monitor.Host;
import io.mpxyd.tools.monitor.Observer;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "ping",
    description = {
      "Measures round trips from this host's daemon to another, and names the fabric",
      "and whether it is encrypted.",
      "Makes the link if there is none. No program need run on the other host."
    })
@SuppressWarnings("NullAway.Init") // picocli sets what is required.
final class PingCommand implements Callable<Integer> {
  private static final int PAUSE_MS = 200;

  @Parameters(paramLabel = "HOST", description = "HOST[:DAEMON_PORT], or local.")
  private Host host;

  @Option(
      names = {"-c", "--count"},
      paramLabel = "N",
      description = "How many round trips. Default: 5.")
  private int count = 5;

  @Mixin private final Attachment daemon = new Attachment();
  @Spec private CommandSpec command;

  @Override
  public Integer call() throws InterruptedException {
    if (count < 1) {
      throw new ParameterException(command.commandLine(), "--count must be 1 or more");
    }
    LongSummaryStatistics times = new LongSummaryStatistics();
    try (Observer observer = Observer.open(daemon.socket(), "mpxy ping")) {
      List<Host.Attempt> attempts = host.tryAddresses(observer);
      Host.Attempt found =
          attempts.stream().filter(Host.Attempt::succeeded).findAny().orElse(attempts.get(0));
      for (int done = 0; done < count; done++) {
        Thread.sleep(done == 0 ? 0 : PAUSE_MS);
        Observer.Pong pong = done == 0 ? found.pong() : observer.ping(found.target());
        if (pong.failure().isPresent()) {
          throw new Failure("%s. 'mpxy doctor %s' tells more".formatted(pong.text(), host));
        }
        times.accept(pong.roundTripNanos());
        Console.result(
            "%s answered over %s in %s%s"
                .formatted(
                    host, pong.fabric(), Units.time(pong.roundTripNanos()), pong.protection()));
      }
    }
    Console.result(
        "round trips: %d, least %s, mean %s, most %s"
            .formatted(
                count,
                Units.time(times.getMin()),
                Units.time(times.getSum() / count),
                Units.time(times.getMax())));
    return ExitCode.OK;
  }
}
