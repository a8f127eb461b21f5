package io.mpxyd.daemon.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest extends ConfigTestBase {
  @Test
  void anEmptyFileGivesTheEnginesDefaults() throws IOException {
    Settings settings = load("").settings();
    assertThat(settings).isEqualTo(Settings.localOnly(settings.host().socket()));
  }

  @Test
  void eachKeySetsItsOwnValue() throws IOException {
    Configuration all =
        load(
            keyLine()
                + """
                socket_path /run/a.sock
                socket_group 12
                socket_mode 666
                scif_listen_qlen 7
                mcm_op_poll 0
                mover_threads 3
                proxy_tx_depth 1
                proxy_rx_depth 1000
                buffer_segment_size 100k
                mcm_req_timeout_ms 11
                mcm_rep_timeout_ms 12
                mcm_retry_count 13
                mcm_counters 1
                fabric_listen 127.0.0.1, 127.0.0.2:0
                fabric_alias 192.0.2.1:99
                fabric_encryption OFF
                fabric_timeout_ms 1400
                log_file STDOUT
                metrics_listen :9868
                """);
    assertThat(all.settings())
        .isEqualTo(
            new Settings(
                new HostSettings(
                    Path.of("/run/a.sock"),
                    "12",
                    0666,
                    7,
                    false,
                    OptionalInt.empty(),
                    OptionalInt.of(3)),
                new ProxySettings(2, 1024, 128 << 10, 11, 12, 13, true),
                new FabricSettings(
                    List.of(at("127.0.0.1", 6868), at("127.0.0.2", 0)),
                    List.of(at("192.0.2.1", 99)),
                    KeyFile.read(folder.resolve("cluster.key")),
                    false,
                    PeerPolicy.DEFAULT,
                    1400)));
    assertThat(all.lockFile()).isEqualTo(Path.of("/run/a.sock.pid"));
    assertThat(all.log()).contains(LogTarget.Standard.STDOUT);
    assertThat(all.metricsListen()).contains(at("0.0.0.0", 9868));
    assertThat(all.notes()).isEmpty();
    assertThat(load("scif_port_id 70").settings().host().socket()).hasFileName("mpxyd-70.sock");
  }

  @Test
  void aLimitIsAClientsAndAUsersOrOneValueForBoth() throws IOException {
    Configuration limited = load("limit_regions 5\nlimit_mapped_bytes 1536m / 2T\n");

    assertThat(limited.settings().quotas().of(Quota.REGIONS)).isEqualTo(new Allowance(5, 5));
    assertThat(limited.lines()).contains("limit_mapped_bytes 1536MiB/2TiB");
    assertThat(faults("limit_regions 6/5")).contains("one client more than its user");
    assertThat(faults("limit_regions 0")).contains("too small", "CLIENT[/USER]");
    assertThat(faults("limit_regions 1/2/3")).contains("not a plain whole number");
  }

  @Test
  void aBandwidthIsASizeOrNone() throws IOException {
    assertThat(load("limit_bandwidth 100MB").settings().quotas().of(Quota.BANDWIDTH))
        .isEqualTo(new Allowance(100 << 20, 100 << 20));
    assertThat(load("limit_bandwidth none/1g").lines()).contains("limit_bandwidth none/1GiB");
    assertThat(faults("limit_bandwidth 2M/1M")).contains("one client more than its user");
    assertThat(faults("limit_bandwidth 0")).contains("too small", "none");
    assertThat(faults("limit_bandwidth 100MB/s")).contains("is not a size");
  }

  @Test
  void theAdminSocketIsNeverWithinTheFolderThatContainersMount() throws IOException {
    Files.createSymbolicLink(folder.resolve("link"), Files.createDirectory(folder.resolve("run")));
    for (String path : List.of("run/admin", "run/inner/admin", "link/admin", "run/../run/admin")) {
      assertThat(faults("socket_path run/s\nadmin_socket_path " + path))
          .contains("containers mount");
    }
    assertThat(load("socket_path run/s\nadmin_socket_path admin").adminPlace().named())
        .contains(folder.resolve("admin"));
    Path chosen =
        load("")
            .adminPlace()
            .prepare(folder.resolve("s"), Map.of("XDG_RUNTIME_DIR", folder.toString()));
    assertThat(chosen.startsWith(folder)).isFalse();
  }

  @Test
  void eachVerbsKeySetsItsOwnValue() throws IOException {
    Configuration all =
        load(
            """
            verbs_device mlx5_0:2
            verbs_lid 0x10
            verbs_peers 7, FE80:0:0:0:0:0:0:2, 9=::ffff:10.0.0.5
            verbs_service_level 3
            verbs_traffic_class 106
            verbs_pkey 0x8001
            mcm_depth 200
            mcm_ib_inline 0
            mcm_rr_max_pending 3
            max_message_mb 4
            buffer_pool_mb 8192
            """);
    VerbsSettings verbs = all.settings().verbs();
    assertThat(all.settings().device()).isEqualTo(new DeviceChoice("mlx5_0", 2));
    assertThat(verbs)
        .isEqualTo(
            new VerbsSettings(
                16, false, verbs.peers(), 200, 0, 3, 4 << 20, 8L << 30, 3, 106, 0x8001));
    assertThat(verbs.peers())
        .map(peer -> List.of((long) peer.lid(), peer.gid().high(), peer.gid().low()))
        .containsExactly(
            List.of(7L, 0L, 0L), List.of(0L, 0xfe80L << 48, 2L), List.of(9L, 0L, 0xffff0a000005L));
    assertThat(all.lines()).contains("verbs_peers 7,fe80::2,9=::ffff:10.0.0.5");
    assertThat(load("verbs_peers ANY").settings().verbs())
        .isEqualTo(VerbsSettings.DEFAULTS.withPeers(0, true, List.of()));
    assertThat(load("max_message_mb 1048576").settings().verbs().messageBytes()).isPositive();
    assertThat(load("verbs_device None\nverbs_peers 1").warnings())
        .singleElement()
        .asString()
        .contains("verbs_peers");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "verbs_device mlx5_0:0",
        "verbs_device auto:1",
        "verbs_device a/b",
        "verbs_lid 0",
        "verbs_service_level 16",
        "verbs_traffic_class 256",
        "verbs_pkey 8001",
        "verbs_pkey 0x8000",
        "verbs_lid 49152",
        "verbs_peers 0",
        "verbs_peers ::",
        "verbs_peers 10.0.0.5",
        "verbs_peers 1=",
        "verbs_peers 1=fe80::1,1=fe80::2",
        "verbs_peers node2"
      })
  void aBadVerbsValueIsRefusedByItsKey(String line) {
    assertThat(faults(line)).contains(":1: " + line.substring(0, line.indexOf(' ')));
  }

  @Test
  void aKeyWithoutEffectChangesNothingAndIsReportedOnce() throws IOException {
    for (Key<?> key : Keys.all()) {
      if (key.effect() == Key.Effect.NONE) {
        String line = key.name() + (key.type().equals(ValueType.SWITCH) ? " 1\n" : " 200\n");
        Configuration twice = load(line + line);
        assertThat(twice.settings()).isEqualTo(load("").settings());
        assertThat(twice.notes()).singleElement().asString().contains(key.name(), "no effect");
      }
    }
  }

  @Test
  void theEngineIsBoundOnlyWhenACoreIsNamed() throws IOException {
    assumeTrue(Files.exists(Path.of("/sys/devices/system/cpu/cpu1")), "needs a second core");
    assertThat(load("mcm_affinity 2").settings().host().cpu()).isEmpty();
    assertThat(load("mcm_affinity_base_mic 1").settings().host().cpu()).hasValue(1);
    assertThat(load("mcm_affinity_base_mic 1\nmcm_affinity 0").settings().host().cpu()).isEmpty();
    assertThat(load("mcm_op_poll 0\nmcm_affinity 2").settings().host().polls()).isTrue();
    assertThat(faults("mcm_affinity_base_mic 1023")).contains("no core 1023");
  }

  @Test
  void valuesThatDoNotFitTogetherAreRefused() throws IOException {
    assertThat(faults("buffer_pool_mb 1\nbuffer_segment_size 2M"))
        .contains(":2: buffer_segment_size", "buffer_pool_mb");
    assertThat(faults("fabric_listen 127.0.0.1")).contains("fabric_key_file", "mpxy keygen");
    assertThat(faults(keyLine() + "lock_file ./cluster.key")).contains("also the fabric_key_file");
    assertThat(faults(keyLine() + "fabric_listen localhost,127.0.0.1")).contains("twice");
    assertThat(faults(keyLine() + "fabric_listen " + "127.0.0.1:0,".repeat(8) + "127.0.0.1:0"))
        .contains("8 rails");
    assertThat(faults("socket_path /" + "a".repeat(107))).contains("108 bytes");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0.0.0.0", "0.0.0.0:6868", "::", "[::]:6868", "*:6868", ":6868"})
  void aWildcardIsRefusedWithTheRemedy(String address) throws IOException {
    assertThat(faults(keyLine() + "fabric_listen " + address)).contains("wildcard", "its network");
  }

  @Test
  void aNetworkStandsForExactlyOneOfThisHostsAddresses() {
    List<InetAddress> own = List.of(ip("10.0.0.5"), ip("10.0.1.5"), ip("[fd00::5]"));
    assertThat(Addresses.onlyIn(Addresses.listen("10.0.1.0/24"), own)).isEqualTo(own.get(1));
    assertThat(Addresses.onlyIn(Addresses.listen("[fd00::]/64:9"), own)).isEqualTo(own.get(2));
    assertThatThrownBy(() -> Addresses.onlyIn(Addresses.listen("10.0.0.0/23"), own))
        .hasMessageContainingAll("ambiguous", "10.0.0.5, 10.0.1.5");
    assertThatThrownBy(() -> Addresses.onlyIn(Addresses.listen("10.0.0.6"), own))
        .hasMessageContainingAll("none", "10.0.0.5");
  }

  @Test
  void onlyListedPeersAreDialledAndAccepted() throws IOException {
    List<InetSocketAddress> own = List.of(at("10.0.0.5", 7777));
    PeerPolicy peers = peers("10.0.0.0/24, 10.9.9.9:7000-7010");
    assertThat(List.of(at("10.0.0.255", 6868), at("10.0.0.1", 7777), at("10.9.9.9", 7010)))
        .allMatch(target -> peers.mayDial(target, own))
        .allMatch(target -> peers.mayAccept(target.getAddress(), own));
    assertThat(List.of(at("10.0.1.0", 6868), at("10.0.0.1", 22), at("10.9.9.9", 6868)))
        .noneMatch(target -> peers.mayDial(target, own));
    assertThat(peers.mayAccept(ip("10.9.9.8"), own)).isFalse();
    assertThat(peers.mayAccept(ip("[::a00:1]"), own)).isFalse();
  }

  @Test
  void aWideNetworkNeverOpensThisHostItself() throws IOException {
    PeerPolicy wide = peers("0.0.0.0/0:1-65535, ::/0");
    assertThat(List.of("127.0.0.1", "[::1]", "0.0.0.0", "224.0.0.1"))
        .noneMatch(host -> wide.mayDial(at(host, 6868), List.of()));
    assertThat(wide.mayDial(at("192.0.2.1", 1), List.of())).isTrue();
    assertThat(peers("127.0.0.0/8").mayDial(at("127.0.0.2", 6868), List.of())).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"rw-r--r--,every user can read", "rw-----w-,every user can write"})
  void aKeyThatIsOpenToEveryoneIsRefused(String mode, String words) throws IOException {
    String line = keyLine();
    Path key = folder.resolve("cluster.key");
    Files.setPosixFilePermissions(key, PosixFilePermissions.fromString("rw-r-----"));
    assertThat(load(line).warnings()).isEmpty();
    Files.setPosixFilePermissions(key, PosixFilePermissions.fromString(mode));
    assertThat(faults(line)).contains(":1: fabric_key_file", words, "chmod 600");
  }

  @Test
  void noRdmaDeviceIsUsedUnlessOneIsAskedFor() throws IOException {
    assertThat(load(keyLine() + "fabric_listen 127.0.0.1").settings().device())
        .isEqualTo(DeviceChoice.NONE);
  }

  @Test
  void aReloadNamesOnlyTheKeysThatNeedARestart() throws IOException {
    Configuration running = load("proxy_tx_depth 64\nmcm_retry_count 3");
    Configuration next = load("proxy_tx_depth 64\nlog_level 2\nmcm_wr_max 200\nsocket_mode 600");
    assertThat(next.needRestart(running)).containsExactly("mcm_retry_count", "socket_mode");
  }

  @Test
  void theLockIsFoundDespiteFaultsInOtherKeys() throws IOException {
    ConfigSource source = ConfigSource.of(Optional.of(file()));
    Files.writeString(file(), "lock_file /run/a.pid\nproxy_tx_depth many\n");
    assertThat(source.locateLock()).isEqualTo(Path.of("/run/a.pid"));
    Files.writeString(file(), "lock_file /run/a b.pid\n");
    assertThatThrownBy(source::locateLock).hasMessageContaining("lock_file");
  }

  @Test
  void theDefaultFolderIsTheFirstUsableOneAndNeverALink() throws IOException {
    Path unwritable = folder.resolve("absent/mpxyd");
    Path link = Files.createSymbolicLink(folder.resolve("link"), folder);
    Path own = folder.resolve("own");
    SocketFolders folders = new SocketFolders(unwritable, List.of(link, own));
    assertThat(folders.choose()).isEqualTo(own).doesNotExist();
    folders.prepare(own.resolve("a.sock"));
    assertThat(folders.choose()).isEqualTo(own).isDirectory();
    assertThatThrownBy(() -> folders.prepare(link.resolve("a.sock")))
        .hasMessageContaining("not a folder of this user's");
    assertThatThrownBy(() -> folders.prepare(folder.resolve("typo/a.sock")))
        .hasMessageContaining("there is no folder");
  }

  private PeerPolicy peers(String list) throws IOException {
    return load("fabric_peers " + list).settings().fabric().peers();
  }

  private static InetSocketAddress at(String host, int port) {
    return new InetSocketAddress(host, port);
  }

  private static InetAddress ip(String host) {
    return at(host, 0).getAddress();
  }
}
