package io.mpxyd.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Processes that are started, paused and ended together, with a folder in memory for their files.
 */
final class Processes implements AutoCloseable {
  static final int BOTH_CORES = 2;

  private static final Set<Processes> OPEN = ConcurrentHashMap.newKeySet();
  private static final long LONGEST_LIFE_MINUTES = 20;

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(() -> OPEN.forEach(Processes::close)));
  }

  /** One of them, with its two outputs merged. */
  record Child(Process process, BufferedReader output, Writer input) {
    void tell(String line) throws IOException {
      input.write(line + "\n");
      input.flush();
    }

    /** Reads up to a line with that label, and returns what follows the label. */
    String await(String label) throws IOException {
      StringBuilder seen = new StringBuilder();
      for (String line = output.readLine(); line != null; line = output.readLine()) {
        if (line.contains(label)) {
          return line.substring(line.indexOf(label) + label.length());
        }
        seen.append('\n').append(line);
      }
      throw new IOException("a process ended before it said '" + label.strip() + "':" + seen);
    }
  }

  final Path folder = Files.createTempDirectory(Path.of("/dev/shm"), "mpxy-bench");
  private final List<Process> all = new CopyOnWriteArrayList<>();

  Processes() throws IOException {
    OPEN.add(this);
  }

  /** A JVM with the launchers' options, and the class path after whatever is given. */
  static List<String> java(
      String classPathFirst, List<String> options, String main, Object... args) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:+UseSerialGC", "--enable-native-access=ALL-UNNAMED"));
    command.addAll(options);
    command.addAll(List.of("-cp", classPathFirst + System.getProperty("java.class.path"), main));
    Arrays.stream(args).forEach(argument -> command.add(argument.toString()));
    return command;
  }

  Child start(int core, Map<String, String> environment, List<String> command) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder("taskset", "-c", core == BOTH_CORES ? "0,1" : "" + core);
    builder.command().addAll(command);
    builder.environment().putAll(environment);
    Process process = builder.redirectErrorStream(true).start();
    all.add(process);
    // So that a hang ends as an error.
    CompletableFuture.delayedExecutor(LONGEST_LIFE_MINUTES, TimeUnit.MINUTES)
        .execute(process::destroyForcibly);
    return new Child(process, process.inputReader(), process.outputWriter());
  }

  void signal(String name) throws IOException {
    ProcessBuilder kill = new ProcessBuilder("sh", "-c", "kill -s " + name + " \"$@\"", "sh");
    all.stream()
        .filter(Process::isAlive)
        .forEach(process -> kill.command().add(Long.toString(process.pid())));
    kill.start().onExit().join();
  }

  double cpuSeconds() throws IOException {
    double seconds = 0;
    for (Process process : all) {
      seconds += process.isAlive() ? cpuSeconds(process) : 0;
    }
    return seconds;
  }

  /** From the scheduler, which counts nanoseconds where the usual sources count ticks. */
  static double cpuSeconds(Process process) throws IOException {
    long nanos = 0;
    try (DirectoryStream<Path> threads =
        Files.newDirectoryStream(Path.of("/proc/" + process.pid() + "/task"))) {
      for (Path thread : threads) {
        try {
          nanos += Long.parseLong(Files.readString(thread.resolve("schedstat")).split(" ", -1)[0]);
        } catch (IOException failure) {
          if (Files.exists(thread)) { // A JVM's idle compiler threads end at any time.
            throw failure;
          }
        }
      }
    }
    return nanos / 1e9;
  }

  @Override
  public synchronized void close() {
    if (OPEN.remove(this)) {
      all.forEach(Process::destroyForcibly);
      all.forEach(process -> process.onExit().join());
      try (Stream<Path> files = Files.walk(folder)) {
        files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
