package io.mpxyd.test.tools;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;

/** A process whose output is kept. Closing it kills whatever is left of it. */
public final class Program implements AutoCloseable {
  public static final Path ROOT = Path.of(System.getProperty("project.root"));
  static final Path MPXY = ROOT.resolve("bin/mpxy");
  public static final Duration DEADLINE = Duration.ofSeconds(60);

  private final Process process;
  private final Path out;
  private final Path err;

  private Program(List<String> command) throws IOException {
    out = Files.createTempFile("program-", ".out");
    err = Files.createTempFile("program-", ".err");
    process =
        new ProcessBuilder(command)
            .redirectOutput(out.toFile())
            .redirectError(err.toFile())
            .start();
  }

  public static Program start(Object... command) throws IOException {
    return new Program(Arrays.stream(command).map(String::valueOf).toList());
  }

  public static Program mpxy(Object... arguments) throws IOException {
    return start(Stream.concat(Stream.of(MPXY), Arrays.stream(arguments)).toArray());
  }

  /** Runs a class of the tests in a small JVM, behind a command such as ip netns exec. */
  public static Program smallJava(List<String> prefix, Class<?> main, Object... arguments)
      throws IOException {
    List<Object> java =
        List.of(
            Path.of(System.getProperty("java.home"), "bin/java"),
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:-UsePerfData",
            "-Xms16m",
            "--enable-native-access=ALL-UNNAMED",
            "-cp",
            System.getProperty("java.class.path"),
            main.getName());
    return start(
        Stream.of(prefix, java, List.of(arguments)).<Object>flatMap(List::stream).toArray());
  }

  public static ConditionFactory soon() {
    return await().atMost(DEADLINE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(10));
  }

  public String out() {
    return read(out);
  }

  public String err() {
    return read(err);
  }

  OutputStream in() {
    return process.getOutputStream();
  }

  List<ProcessHandle> children() {
    return process.children().toList();
  }

  /** Waits for a whole line on stderr with a match in it, and returns the match's group. */
  public String awaitErr(String regex) {
    Pattern pattern = Pattern.compile(regex + ".*\n");
    soon().until(() -> !process.isAlive() || pattern.matcher(err()).find());
    Matcher match = pattern.matcher(err());
    assertThat(match.find()).as("%s in: %s", regex, err()).isTrue();
    return match.group(match.groupCount());
  }

  public Program exits(int status) throws InterruptedException {
    assertThat(process.waitFor(DEADLINE.toSeconds(), TimeUnit.SECONDS))
        .as("ended, after: %s", err())
        .isTrue();
    assertThat(process.exitValue()).as("the status, after: %s", err()).isEqualTo(status);
    assertThat(err()).doesNotContain("\tat ");
    return this;
  }

  public boolean awaitExit(Duration patience) throws InterruptedException {
    return process.waitFor(patience.toMillis(), TimeUnit.MILLISECONDS);
  }

  public long pid() {
    return process.pid();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  public void signal(String name) throws IOException, InterruptedException {
    try (Program kill = start("sh", "-c", "kill -" + name + " " + process.pid())) {
      kill.exits(0);
    }
  }

  @Override
  public void close() throws IOException {
    List<ProcessHandle> descendants = process.descendants().toList();
    process.destroyForcibly().onExit().join();
    descendants.forEach(ProcessHandle::destroyForcibly);
    Files.delete(out);
    Files.delete(err);
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
