package io.mpxyd.daemon.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mpxyd.channel.NativePaths;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Detaching. A JVM cannot fork, so the command starts a second one, which shares its stderr until
 * it is serving and then says so on a pipe.
 */
final class Background {
  private static final String PROPERTY = "mpxyd.detached";

  /** The JVM options that the launcher has kept from this process, as only one can have them. */
  private static final String DAEMONS_OPTIONS = "mpxyd.options";

  private static final String SERVING = "serving";

  private Background() {}

  /** Starts the daemon, and returns 0 once it is serving, or its exit status if it ends first. */
  static int start(List<String> arguments) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    Arrays.stream(System.getProperty(DAEMONS_OPTIONS, "").split(" "))
        .filter(option -> !option.isEmpty())
        .forEach(command::add);
    command.addAll(List.of("-D" + PROPERTY + "=true", "-cp", classPath(), Main.class.getName()));
    command.addAll(arguments);
    Process daemon =
        new ProcessBuilder(command)
            .directory(new File("/"))
            .redirectInput(new File("/dev/null"))
            .redirectError(Redirect.INHERIT)
            .start();
    try (BufferedReader output = daemon.inputReader(UTF_8)) {
      for (String line = output.readLine(); line != null; line = output.readLine()) {
        if (line.equals(SERVING)) {
          return 0;
        }
        Terminal.tell(line);
      }
    }
    int status = daemon.waitFor();
    if (status != 1) {
      Terminal.tell("the daemon ended with status " + status + " before it served. Try mpxyd -P");
    }
    return 1;
  }

  private static String classPath() {
    return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator, -1))
        .map(entry -> Path.of(entry).toAbsolutePath().toString())
        .collect(Collectors.joining(File.pathSeparator));
  }

  /** Whether this process is the one that {@link #start} started. */
  static boolean isThisProcess() {
    return Boolean.getBoolean(PROPERTY);
  }

  /** Leaves the caller's session and streams, and lets the caller return. */
  static void release() {
    Libc.C.setsid();
    int nowhere = Libc.C.open(NativePaths.bytes(Path.of("/dev/null")), Libc.O_RDWR);
    Libc.C.dup2(nowhere, 2);
    System.out.println(SERVING);
    System.out.flush();
    Libc.C.dup2(nowhere, 1);
    Libc.C.close(nowhere);
  }
}
