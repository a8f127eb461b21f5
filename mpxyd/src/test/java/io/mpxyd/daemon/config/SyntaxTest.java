package io.mpxyd.daemon.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SyntaxTest extends ConfigTestBase {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "proxy_tx_depth 64\r\nlock_file /run/a.pid\r\n",
        "proxy_tx_depth 64\rlock_file /run/a.pid\r",
        "\uFEFFproxy_tx_depth 64\nlock_file /run/a.pid",
        "\tproxy_tx_depth\t\t64\t\n   lock_file   /run/a.pid  \n\n",
        "  # indented\nproxy_tx_depth 64# deep\nlock_file /run/a.pid # it's \"here\"\n",
        "PROXY_TX_DEPTH 64\nLock_File /run/a.pid\n",
        "proxy_tx_depth=64\nlock_file = /run/a.pid\n",
        "proxy_tx_depth= \"64\"\nlock_file ='/run/a.pid'# quoted\n",
        "proxy_tx_depth\u00a0+064\nlock_file /run/a.pid\n"
      })
  void filesAsPeopleSaveThemGiveWhatACleanOneGives(String text) throws IOException {
    assertThat(load(text)).isEqualTo(load("proxy_tx_depth 64\nlock_file /run/a.pid\n"));
  }

  @Test
  void latin1IsHarmlessInACommentAndRefusedInAValue() throws IOException {
    byte[] comment = "# Jürgen\nmcm_retry_count 3 # é\n".getBytes(ISO_8859_1);
    assertThat(load(comment).settings().proxy().retryCount()).isEqualTo(3);
    assertThatThrownBy(() -> load("lock_file /run/é.pid".getBytes(ISO_8859_1)))
        .hasMessageContainingAll(":1: lock_file", "UTF-8");
  }

  @Test
  void utf16IsRefusedRatherThanReadAsUnknownKeys() {
    assertThatThrownBy(() -> load("mcm_retry_count 3\n".getBytes(UTF_16)))
        .hasMessageContaining("UTF-8");
  }

  @Test
  void quotedPathsKeepSpacesAndHashes() throws IOException {
    assertThat(load("lock_file \"/run/my dir/#1.pid\" # one").lockFile())
        .isEqualTo(Path.of("/run/my dir/#1.pid"));
  }

  @Test
  void relativePathsStartAtTheFilesFolder() throws IOException {
    assertThat(load("lock_file a.pid").lockFile()).isEqualTo(folder.resolve("a.pid"));
  }

  @ParameterizedTest
  @CsvSource({
    "64k,65536",
    "128K,131072",
    "128 KB,131072",
    "16MiB,16777216",
    "300,300",
    "1g,1073741824"
  })
  void sizesMeanWhatTheySay(String size, String bytes) throws IOException {
    assertThat(load("buffer_alignment " + size).effective())
        .containsEntry("buffer_alignment", bytes);
  }

  @ParameterizedTest
  @CsvSource({"0x1F,31", "017,15", "15,15", "0,0"})
  void theLogMaskIsHexadecimalOctalOrDecimal(String text, int mask) throws IOException {
    assertThat(load("log_level " + text).logMask()).isEqualTo(mask);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "proxy_tx_depth 65537",
        "proxy_rx_depth 0",
        "proxy_rx_depth 99999999999999999999999",
        "proxy_tx_depth 4k",
        "proxy_tx_depth 0x10",
        "proxy_tx_depth 1,024",
        "proxy_tx_depth 512 1024",
        "proxy_tx_depth",
        "proxy_tx_depth = # later",
        "proxy_tx_depth :512",
        "buffer_segment_size 16MiB",
        "buffer_segment_size 1.5M",
        "max_message_mb 16k",
        "mcm_rw_signal_rate 0",
        "mcm_rr_signal_rate 0",
        "mcm_wr_max 0",
        "mcm_depth 100",
        "mcm_req_timeout_ms 4s",
        "mcm_retry_count -1",
        "mcm_op_poll 2",
        "log_level debug",
        "log_level 09",
        "socket_mode 0060",
        "socket_mode rw",
        "lock_file /run/my daemon.pid",
        "lock_file /run/a#b",
        "lock_file \"/run/a.pid",
        "lock_file \"/run/a\" b",
        "lock_file “/run/a.pid”",
        "lock_file ~/a.pid",
        "lock_file /run/",
        "log_file \"\"",
        "fabric_alias 10.0.0.0/24",
        "fabric_alias 10.0.0.1:0",
        "fabric_alias 10.1",
        "fabric_alias 010.0.0.1",
        "fabric_alias node2",
        "fabric_alias fd00::1:6868",
        "fabric_alias 10.0.0.1,",
        "fabric_peers 10.0.0.0/33",
        "fabric_peers 10.0.0.1:9-8",
        "fabric_peers 10.0.0.1:65536",
        "metrics_listen 127.0.0.1"
      })
  void aBadValueIsRefusedWithFileLineKeyAndWhatIsAllowed(String line) {
    String key = line.split(" ")[0];
    assertThat(faults("# first\n" + line))
        .startsWith(file() + ":2: " + key + ": ")
        .endsWith("Allowed: " + Keys.named(key).orElseThrow().type().allowed());
  }

  @Test
  void everyFaultIsListed() {
    assertThat(faults("mcm_depth 1\nsocket_group no-such-group\nlog_level x\n").lines()).hasSize(3);
  }

  @Test
  void anOverlongSettingIsRefusedButALongCommentIsOneComment() throws IOException {
    assertThat(faults("log_file /" + "a".repeat(5000))).contains(":1: log_file", "too long");
    assertThat(load("#" + " mcm_retry_count 1".repeat(500))).isEqualTo(load(""));
  }

  @Test
  void anUnknownKeyIsRefusedAndTheNearestIsNamed() {
    assertThat(faults("fabric_peer 10.0.0.0/24\n"))
        .contains(":1:", "'fabric_peer'", "fabric_peers");
    assertThat(faults("proxy-tx-dept 8\n")).contains("proxy-tx-dept", "proxy_tx_depth");
  }

  @Test
  void aLineWithoutAKeyIsRefused() {
    assertThat(faults("fabric_peers 10.0.0.1\n  , 10.0.0.2")).contains(":2:", "no key");
  }

  @Test
  void aListOnTwoLinesIsRefusedRatherThanHalved() {
    assertThat(faults("fabric_peers 10.0.0.1\nfabric_peers 10.0.0.2"))
        .contains(":2: fabric_peers", ":1", "one line");
  }

  @Test
  void theLastValueWinsWithAWarning() throws IOException {
    Configuration twice = load("mcm_retry_count 3\nmcm_retry_count 4\n");
    assertThat(twice.settings().proxy().retryCount()).isEqualTo(4);
    assertThat(twice.warnings()).singleElement().asString().contains(":2:", ":1");
  }

  @Test
  void messagesCarryNoControlCharactersAndNoClusterKey() {
    assertThat(faults("log_level \u001b[2J")).doesNotContain("\u001b");
    assertThat(faults("ab".repeat(32))).contains("fabric_key_file").doesNotContain("abab");
  }

  @Test
  void aNamedFileMustExist() {
    assertThatThrownBy(() -> ConfigSource.of(Optional.of(file())).load())
        .hasMessageContainingAll(file().toString(), "no such file");
  }

  @Test
  void theEffectiveSettingsAreSortedAndLoadAsAFile() throws IOException {
    List<String> lines =
        load(keyLine()
                + """
                fabric_listen 127.0.0.0/8
                fabric_peers fd00::/64:1-9 10.0.0.1
                log_file 'a "b".log'
                metrics_listen [::1]:9868
                mcm_affinity 2
                mcm_op_poll off
                """)
            .lines();
    assertThat(lines).isSorted().contains("fabric_listen 127.0.0.1:6868", "mcm_op_poll 0");
    assertThat(load(String.join("\n", lines)).lines()).isEqualTo(lines);
  }
}
