package io.mpxyd.daemon.config;

import static io.mpxyd.daemon.config.Key.Effect.NONE;
import static io.mpxyd.daemon.config.Key.Effect.ON_RELOAD;
import static io.mpxyd.daemon.config.Key.Effect.ON_RESTART;
import static io.mpxyd.daemon.config.ValueType.DEPTH;
import static io.mpxyd.daemon.config.ValueType.PATH;
import static io.mpxyd.daemon.config.ValueType.SWITCH;
import static io.mpxyd.daemon.config.ValueType.bytes;
import static io.mpxyd.daemon.config.ValueType.integer;
import static io.mpxyd.daemon.config.ValueType.listOf;

import io.mpxyd.channel.SocketPaths;
import io.mpxyd.daemon.config.Key.Effect;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;

/** The table of keys. Tests hold conf/mpxyd.conf and docs/configuration.md to it. */
final class Keys {
  private static final Map<String, Key<?>> BY_NAME = new TreeMap<>();
  private static final HostSettings HOST = HostSettings.at(Path.of(""));
  private static final ProxySettings PROXY = ProxySettings.DEFAULTS;
  private static final VerbsSettings VERBS = VerbsSettings.DEFAULTS;
  private static final ValueType<Integer> MILLISECONDS = integer(1, 3_600_000);
  private static final ValueType<Integer> COUNT = integer(1, 1 << 20);
  private static final ValueType<Integer> CORE = integer(0, 1023);
  private static final ValueType<Integer> SIZE = bytes(0, 1024);

  static final Key<LogTarget> LOG_FILE = key("log_file", ValueType.LOG, ON_RELOAD);
  static final Key<Integer> LOG_LEVEL = key("log_level", ValueType.MASK, ON_RELOAD, 0);
  static final Key<Path> LOCK_FILE = key("lock_file", PATH, ON_RESTART);
  static final Key<Boolean> COUNTERS =
      key("mcm_counters", SWITCH, ON_RESTART, PROXY.logsCounters());
  static final Key<InetSocketAddress> METRICS_LISTEN =
      key(
          "metrics_listen",
          ValueType.of("ADDRESS:PORT", Addresses::server, Addresses::text),
          ON_RESTART);

  static final Key<Path> SOCKET_PATH = key("socket_path", PATH, ON_RESTART);
  static final Key<AdminPlace> ADMIN_SOCKET =
      key("admin_socket_path", ValueType.ADMIN_PLACE, ON_RESTART, AdminPlace.AUTO);
  static final Key<String> SOCKET_GROUP = key("socket_group", ValueType.GROUP, ON_RESTART);
  static final Key<Integer> SOCKET_MODE =
      key("socket_mode", ValueType.MODE, ON_RESTART, HOST.socketMode());
  static final Key<Integer> PORT_ID =
      key("scif_port_id", integer(0, 65535), ON_RESTART, SocketPaths.DEFAULT_PORT_ID);
  static final Key<Integer> BACKLOG =
      key("scif_listen_qlen", integer(1, 65535), ON_RESTART, HOST.acceptBacklog());

  static final Key<List<AddressRange>> FABRIC_LISTEN =
      key(
          "fabric_listen",
          listOf("ADDRESS[:PORT] or NETWORK/BITS[:PORT]", Addresses::listen),
          ON_RESTART);
  static final Key<List<AddressRange>> FABRIC_ALIAS =
      key("fabric_alias", listOf("ADDRESS[:PORT]", Addresses::alias), ON_RELOAD);
  static final Key<List<AddressRange>> FABRIC_PEERS =
      key("fabric_peers", listOf("ADDRESS[/BITS][:PORT[-PORT]]", Addresses::peer), ON_RELOAD);
  static final Key<Path> FABRIC_KEY_FILE = key("fabric_key_file", PATH, ON_RELOAD);
  static final Key<Boolean> FABRIC_ENCRYPTION =
      key("fabric_encryption", ValueType.ON_OR_OFF, ON_RELOAD, FabricSettings.NONE.encrypts());
  static final Key<Integer> FABRIC_TIMEOUT =
      key(
          "fabric_timeout_ms",
          integer(100, 3_600_000),
          ON_RESTART,
          FabricSettings.NONE.timeoutMs());

