package io.mpxyd.daemon.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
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
  void theSettingsOfUpstreamsStockFileLoadUnchanged() throws IOException {
    Configuration upstream =
        load(
            """
            log_file /var/log/mpxyd.log
            log_level 0
            lock_file /var/run/mpxyd.pid
            scif_port_id 68
            scif_listen_qlen 240
            mcm_affinity 1
            mcm_op_poll 1
            mcm_affinity_base_mic 0
            mcm_depth 500
            mcm_rw_signal_rate 1
            mcm_rr_signal_rate 1
            mcm_rr_max_pending 40
            max_message_mb 16
            buffer_pool_shared 1
            buffer_pool_mb 32
            buffer_segment_size 131072
            buffer_alignment 64
            buffer_inline_threshold 256
            proxy_tx_depth 512
            proxy_rx_depth 512
            mcm_req_timeout_ms 4000
            mcm_rep_timeout_ms 2000
            mcm_retry_count 10
            mcm_perf_profile 0
            mcm_eager_completion 1
            mcm_counters 0
            mcm_proxy_in 1
            """);

    assertThat(upstream.warnings()).isEmpty();
    assertThat(upstream.settings().proxy())
        .isEqualTo(new ProxySettings(512, 512, 131072, 4000, 2000, 10, false));
    assertThat(upstream.settings().host().cpu()).isEmpty();
    assertThat(upstream.notes()).anyMatch(note -> note.contains("mcm_eager_completion"));
  }
}
