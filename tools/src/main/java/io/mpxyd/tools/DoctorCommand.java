package io.mpxyd.tools;

import io.mpxyd.tools.doctor.Doctor;
import io.mpxyd.tools.monitor.Host;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "doctor",
    description = {
      "Checks that this user can use the daemon, and that the daemon can reach HOST.",
      "Prints a line for each check, with the fix. Works also when no daemon runs."
    })
final class DoctorCommand implements Callable<Integer> {
  @Parameters(
      arity = "0..1",
      paramLabel = "HOST",
      description = "HOST[:DAEMON_PORT] of another daemon.")
  private @Nullable Host host;

  @Option(
      names = {"-O", "--config"},
      paramLabel = "FILE",
      description =
          "The daemon's configuration. Default: /etc/mpxyd.conf, unless a socket is named.")
  private @Nullable Path configuration;

  @Mixin private final Attachment daemon = new Attachment();

  @Override
  public Integer call() {
    boolean healthy =
        Doctor.examine(
            daemon.socket(), Optional.ofNullable(configuration), Optional.ofNullable(host));
    return healthy ? ExitCode.OK : ExitCode.SOFTWARE;
  }
}
