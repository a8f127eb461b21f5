package io.mpxyd.daemon.client;

import io.mpxyd.daemon.config.AddressRange;
import io.mpxyd.daemon.config.FabricSettings;
import io.mpxyd.daemon.fabric.tcp.Dialler;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mix.MixStatus;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * This daemon's LID and GID, and the daemon that a LID, a GID or a host stands for; empty is this
 * one.
 */
final class DaemonAddresses {
  private static final int LAST_LID = 0xbfff;
  private static final int FOLD = 0x8000;
  private static final int LID_BITS = 16;
  private static final int GID_BYTES = 16;

  /** UCX wants one subnet prefix on all hosts. A mark and 48 bits follow it. */
  private static final long PREFIX = 0xfe80L << 48;

  private static final int MARK_AT = 8;
  private static final int PORT_AT = 10;
  private static final int IP_AT = 12;
  private static final short REACHABLE = 0x26d;
  private static final short LOCAL_ONLY = 0x26c;
  private static final short IPV6_LOOPBACK = 0x26e;
  private static final String USE_GID = "have the program use GID index 0";

  private final Supplier<FabricSettings> settings;
  private final Dialler dialler;
  private final RandomGenerator random;

  /** What a daemon with no address has in place of one. */
  private long drawn;

  DaemonAddresses(Supplier<FabricSettings> settings, Dialler dialler, RandomGenerator random) {
    this.settings = settings;
    this.dialler = dialler;
    this.random = random;
  }

  int lid() {
    return rail()
        .map(own -> lidOf(own.getAddress()))
        .orElseGet(() -> (int) (drawn() % LAST_LID) + 1);
  }

  byte[] gid() {
    ByteBuffer gid = ByteBuffer.allocate(GID_BYTES).putLong(PREFIX);
    if (rail().isEmpty()) {
      return gid.putLong(drawn()).putShort(MARK_AT, LOCAL_ONLY).array();
    }
    InetSocketAddress own =
        settings.get().aliases().stream().findFirst().or(this::rail).orElseThrow();
    byte[] ip = own.getAddress().getAddress();
    if (ip.length == GID_BYTES && own.getAddress().isLoopbackAddress()) {
      return gid.putShort(IPV6_LOOPBACK).putShort((short) own.getPort()).putInt(1).array();
    }
    return ip.length == GID_BYTES
        ? ip
        : gid.putShort(REACHABLE).putShort((short) own.getPort()).put(ip).array();
  }

  Optional<InetSocketAddress> ofGid(byte[] gid) {
    if (Arrays.equals(gid, gid())) {
      return Optional.empty();
    }
    ByteBuffer bytes = ByteBuffer.wrap(gid);
    short mark = bytes.getLong(0) == PREFIX ? bytes.getShort(MARK_AT) : 0;
    if (mark == LOCAL_ONLY) {
      throw new Refused(
          MixStatus.ENETUNREACH,
          "the GID is that of another daemon, which serves local clients only: run both programs on one daemon, or give both daemons a fabric_listen");
    }
    if (mark == IPV6_LOOPBACK) {
      byte[] loopback = ByteBuffer.allocate(GID_BYTES).putInt(IP_AT, 1).array();
      return Optional.of(IpAddresses.decode(loopback, bytes.getChar(PORT_AT)));
    }
    return Optional.of(
        mark == REACHABLE
            ? IpAddresses.decode(Arrays.copyOfRange(gid, IP_AT, GID_BYTES), bytes.getChar(PORT_AT))
            : atListedPort(IpAddresses.decode(gid, port())));
  }

  /** An IPv6 address fills its GID, and leaves no room for the port. */
  private InetSocketAddress atListedPort(InetSocketAddress guess) {
    List<Integer> ports =
        settings.get().peers().ranges().stream()
            .filter(range -> range.contains(guess.getAddress()))
            .flatMap(range -> Stream.of(range.firstPort(), range.lastPort()))
            .distinct()
            .toList();
    return ports.size() == 1 && ports.get(0) != AddressRange.ABSENT
        ? new InetSocketAddress(guess.getAddress(), ports.get(0))
        : guess;
  }

