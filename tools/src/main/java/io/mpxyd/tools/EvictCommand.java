package io.mpxyd.tools;

import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixEvict;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.console.Units;
import io.mpxyd.tools.monitor.Observer;
import io.mpxyd.tools.monitor.Users;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
    name = "evict",
    description = {
      "Ends the sessions of one client, process or user. Their programs are told by whom and why.",
      "Only root and the daemon's user can, and not from a container."
    })
@SuppressWarnings("NullAway.Init") // picocli sets what is required.
final class EvictCommand implements Callable<Integer> {
  @ArgGroup(multiplicity = "1")
  private Whom whom;

  @Option(
      names = "--for",
      paramLabel = "DURATION",
      converter = DurationConverter.class,
      description = "Also refuses that user's new clients for so long, such as 30s, 10m, 2h or 7d.")
  private @Nullable Duration refusal;

  @Option(names = "--reason", paramLabel = "TEXT", description = "For the programs and the log.")
  private String reason = "";

  @Option(names = "--cancel", description = "With --user: evicts nobody, and ends its refusal.")
  private boolean cancel;

  @Mixin private final AdminAttachment daemon = new AdminAttachment();
  @Spec private CommandSpec command;

  private static final class Whom {
    @Option(
        names = "--client",
        paramLabel = "ID",
        description = "A client, as mpxy top numbers it.")
    long client;

    @Option(names = "--pid", paramLabel = "PID", description = "All clients of a process.")
    @Nullable Integer pid;

    @Option(
        names = "--user",
        paramLabel = "USER",
        description = "All clients of a name or user id.")
    @Nullable String user;
  }

  @Override
  public Integer call() {
    require(
        !cancel || (whom.user != null && refusal == null), "--cancel needs --user, and no --for");
    require(refusal == null || !refusal.isZero(), "--for must be more than 0");
    require(whom.client >= 0 && (whom.pid == null || whom.pid > 0), "an id is 1 or more");
    require(
        reason.getBytes(StandardCharsets.UTF_8).length < MixEvict.REASON.size(),
        "--reason may have at most 255 bytes");
    ByteBuffer request = request();
    int evicted;
    try (Observer admin = daemon.open()) {
      evicted = MixEvict.CLIENTS.get(admin.call(MixOp.EVICT, request));
    }
    Console.result(
        cancel
            ? "user %s is admitted again".formatted(whom.user)
            : "evicted %d client%s%s"
                .formatted(
                    evicted,
                    evicted == 1 ? "" : "s",
                    refusal == null
                        ? ""
                        : "; the user is refused for " + Units.time(refusal.toNanos())));
    return ExitCode.OK;
  }

  private ByteBuffer request() {
    ByteBuffer request = Mix.message(MixOp.EVICT, MixEvict.CLIENT);
    MixEvict.SUBJECT.put(request, whom.client);
    if (whom.user != null) {
      MixHdr.REQ_ID.put(request, cancel ? MixEvict.READMIT : MixEvict.USER);
      MixEvict.SUBJECT.put(request, Users.uid(whom.user));
    } else if (whom.pid != null) {
      MixHdr.REQ_ID.put(request, MixEvict.PROCESS);
      MixEvict.SUBJECT.put(request, whom.pid);
    }
    MixEvict.REFUSE_MS.put(request, refusal == null ? 0 : refusal.toMillis());
    MixEvict.REASON.put(request, 0, reason);
    return request;
  }

  private void require(boolean holds, String complaint) {
    if (!holds) {
      throw new ParameterException(command.commandLine(), complaint);
    }
  }
}
