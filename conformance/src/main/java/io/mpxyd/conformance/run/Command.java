package io.mpxyd.conformance.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mpxyd.protocol.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** A command under test, run by sh. Closing it ends all that it started. */
public final class Command implements AutoCloseable {
  private static final int SHOWN_CHARACTERS = 2000;

  private final Path folder = Files.createTempDirectory("mpxy-conformance-");
  private final Path input = folder.resolve("input");
  private final Path output = folder.resolve("output");
  private final Path errors = folder.resolve("errors");
  private final Process process;

  private Command(String command, Map<String, String> environment, List<String> lines)
      throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder("sh", "-c", command)
            .redirectInput(Files.write(input, lines).toFile())
            .redirectOutput(output.toFile())
            .redirectError(errors.toFile());
    builder.environment().putAll(environment);
    process = builder.start();
  }

  public static Command start(String command, Map<String, String> environment, List<String> input)
      throws IOException {
    return new Command(command, environment, input);
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  public void expectExit(int status, Duration patience) {
    process.onExit().completeOnTimeout(process, patience.toMillis(), TimeUnit.MILLISECONDS).join();
    Expect.that(
        "the command", !isAlive() && process.exitValue() == status, "exit status " + status, this);
  }

  public String output() {
    return read(output);
  }

  @Override
  public String toString() {
    String said = read(errors) + output();
    String end = said.substring(Math.max(0, said.length() - SHOWN_CHARACTERS));
    return (isAlive() ? "still running" : "exit status " + process.exitValue())
        + end.lines().map(line -> "\n  | " + Text.printable(line)).collect(Collectors.joining());
  }

  @Override
  public void close() throws IOException {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
    for (Path path : List.of(input, output, errors, folder)) {
      Files.delete(path);
    }
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