  Optional<InetSocketAddress> ofLid(int lid, boolean pairIsHere) {
    if (lid == lid() && (pairIsHere || rail().isEmpty())) {
      return Optional.empty();
    }
    InetSocketAddress own =
        rail()
            .orElseThrow(
                () ->
                    Refused.invalid(
                        "LID %#x is not that of our daemon, which serves local clients only: run both programs on one daemon, or give both daemons a fabric_listen"
                            .formatted(lid)));
    Set<InetSocketAddress> found =
        settings.get().peers().ranges().isEmpty() ? neighbours(own, lid) : listed(own, lid);
    if (lid == lid()) {
      found.add(own);
    }
    if (found.size() > 1) {
      throw ambiguous(
          lid,
          "it fits "
              + found.stream()
                  .limit(2)
                  .map(IpAddresses::format)
                  .collect(Collectors.joining(" and ")));
    }
    return Optional.of(
        found.stream()
            .findAny()
            .orElseThrow(
                () ->
                    Refused.invalid(
                        "no address in our daemon's networks has LID %#x: %s, or list the peer's network in fabric_peers"
                            .formatted(lid, USE_GID))));
  }

  /** Daemons that listen on loopback are told apart by their addresses there. */
  Optional<InetSocketAddress> ofHost(byte[] ip) {
    InetSocketAddress daemon = IpAddresses.decode(ip, port());
    InetAddress host = daemon.getAddress();
    boolean ours =
        host.isLoopbackAddress()
            ? settings.get().listen().stream().noneMatch(own -> areAlike(own.getAddress(), host))
            : host.isAnyLocalAddress() || dialler.isOwn(host);
    return ours ? Optional.empty() : Optional.of(daemon);
  }

  private Set<InetSocketAddress> neighbours(InetSocketAddress own, int lid) {
    InetAddress host = own.getAddress();
    byte[] beyond = host.getAddress();
    beyond[beyond.length - 3] ^= 1;
    if (host.isLoopbackAddress() && lid == lid()) {
      throw ambiguous(
          lid, "our daemon has no such pair, and all daemons at its address share the LID");
    }
    if (!host.isLoopbackAddress()
        && dialler.areNeighbours(host, IpAddresses.decode(beyond, 0).getAddress())) {
      throw ambiguous(lid, "our daemon's network has over 16 bits for its hosts");
    }
    return withLid(host, lid, own.getPort())
        .filter(
            other -> host.isLoopbackAddress() || dialler.areNeighbours(host, other.getAddress()))
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  private Set<InetSocketAddress> listed(InetSocketAddress own, int lid) {
    Set<InetSocketAddress> found = new LinkedHashSet<>();
    for (AddressRange range : settings.get().peers().ranges()) {
      if (!areAlike(range.address(), own.getAddress())) {
        continue;
      }
      if (range.hostBits() > LID_BITS) {
        throw ambiguous(lid, range + " has over 16 bits for its hosts");
      }
      // The two ends of a range of ports are enough to show that it is ambiguous.
      for (int port : List.of(range.firstPort(), range.lastPort())) {
        withLid(range.address(), lid, port == AddressRange.ABSENT ? own.getPort() : port)
            .filter(other -> range.contains(other.getAddress()))
            .forEach(found::add);
      }
    }
    return found;
  }

  /** The addresses with that LID which differ from this one in their low 16 bits alone. */
  private static Stream<InetSocketAddress> withLid(InetAddress near, int lid, int port) {
    return IntStream.of(lid, lid + FOLD)
        .mapToObj(
            low -> {
              byte[] ip = near.getAddress();
              ByteBuffer.wrap(ip).putShort(ip.length - Short.BYTES, (short) low);
              return IpAddresses.decode(ip, port);
            })
        .filter(address -> lidOf(address.getAddress()) == lid);
  }

  private static int lidOf(InetAddress host) {
    byte[] ip = host.getAddress();
    int low = ByteBuffer.wrap(ip).getChar(ip.length - Short.BYTES);
    return low == 0 || low > LAST_LID ? low ^ FOLD : low;
  }

  private static boolean areAlike(InetAddress one, InetAddress other) {
    return one.isLoopbackAddress() == other.isLoopbackAddress()
        && one.getAddress().length == other.getAddress().length;
  }

  private static Refused ambiguous(int lid, String why) {
    return Refused.invalid(
        "LID %#x is ambiguous, as %s: %s, or narrow fabric_peers to the cluster's hosts"
            .formatted(lid, why, USE_GID));
  }

  private Optional<InetSocketAddress> rail() {
    return settings.get().listen().stream().findFirst();
  }

  private int port() {
    return rail().map(InetSocketAddress::getPort).orElse(Limits.DEFAULT_DAEMON_PORT);
  }

  private long drawn() {
    if (drawn == 0) {
      drawn = random.nextLong(1, 1L << 48);
    }
    return drawn;
  }
}
