package io.mpxyd.daemon.cli;

import io.mpxyd.channel.NativeCalls;
import io.mpxyd.daemon.config.ConfigSource;
import io.mpxyd.daemon.config.Configuration;
import io.mpxyd.daemon.config.SocketFolders;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The mpxyd command. */
@Command(
    name = "mpxyd",
    header = "Carry sends and RDMA operations for the programs on this host.",
    description = {
      "Starts the daemon in the background, and returns once it is serving.",
      "SIGTERM and SIGINT stop it. SIGHUP reopens the log and reloads the configuration."
    },
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    sortOptions = false,
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {"0:Success", "1:Failure", "2:Wrong usage"})
public final class Main implements Callable<Integer> {
  @Option(
      names = {"-P", "--foreground"},
      description = "Stay in the foreground.")
  private boolean foreground;

  @Option(
      names = {"-O", "--config"},
      paramLabel = "FILE",
      description = "The configuration file. Default: /etc/mpxyd.conf, if it exists.")
  private @Nullable Path file;

  @Option(
      names = {"-d", "--debug"},
      description = "Stay in the foreground, log to stderr and keep the lock beside the socket.")
  private boolean debug;

  @Option(names = "--log-file", paramLabel = "FILE", description = "Use in place of log_file.")
  private @Nullable String logFile;

  @Option(names = "--lock-file", paramLabel = "FILE", description = "Use in place of lock_file.")
  private @Nullable Path lockFile;

  @Option(names = "--check", description = "Print the effective settings, or every fault.")
  private boolean check;

  @Option(
      names = {"-k", "--kill"},
      description = "Stop the running daemon, and wait until it has ended.")
  private boolean kill;

  @Option(names = "--reload", description = "Check the file, then have the daemon reload it.")
  private boolean reload;

  @Option(
      names = "--status",
      description = "Say whether it runs. Exits 0 if so, 1 if it died, 3 if stopped, 4 if unknown.")
  private boolean status;

  /** Answers --version. */
  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {nameAndVersion()};
    }
  }

  public static void main(String[] arguments) {
    try {
      System.exit(
          new CommandLine(new Main())
              .setExpandAtFiles(false)
              .setParameterExceptionHandler((fault, all) -> wrongUsage(fault.getMessage()))
              .execute(arguments));
    } catch (OutOfMemoryError lack) {
      // Also for threads and for memory outside the heap.
      Terminal.tell(lack.getMessage() + ". See -Xmx in MPXYD_JAVA_OPTS, and ulimit -u, -v and -d");
    } catch (Error fault) {
      Thread.currentThread().getThreadGroup().uncaughtException(Thread.currentThread(), fault);
    } finally {
      // No other thread may keep alive a process that serves nobody.
      Runtime.getRuntime().halt(1);
    }
  }

  static String nameAndVersion() {
    String version = Main.class.getPackage().getImplementationVersion();
    return "mpxyd " + Objects.requireNonNullElse(version, "(unpackaged)");
  }

  private static int wrongUsage(@Nullable String reason) {
    Terminal.tell(reason + ". See mpxyd --help");
    return CommandLine.ExitCode.USAGE;
  }

  @Override
  public Integer call() throws InterruptedException {
    if (Stream.of(check, kill, reload, status).filter(given -> given).count() > 1) {
      return wrongUsage("give only one of --check, --kill, --reload and --status");
    }
    try {
      return act(
          new ConfigSource(
              Optional.ofNullable(file),
              Optional.ofNullable(logFile),
              Optional.ofNullable(lockFile),
              debug,
              SocketFolders.of(System.getenv())));
    } catch (IOException fault) {
      Terminal.tell(String.valueOf(fault.getMessage()));
    } catch (LinkageError fault) {
      Terminal.tell(NativeCalls.problem().orElseThrow(() -> fault));
    }
    return status ? Control.UNKNOWN : 1;
  }

  private int act(ConfigSource source) throws IOException, InterruptedException {
    if (check) {
      Configuration configuration = checked(source);
      configuration.notes().forEach(note -> Terminal.tell("note: " + note));
      configuration
          .protection(configuration.settings())
          .forEach(line -> Terminal.tell("note: " + line));
      configuration.lines().forEach(Terminal::result);
    } else if (kill) {
      new Control(source.locateLock()).stop();
    } else if (reload) {
      // Even with a faulty file the daemon reopens its log, which rotation relies on.
      new Control(source.locateLock()).reload();
      checked(source);
    } else if (status) {
      return new Control(source.locateLock()).status();
    } else if (foreground || debug) {
      return new Service(source).run();
    } else {
      return Background.start(foregroundArguments(source.load()));
    }
    return 0;
  }

  private static Configuration checked(ConfigSource source) throws IOException {
    Configuration configuration = source.load();
    configuration.warnings().forEach(warning -> Terminal.tell("warning: " + warning));
    return configuration;
  }

  /** With absolute paths, as the detached daemon runs in the root folder. */
  private List<String> foregroundArguments(Configuration configuration) {
    List<String> arguments = new ArrayList<>(List.of("--foreground"));
    if (file != null) {
      arguments.add("--config=" + file.toAbsolutePath());
    }
    if (lockFile != null) {
      arguments.add("--lock-file=" + configuration.lockFile());
    }
    if (logFile != null) {
      arguments.add("--log-file=" + configuration.log().orElseThrow());
    }
    return arguments;
  }
}