  static final Key<DeviceChoice> VERBS_DEVICE =
      key(
          "verbs_device",
          ValueType.of("auto, none or NAME[:PORT]", DeviceChoice::parse, String::valueOf),
          ON_RESTART,
          DeviceChoice.NONE);
  static final Key<List<VerbsPeer>> VERBS_PEERS =
      key("verbs_peers", listOf("LID, GID or LID=GID; or any", VerbsPeer::parse), ON_RELOAD);
  static final Key<Integer> VERBS_LID =
      key(
          "verbs_lid",
          ValueType.of(
              "a LID from 1 to " + VerbsPeer.LAST_LID, VerbsPeer::parseLid, String::valueOf),
          ON_RESTART);
  static final Key<Integer> SERVICE_LEVEL =
      key("verbs_service_level", integer(0, 15), ON_RESTART, VERBS.serviceLevel());
  static final Key<Integer> TRAFFIC_CLASS =
      key("verbs_traffic_class", integer(0, 255), ON_RESTART, VERBS.trafficClass());
  static final Key<Integer> PKEY = key("verbs_pkey", ValueType.PKEY, ON_RESTART);
  static final Key<Integer> CM_DEPTH =
      key("mcm_depth", integer(101, 1 << 16), ON_RESTART, VERBS.datagramDepth());
  static final Key<Integer> INLINE_SIZE =
      key("mcm_ib_inline", SIZE, ON_RESTART, VERBS.inlineBytes());
  static final Key<Integer> READS_PENDING =
      key("mcm_rr_max_pending", COUNT, ON_RESTART, VERBS.readsPending());
  static final Key<Integer> MESSAGE_MB =
      key("max_message_mb", COUNT, ON_RESTART, VERBS.messageBytes() >> 20);
  static final Key<Integer> POOL_MB =
      key("buffer_pool_mb", COUNT, ON_RESTART, (int) (VERBS.stagingBytes() >> 20));

  static final Key<Integer> TX_DEPTH = key("proxy_tx_depth", DEPTH, ON_RESTART, PROXY.txDepth());
  static final Key<Integer> RX_DEPTH = key("proxy_rx_depth", DEPTH, ON_RESTART, PROXY.rxDepth());
  static final Key<Integer> SEGMENT_SIZE =
      key("buffer_segment_size", bytes(4096, 8).roundedUp(), ON_RESTART, PROXY.segmentBytes());
  static final Key<Integer> REQUEST_TIMEOUT =
      key("mcm_req_timeout_ms", MILLISECONDS, ON_RESTART, PROXY.requestTimeoutMs());
  static final Key<Integer> REPLY_TIMEOUT =
      key("mcm_rep_timeout_ms", MILLISECONDS, ON_RESTART, PROXY.replyTimeoutMs());
  static final Key<Integer> RETRY_COUNT =
      key("mcm_retry_count", integer(1, 255), ON_RESTART, PROXY.retryCount());

  static final Key<Boolean> PAIRS_ACROSS_USERS =
      key("pairs_across_users", SWITCH, ON_RESTART, PROXY.pairsAcrossUsers());
  static final Key<Boolean> POLL = key("mcm_op_poll", SWITCH, ON_RESTART, HOST.polls());
  static final Key<OptionalInt> MOVERS =
      key("mover_threads", ValueType.autoOr(integer(0, 64)), ON_RESTART, HOST.movers());
  static final Key<Integer> AFFINITY = key("mcm_affinity", integer(0, 2), ON_RESTART, 1);
  static final Key<Integer> AFFINITY_CORE = key("mcm_affinity_base_mic", CORE, ON_RESTART, 0);

  private static final Map<Quota, Key<Allowance>> LIMITS = new EnumMap<>(Quota.class);

