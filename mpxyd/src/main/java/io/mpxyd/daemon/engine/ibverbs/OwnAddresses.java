package io.mpxyd.daemon.engine.ibverbs;

import io.mpxyd.daemon.device.Gid;
import io.mpxyd.protocol.IpAddresses;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/** The GIDs by which an RDMA port would hold this host's IP addresses. */
public final class OwnAddresses {
  /** The hardware address of IP over InfiniBand is a queue pair's number, and then the GID. */
  private static final int IPOIB_BYTES = 20;

  private static final int IPOIB_GID_AT = 4;

  private OwnAddresses() {}

  /** On RoCE an address is a GID itself. A wildcard is no port's. */
  public static List<Gid> asGids(List<InetSocketAddress> listening) {
    return listening.stream()
        .map(InetSocketAddress::getAddress)
        .filter(address -> !address.isAnyLocalAddress())
        .map(address -> overInfiniBand(address).orElse(Gid.of(IpAddresses.encode(address))))
        .toList();
  }

  static Optional<Gid> inHardwareAddress(String text) {
    String digits = text.strip().replace(":", "");
    return digits.length() == 2 * IPOIB_BYTES
        ? Optional.of(
            Gid.of(Arrays.copyOfRange(HexFormat.of().parseHex(digits), IPOIB_GID_AT, IPOIB_BYTES)))
        : Optional.empty();
  }

  /** The JDK gives only hardware addresses of six bytes. */
  private static Optional<Gid> overInfiniBand(InetAddress address) {
    try {
      NetworkInterface holder = NetworkInterface.getByInetAddress(address);
      if (holder == null) {
        return Optional.empty();
      }
      String name = holder.getName().replaceFirst(":.*", ""); // Without the label of an alias.
      return inHardwareAddress(Files.readString(Path.of("/sys/class/net", name, "address")));
    } catch (IOException hidden) {
      return Optional.empty();
    }
  }
}
