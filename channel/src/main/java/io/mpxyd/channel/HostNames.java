package io.mpxyd.channel;

import com.kenai.jffi.MemoryIO;
import io.mpxyd.protocol.IpAddresses;
import java.io.IOException;
import java.net.IDN;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Finds a host's addresses as they are now. The JVM would keep an answer for 30 s, and how long is
 * the program's setting, not ours; so the system is asked directly, unless the program has brought
 * its own resolver.
 */
public final class HostNames {
  private static final Pattern IPV4 =
      Pattern.compile("(?:%1$s\\.){3}%1$s".formatted("(?:25[0-5]|2[0-4]\\d|[01]?\\d?\\d)"));
  private static final String OWN_RESOLVER =
      "META-INF/services/java.net.spi.InetAddressResolverProvider";
  private static final int EAI_NONAME = -2;
  private static final int EAI_AGAIN = -3;
  private static final int EAI_NODATA = -5;
  private static final int AF_INET = 2;
  private static final int AF_INET6 = 10;

  // In struct addrinfo.
  private static final int FAMILY_AT = 4;
  private static final int ADDRESS_AT = 24;
  private static final int NEXT_AT = 40;

  private HostNames() {}

  /** Whether it is an IP address, which takes no time to resolve. */
  public static boolean isLiteral(String host) {
    return host.contains(":") || IPV4.matcher(host).matches();
  }

  /**
   * Can block. Those of the wanted family come first. A zone is dropped: it names an interface of
   * this program's network, and the daemon dials from its own.
   *
   * @throws UnknownHostException with the cause and the remedy, if there is no address
   */
  public static List<InetAddress> resolve(String host, boolean ipV6First)
      throws UnknownHostException {
    List<InetAddress> found = lookUp(host);
    if (found.isEmpty() && host.endsWith(".")) {
      found = lookUp(host.substring(0, host.length() - 1)); // A hosts file has no final dots.
    }
    if (found.isEmpty()) {
      throw new UnknownHostException(
          "the host name '%s' does not resolve: check its spelling, DNS and /etc/hosts, or use an IP address"
              .formatted(host));
    }
    return found.stream()
        .distinct()
        .sorted(Comparator.comparing(ip -> ip instanceof Inet6Address != ipV6First))
        .toList();
  }

  private static List<InetAddress> lookUp(String host) throws UnknownHostException {
    if (isLiteral(host)) {
      return askJvm(host.replaceFirst("%.*", ""));
    }
    String name;
    try {
      name = IDN.toASCII(host);
    } catch (IllegalArgumentException noName) {
      return List.of();
    }
    String hostsFile = System.getProperty("jdk.net.hosts.file");
    if (hostsFile != null) {
      return readHosts(hostsFile, name);
    }
    return ClassLoader.getSystemResource(OWN_RESOLVER) != null ? askJvm(name) : askSystem(name);
  }

  private static List<InetAddress> askJvm(String host) {
    try {
      return List.of(InetAddress.getAllByName(host));
    } catch (UnknownHostException unknown) {
      return List.of();
    }
  }

  private static List<InetAddress> readHosts(String file, String name) throws UnknownHostException {
    try {
      return Files.readAllLines(Path.of(file), StandardCharsets.ISO_8859_1).stream()
          .map(line -> line.replaceFirst("#.*", "").strip().split("\\s+", -1))
          .filter(words -> Arrays.stream(words).skip(1).anyMatch(name::equalsIgnoreCase))
          .filter(words -> isLiteral(words[0]))
          .flatMap(words -> askJvm(words[0]).stream())
          .toList();
    } catch (IOException unreadable) {
      throw new UnknownHostException(
          "the host name '%s' cannot be looked up: check jdk.net.hosts.file (%s)"
              .formatted(name, unreadable));
    }
  }

  private static List<InetAddress> askSystem(String name) throws UnknownHostException {
    long[] first = new long[1];
    int error = Libc.C.getaddrinfo(name, 0, 0, first);
    if (error == EAI_NONAME || error == EAI_NODATA) {
      return List.of();
    }
    if (error != 0) {
      throw new UnknownHostException(
          "the host name '%s' does not resolve (%s): %suse an IP address"
              .formatted(
                  name,
                  Libc.C.gai_strerror(error),
                  error == EAI_AGAIN ? "check that this program can reach a DNS server, or " : ""));
    }
    List<InetAddress> found = new ArrayList<>();
    for (long entry = first[0];
        entry != 0;
        entry = MemoryIO.getInstance().getLong(entry + NEXT_AT)) {
      addressIn(entry).ifPresent(found::add);
    }
    Libc.C.freeaddrinfo(first[0]);
    return found;
  }

  private static Optional<InetAddress> addressIn(long entry) {
    MemoryIO memory = MemoryIO.getInstance();
    int family = memory.getInt(entry + FAMILY_AT);
    if (family != AF_INET && family != AF_INET6) {
      return Optional.empty();
    }
    byte[] ip = new byte[family == AF_INET ? 4 : 16];
    memory.getByteArray(
        memory.getLong(entry + ADDRESS_AT) + (family == AF_INET ? 4 : 8), ip, 0, ip.length);
    return Optional.of(IpAddresses.decode(ip, 0).getAddress());
  }
}
