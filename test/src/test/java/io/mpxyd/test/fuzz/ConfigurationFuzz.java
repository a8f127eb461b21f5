package io.mpxyd.test.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.config.ConfigSource;
import io.mpxyd.daemon.config.ConfigurationException;
import io.mpxyd.protocol.Text;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;

/**
 * Any file is refused in printable words, or gives settings that load again as they are printed.
 */
final class ConfigurationFuzz {
  private static final List<String> WORDS =
      List.of(
          " ",
          "\n",
          "=",
          "#",
          "\"",
          "'",
          ",",
          ":",
          "/",
          "-",
          "[",
          "]",
          "0",
          "1",
          "4096",
          "0x",
          "MiB",
          "::1",
          "127.0.0.1",
          "10.0.0.0/8",
          "stderr",
          "on",
          "\u00a0",
          "\ufeff",
          "é",
          "99999999999999999999");
  private static final String KEY = "0123456789abcdef".repeat(4) + "\n";
  private static final List<String> KEYS = shippedKeys();

  private ConfigurationFuzz() {}

  static void run(Input input, Path folder) throws IOException {
    Files.write(folder.resolve("key"), input.below(8) == 7 ? text(input, 8) : KEY.getBytes(UTF_8));
    Files.setAttribute(folder.resolve("key"), "unix:mode", 0600);
    Path file = Files.write(folder.resolve("conf"), text(input, Integer.MAX_VALUE));
    // The last value wins, so the only other file that is ever opened is ours.
    Files.writeString(file, "\nfabric_key_file key\n", StandardOpenOption.APPEND);
    List<String> lines;
    try {
      lines = ConfigSource.of(Optional.of(file)).load().lines();
    } catch (ConfigurationException refusal) {
      assertThat(refusal.getMessage().lines())
          .isNotEmpty()
          .allMatch(line -> Text.printable(line).equals(line));
      return;
    }
    Files.write(file, lines);
    assertThat(ConfigSource.of(Optional.of(file)).load().lines()).isEqualTo(lines);
  }

  private static byte[] text(Input input, int pieces) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    for (int left = pieces; left > 0 && input.hasMore(); left--) {
      text.writeBytes(
          switch (input.below(4)) {
            case 0 -> ("\n" + input.of(KEYS) + " ").getBytes(UTF_8);
            case 1 -> input.bytes(input.below(8)).array();
            default -> input.of(WORDS).getBytes(UTF_8);
          });
    }
    return text.toByteArray();
  }

  private static List<String> shippedKeys() {
    try {
      return Files.readAllLines(Path.of(System.getProperty("project.root"), "conf/mpxyd.conf"))
          .stream()
          .filter(line -> line.matches("#\\w+ .*"))
          .map(line -> line.substring(1, line.indexOf(' ')))
          .toList();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
