package io.mpxyd.tools;

import io.mpxyd.tools.console.Failure;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The help, manual page and completion of what bin/run.sh does. */
@Command(
    name = "run",
    description = {
      "Runs a libibverbs or librdmacm program, unchanged, on the device mpxy0.",
      "Sets up the loader and becomes COMMAND, whose children inherit the device."
    },
    footer =
        "%nExit status: that of COMMAND; else 1 failure, 2 wrong usage, 127 no such COMMAND."
            + "%nWith MPXYD_DEBUG=1, calls that fail say why on stderr.")
final class RunCommand implements Runnable {
  @Mixin final Attachment daemon = new Attachment();

  @Option(
      names = "--private",
      description =
          "First starts a daemon for COMMAND alone, which opens no network port and ends with it.")
  boolean privateDaemon;

  @Option(
      names = "--env",
      description = "Runs nothing, and prints the variables as lines of NAME=VALUE.")
  boolean print;

  @Parameters(paramLabel = "COMMAND", description = "The program, and its arguments.")
  List<String> command = new ArrayList<>();

  @Override
  public void run() {
    throw new Failure("only the script bin/mpxy can do this, with 'run' as its first argument");
  }
}
