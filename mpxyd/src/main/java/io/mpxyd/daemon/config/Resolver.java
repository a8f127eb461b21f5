package io.mpxyd.daemon.config;

import io.mpxyd.channel.NativePaths;
import io.mpxyd.daemon.device.Gid;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.Text;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import javax.crypto.SecretKey;

/** Turns values into settings, checking them against each other and against this host. */
final class Resolver {
  /** The kernel's sun_path, less its final NUL. */
  private static final int MAX_SOCKET_PATH_BYTES = 107;

  private final Values values;

  Resolver(Values values) {
    this.values = values;
  }

  Configuration resolve() throws ConfigurationException {
    Settings settings =
        new Settings(
            host(),
            proxy(),
            fabric(),
            values.get(Keys.VERBS_DEVICE),
            verbs(),
            Quotas.from(quota -> values.get(Keys.limit(quota))));
    requireDistinctFiles();
    if (!values.faults().isEmpty()) {
      throw new ConfigurationException(values.faults());
    }
    return new Configuration(
        settings,
        values.get(Keys.LOCK_FILE),
        values.get(Keys.ADMIN_SOCKET),
        values.find(Keys.LOG_FILE),
        values.get(Keys.LOG_LEVEL),
        values.find(Keys.METRICS_LISTEN),
        effective(),
        values.warnings(),
        notes());
  }

  private Map<String, String> effective() {
    Map<String, String> printed = values.printed();
    printed.putIfAbsent(Keys.LOG_FILE.name(), LogTarget.Standard.STDERR.toString());
    return printed;
  }

  private List<String> notes() {
    return Keys.all().stream()
        .filter(key -> key.effect() == Key.Effect.NONE && values.place(key).isPresent())
        .map(key -> Text.printable(values.about(key, "has no effect here: " + key.whyNoEffect())))
        .toList();
  }

  private HostSettings host() {
    Path socket = values.get(Keys.SOCKET_PATH);
    requireShort(Keys.SOCKET_PATH, socket);
    values.get(Keys.ADMIN_SOCKET).named().ifPresent(admin -> requireApart(admin, socket));
    Optional<String> group = values.find(Keys.SOCKET_GROUP);
    group.ifPresent(this::requireGroup);
    return new HostSettings(
        socket,
        group.orElse(null),
        values.get(Keys.SOCKET_MODE),
        values.get(Keys.BACKLOG),
        values.get(Keys.POLL),
        core(),
        values.get(Keys.MOVERS));
  }

  private void requireShort(Key<?> key, Path socket) {
    int length = NativePaths.bytes(socket).length - 1;
    if (length > MAX_SOCKET_PATH_BYTES) {
      values.fault(
          key,
          "%s has %s bytes. Allowed: a path of at most %s, the kernel's limit for a socket"
              .formatted(socket, length, MAX_SOCKET_PATH_BYTES));
    }
  }

  private void requireApart(Path admin, Path socket) {
    requireShort(Keys.ADMIN_SOCKET, admin);
    if (AdminPlace.isBeside(admin, socket)) {
      values.fault(
          Keys.ADMIN_SOCKET,
          admin + " is within the folder of socket_path, which containers mount. Put it elsewhere");
    }
  }

  private void requireGroup(String name) {
    try {
      FileSystems.getDefault().getUserPrincipalLookupService().lookupPrincipalByGroupName(name);
    } catch (IOException unknown) {
      values.fault(
          Keys.SOCKET_GROUP,
          "this host has no group '" + name + "'. Create it with groupadd, or name another");
    }
  }

  private OptionalInt core() {
    int core = values.get(Keys.AFFINITY_CORE);
    if (core == 0 || values.get(Keys.AFFINITY) == 0) {
      return OptionalInt.empty();
    }
    Path cores = Path.of("/sys/devices/system/cpu");
    if (Files.exists(cores) && !Files.exists(cores.resolve("cpu" + core))) {
      values.fault(
          Keys.AFFINITY_CORE,
          "this host has no core " + core + ". Allowed: a core that lscpu lists, or 0 for none");
    }
    return OptionalInt.of(core);
  }

  private ProxySettings proxy() {
    int segmentBytes = values.get(Keys.SEGMENT_SIZE);
    int poolMb = values.get(Keys.POOL_MB);
    if (segmentBytes > (long) poolMb << 20) {
      values.fault(
          Keys.SEGMENT_SIZE,
          "%s bytes is more than the %s MiB of buffer_pool_mb. Lower it, or raise buffer_pool_mb"
              .formatted(segmentBytes, poolMb));
    }
    return new ProxySettings(
        values.get(Keys.TX_DEPTH),
        values.get(Keys.RX_DEPTH),
        segmentBytes,
        values.get(Keys.REQUEST_TIMEOUT),
        values.get(Keys.REPLY_TIMEOUT),
        values.get(Keys.RETRY_COUNT),
        values.get(Keys.COUNTERS),
        values.get(Keys.PAIRS_ACROSS_USERS));
  }

