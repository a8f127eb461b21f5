package io.mpxyd.daemon.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ShippedFilesTest extends ConfigTestBase {
  private static final Path SHIPPED = ROOT.resolve("conf/mpxyd.conf");

  @Test
  void theShippedFileChangesNothing() throws IOException {
    assertThat(load(Files.readAllBytes(SHIPPED))).isEqualTo(load(""));
  }

  @Test
  void theShippedFileShowsEveryWorkingKeyWithItsDefaultOrAValidExample() throws IOException {
    Files.writeString(file(), Files.readString(SHIPPED).replaceAll("(?m)^#(?=\\w)", ""));
    Values shown = ConfigFile.read(file());
    assertThat(shown.faults()).isEmpty();
    assertThat(shown.warnings()).isEmpty();
    for (Key<?> key : Keys.all()) {
      assertThat(shown.place(key).isPresent())
          .as(key.name())
          .isEqualTo(key.effect() != Key.Effect.NONE);
    }
    assertThat(shown.printed()).containsAllEntriesOf(new Values().printed());
  }

  @Test
  void theManualHasARowForEveryKeyThatAgreesWithTheTable() throws IOException {
    Map<String, List<String>> rows =
        Files.readAllLines(ROOT.resolve("docs/configuration.md")).stream()
            .filter(line -> line.startsWith("| `"))
            .map(line -> List.of(line.substring(2).replace("`", "").split(" \\| ?")))
            .collect(Collectors.toMap(cells -> cells.get(0), cells -> cells));
    assertThat(rows).containsOnlyKeys(Keys.all().stream().map(Key::name).toList());
    for (Key<?> key : Keys.all()) {
      String allowed = key.type().allowed();
      assertThat(rows.get(key.name()))
          .containsSequence(
              switch (key.effect()) {
                case NONE -> List.of(allowed, key.whyNoEffect());
                case ON_RELOAD -> List.of(allowed, "reload");
                case ON_RESTART -> List.of(allowed, "restart");
              });
    }
    new Values()
        .printed()
        .forEach((name, value) -> assertThat(rows.get(name)).startsWith(name, value));
  }

  @Test
  void upstreamsStockFileLoadsUnchanged() throws IOException {
    Path stock = ROOT.resolve("../shared/samples/mpxyd-2.1.10.conf");
    assumeTrue(Files.exists(stock), "upstream's file is not part of this project");
    Configuration upstream = ConfigSource.of(Optional.of(stock)).load();
    assertThat(upstream.warnings()).isEmpty();
    assertThat(upstream.settings().proxy())
        .isEqualTo(new ProxySettings(512, 512, 131072, 4000, 2000, 10, false));
    assertThat(upstream.settings().host().cpu()).isEmpty();
    assertThat(upstream.notes()).anyMatch(note -> note.contains("mcm_eager_completion"));
  }
}
