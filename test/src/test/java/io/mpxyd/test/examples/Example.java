package io.mpxyd.test.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.mpxyd.embedded.EmbeddedDaemon;
import io.mpxyd.provider.Address;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.awaitility.core.ConditionFactory;

/** An example in a JVM of its own, on the class path that the guide gives. */
final class Example implements AutoCloseable {
  static final Path ROOT = Path.of(System.getProperty("project.root"));
  static final Path JAVA = Path.of(System.getProperty("java.home"), "bin", "java");
  static final String CLASS_PATH = "examples/target/classes:examples/target/lib/*";
  static final Duration DEADLINE = Duration.ofSeconds(30);

  private final Process process;
  private final Path out = Files.createTempFile("example-", ".out");
  private final Path err = Files.createTempFile("example-", ".err");

  Example(Path java, List<String> options, Map<String, String> environment, Object... words)
      throws IOException {
    List<String> command = new ArrayList<>();
    command.add(java.toString());
    command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-XX:TieredStopAtLevel=1"));
    command.addAll(options);
    command.add("io.mpxyd.examples." + words[0]);
    Arrays.stream(words).skip(1).map(String::valueOf).forEach(command::add);
    ProcessBuilder builder = new ProcessBuilder(command).directory(ROOT.toFile());
    builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"));
    builder.environment().put("CLASSPATH", CLASS_PATH);
    builder.environment().putAll(environment);
    process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
  }

  /** The words are the example's name and its arguments. */
  static Example on(EmbeddedDaemon daemon, Object... words) throws IOException {
    return new Example(JAVA, List.of(), Map.of("MPXYD_SOCKET", daemon.socket().toString()), words);
  }

  static ConditionFactory soon() {
    return await().atMost(DEADLINE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(10));
  }

  /** Waits for a server's first line. */
  Address address() throws IOException {
    soon().until(() -> !process.isAlive() || out().contains("\n"));
    assertThat(out()).as(err()).startsWith("listening on ");
    return Address.parse(out().lines().findFirst().orElseThrow().replace("listening on ", ""));
  }

  /** Waits for success, with nothing on stderr. */
  List<String> result() throws IOException, InterruptedException {
    assertThat(status()).as(err()).isZero();
    assertThat(err()).isEmpty();
    return out().lines().toList();
  }

  int status() throws InterruptedException {
    assertThat(process.waitFor(DEADLINE.toSeconds(), TimeUnit.SECONDS)).as("ended").isTrue();
    return process.exitValue();
  }

  void terminate() {
    process.destroy();
  }

  String out() throws IOException {
    return Files.readString(out);
  }

  String err() throws IOException {
    return Files.readString(err);
  }

  @Override
  public void close() throws IOException {
    process.destroyForcibly().onExit().join();
    Files.delete(out);
    Files.delete(err);
  }
}