  static {
    for (Quota quota : Quota.values()) {
      ValueType<Allowance> type =
          switch (quota) {
            case CLIENTS, PEER_LINKS, PEER_HANDSHAKES -> ValueType.ONE_COUNT;
            case MAPPED_BYTES, QUEUE_BYTES -> ValueType.SIZES;
            case WATCHED_RINGS -> ValueType.COUNTS_FROM_ZERO;
            case BANDWIDTH -> ValueType.RATES;
            default -> ValueType.COUNTS;
          };
      LIMITS.put(quota, key(quota.key, type, ON_RELOAD, quota.fallback()));
    }
  }

  private static final String OWN_STAGING = "the verbs fabric lays out its own staging";
  private static final String OWN_SIGNALS = "the verbs fabric chooses which requests to signal";
  private static final String NO_CARD = "there are no coprocessor cards to tell apart";
  private static final String OWN_SLICES = "the engine sizes its own slices of work";

  static {
    noEffect("buffer_pool_shared", SWITCH, OWN_STAGING);
    noEffect("buffer_alignment", SIZE, OWN_STAGING);
    noEffect("buffer_inline_threshold", SIZE, "the protocol fixes the inline limit at 256 bytes");
    noEffect("mcm_affinity_base_hca", CORE, "no thread belongs to an adapter");
    noEffect("mcm_rr_signal_rate", COUNT, OWN_SIGNALS);
    noEffect("mcm_rw_signal_rate", COUNT, OWN_SIGNALS);
    noEffect("mcm_wr_max", COUNT, OWN_SLICES);
    noEffect("mcm_wc_max", COUNT, OWN_SLICES);
    noEffect(
        "mcm_eager_completion",
        SWITCH,
        "a completion always means that the peer's memory holds the data");
    noEffect("mcm_perf_profile", SWITCH, "there is no profiling build; mpxy perf measures speed");
    noEffect("mcm_proxy_in", SWITCH, "clients have no device, so all input passes the daemon");
    noEffect("mcm_mic0_mss", SWITCH, NO_CARD);
    noEffect("mcm_mic1_mss", SWITCH, NO_CARD);
  }

  private Keys() {}

  /** Every key, sorted by name. */
  static List<Key<?>> all() {
    return List.copyOf(BY_NAME.values());
  }

  static Key<Allowance> limit(Quota quota) {
    return Objects.requireNonNull(LIMITS.get(quota));
  }

  static Optional<Key<?>> named(String name) {
    return Optional.ofNullable(BY_NAME.get(name));
  }

  /** The name that the fewest edits of single letters turn this one into. */
  static String nearest(String name) {
    return BY_NAME.keySet().stream()
        .min(Comparator.comparingInt(known -> edits(name, known)))
        .orElseThrow();
  }

  private static int edits(String from, String to) {
    int[] row = new int[to.length() + 1];
    Arrays.setAll(row, column -> column);
    for (int line = 1; line <= from.length(); line++) {
      int diagonal = row[0];
      row[0] = line;
      for (int column = 1; column < row.length; column++) {
        int replaced = diagonal + (from.charAt(line - 1) == to.charAt(column - 1) ? 0 : 1);
        diagonal = row[column];
        row[column] = Math.min(replaced, 1 + Math.min(row[column], row[column - 1]));
      }
    }
    return row[to.length()];
  }

  private static <T> Key<T> key(String name, ValueType<T> type, Effect effect) {
    return add(new Key<>(name, type, Optional.empty(), effect, ""));
  }

  private static <T> Key<T> key(String name, ValueType<T> type, Effect effect, T fallback) {
    return add(new Key<>(name, type, Optional.of(fallback), effect, ""));
  }

  private static <T> void noEffect(String name, ValueType<T> type, String why) {
    add(new Key<>(name, type, Optional.empty(), NONE, why));
  }

  private static <T> Key<T> add(Key<T> key) {
    BY_NAME.put(key.name(), key);
    return key;
  }
}
