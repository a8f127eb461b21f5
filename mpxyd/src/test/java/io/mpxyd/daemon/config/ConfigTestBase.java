package io.mpxyd.daemon.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import org.junit.jupiter.api.io.TempDir;

/** Loads configurations from text. */
abstract class ConfigTestBase {
  static final Path ROOT = Path.of(System.getProperty("project.root"));

  @TempDir Path folder;

  Path file() {
    return folder.resolve("test.conf");
  }

  Configuration load(String text) throws IOException {
    return load(text.getBytes(UTF_8));
  }

  Configuration load(byte[] bytes) throws IOException {
    return ConfigSource.of(Optional.of(Files.write(file(), bytes))).load();
  }

  String faults(String text) {
    var refusal = catchThrowableOfType(ConfigurationException.class, () -> load(text));
    return Objects.requireNonNull(refusal, () -> "accepted: " + text).getMessage();
  }

  /** Makes a key file, and returns the line that names it. */
  String keyLine() throws IOException {
    if (Files.notExists(folder.resolve("cluster.key"))) {
      KeyFile.generate(folder.resolve("cluster.key"));
    }
    return "fabric_key_file cluster.key\n";
  }
}