  private FabricSettings fabric() {
    return new FabricSettings(
        listenAddresses(),
        socketAddresses(Keys.FABRIC_ALIAS),
        clusterKeys(),
        values.get(Keys.FABRIC_ENCRYPTION),
        values.find(Keys.FABRIC_PEERS).<PeerPolicy>map(ListedPeers::new).orElse(PeerPolicy.DEFAULT),
        values.get(Keys.FABRIC_TIMEOUT));
  }

  private VerbsSettings verbs() {
    List<VerbsPeer> peers = values.find(Keys.VERBS_PEERS).orElse(List.of());
    Map<Integer, Gid> places = new HashMap<>();
    for (VerbsPeer peer : peers) {
      if (peer.lid() != 0
          && !places.computeIfAbsent(peer.lid(), lid -> peer.gid()).equals(peer.gid())) {
        values.fault(Keys.VERBS_PEERS, "LID " + peer.lid() + " has two entries. Remove one");
      }
    }
    if (values.get(Keys.VERBS_DEVICE).equals(DeviceChoice.NONE) && !peers.isEmpty()) {
      values.warn(
          values.about(
              Keys.VERBS_PEERS,
              "has no effect, as verbs_device is none. Set that to auto, or to a port's name"));
    }
    return new VerbsSettings(
        values.find(Keys.VERBS_LID).orElse(0),
        peers.contains(VerbsPeer.ANY),
        peers.stream().filter(peer -> !peer.equals(VerbsPeer.ANY)).map(VerbsPeer::path).toList(),
        values.get(Keys.CM_DEPTH),
        values.get(Keys.INLINE_SIZE),
        values.get(Keys.READS_PENDING),
        (int) Math.min((long) values.get(Keys.MESSAGE_MB) << 20, Limits.MAX_MESSAGE_BYTES),
        (long) values.get(Keys.POOL_MB) << 20,
        values.get(Keys.SERVICE_LEVEL),
        values.get(Keys.TRAFFIC_CLASS),
        values.find(Keys.PKEY).orElse(0));
  }

  private List<InetSocketAddress> socketAddresses(Key<List<AddressRange>> key) {
    return values.find(key).orElse(List.of()).stream()
        .map(range -> new InetSocketAddress(range.address(), range.firstPort()))
        .toList();
  }

  /** Also replaces each network by this host's address in it, which is what --check shows. */
  private List<InetSocketAddress> listenAddresses() {
    List<AddressRange> resolved = new ArrayList<>();
    for (AddressRange range : values.find(Keys.FABRIC_LISTEN).orElse(List.of())) {
      try {
        int port = range.firstPort();
        var own = new AddressRange(Addresses.ownIn(range), AddressRange.ABSENT, port, port);
        if (port != 0 && resolved.contains(own)) {
          throw new BadValue(own + " is listed twice. Remove one");
        }
        if (resolved.size() == Limits.MAX_RAILS) {
          throw new BadValue(own + " is past the limit of 8 rails. Remove it");
        }
        resolved.add(own);
      } catch (BadValue bad) {
        values.fault(Keys.FABRIC_LISTEN, String.valueOf(bad.getMessage()));
      }
    }
    if (!resolved.isEmpty()) {
      values.set(Keys.FABRIC_LISTEN, resolved);
    }
    return socketAddresses(Keys.FABRIC_LISTEN);
  }

  private List<SecretKey> clusterKeys() {
    if (values.place(Keys.FABRIC_LISTEN).isPresent()
        && values.place(Keys.FABRIC_KEY_FILE).isEmpty()) {
      values.fault(
          Keys.FABRIC_LISTEN,
          "needs fabric_key_file. Make a key with mpxy keygen FILE, and copy it to every host");
    }
    Optional<Path> file = values.find(Keys.FABRIC_KEY_FILE);
    if (file.isEmpty()) {
      return List.of();
    }
    try {
      List<SecretKey> keys = KeyFile.read(file.get());
      KeyFile.requirePrivate(file.get());
      return keys;
    } catch (IOException fault) {
      values.fault(Keys.FABRIC_KEY_FILE, String.valueOf(fault.getMessage()));
      return List.of();
    }
  }

  /** The daemon writes three of these, so a line copied and half edited could destroy the key. */
  private void requireDistinctFiles() {
    Map<Path, String> users = new HashMap<>();
    for (Key<Path> key : List.of(Keys.FABRIC_KEY_FILE, Keys.SOCKET_PATH, Keys.LOCK_FILE)) {
      values.find(key).ifPresent(path -> claim(users, key, path));
    }
    values.get(Keys.ADMIN_SOCKET).named().ifPresent(path -> claim(users, Keys.ADMIN_SOCKET, path));
    if (values.find(Keys.LOG_FILE).orElse(null) instanceof LogTarget.File log) {
      claim(users, Keys.LOG_FILE, log.path());
    }
  }

  private void claim(Map<Path, String> users, Key<?> key, Path path) {
    String other = users.putIfAbsent(path.normalize(), key.name());
    if (other != null) {
      values.fault(key, path + " is also the " + other + ". Give each a file of its own");
    }
  }
}
