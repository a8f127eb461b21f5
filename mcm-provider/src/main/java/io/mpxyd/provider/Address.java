package io.mpxyd.provider;

import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.Text;
import io.mpxyd.protocol.mcm.McmAddr;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.mcm.McmAddressText;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where a listener is: {@code HOST[:DAEMON_PORT]/PORT}, or {@code local/PORT} for one on the same
 * daemon. The daemon port is 6868 unless given, and an IPv6 host needs brackets before one.
 *
 * <p>A peer that runs OFED DAPL is known only by its {@code mcm_addr}, which is written {@code
 * mcm:KIND,lid=LID,qpn=QPN[,gid=GID]/PORT}. The kind is hst, mss, mxs, mfo or unknown.
 */
public final class Address {
  private static final String LOCAL = "local";
  private static final String NAME = "[\\p{L}\\p{M}\\p{N}_.-]+";
  private static final String IPV6 = "\\p{XDigit}*:\\p{XDigit}*:[\\p{XDigit}:.]*(?:%[\\w.-]+)?";
  private static final Pattern FORM =
      Pattern.compile(
          "(?:(?<bare>%2$s)|(?<host>%1$s|\\[(?:%1$s|%2$s)])(?::(?<daemon>\\d{1,9}))?)(?:\\s*/\\s*(?<port>\\d{1,9}))?"
              .formatted(NAME, IPV6));

  /** A host may be called mcm too, and then a daemon port follows the colon. */
  private static final Pattern MCM_FORM = Pattern.compile("(mcm:\\D.*?)(?:/(\\d{1,9}))?");

  private final String host;
  private final int daemonPort;
  private final int port;
  private final @Nullable McmAddress published;

  private Address(McmAddress published, int port) {
    this(McmAddressText.format(published), Limits.DEFAULT_DAEMON_PORT, port, published);
  }

  private Address(String host, int daemonPort, int port) {
    this(host, daemonPort, port, null);
  }

  private Address(String host, int daemonPort, int port, @Nullable McmAddress published) {
    this.published = published;
    this.host = host;
    this.daemonPort = Checks.inRange("daemon port", daemonPort, 1, 65535);
    this.port = Checks.inRange("port", port, 1, 65535);
  }

  /** From the daemon's form, in which a daemon port of 0 means that same daemon. */
  static Address of(byte[] ip, int daemonPort, int port) {
    return daemonPort == 0
        ? local(port)
        : new Address(IpAddresses.decode(ip, 0).getAddress().getHostAddress(), daemonPort, port);
  }

  /** From the 28 bytes of an {@code mcm_addr}, as a DAPL program publishes them, and its port. */
  public static Address ofMcmAddr(byte[] mcmAddr, int port) {
    if (mcmAddr.length != McmAddr.LAYOUT.size()) {
      throw Checks.invalid("an mcm_addr has 28 bytes, not " + mcmAddr.length);
    }
    return parse(McmAddressText.format(McmAddress.get(ByteBuffer.wrap(mcmAddr), 0)) + "/" + port);
  }

  /** From the daemon's form of an address on an RDMA fabric. */
  static Address of(McmAddress published, int port) {
    return new Address(published, port);
  }

  /** The listener on that port of this program's own daemon. */
  public static Address local(int port) {
    return new Address(LOCAL, Limits.DEFAULT_DAEMON_PORT, port);
  }

  /** Reads an address such as {@code node2/7000}. The host is not resolved until it is dialled. */
  public static Address parse(String text) {
    Matcher mcm = MCM_FORM.matcher(text.strip());
    if (mcm.matches()) {
      return parseMcm(text, mcm.group(1), mcm.group(2));
    }
    Matcher parts = FORM.matcher(text.strip());
    if (!parts.matches()) {
      throw malformed(text, "write HOST/PORT, HOST:DAEMON_PORT/PORT, [IPV6]/PORT or local/PORT");
    }
    String host =
        Objects.requireNonNullElse(parts.group("host"), parts.group("bare"))
            .replaceAll("[\\[\\]]", "");
    String daemonPort = parts.group("daemon");
    if (host.contains(":") && ipV6(host).isEmpty()) {
      throw malformed(
          text, "write an IPv6 host as in [fd00::1]/PORT or [fd00::1]:DAEMON_PORT/PORT");
    }
    if (parts.group("port") == null) {
      String port = daemonPort == null ? "PORT" : daemonPort;
      throw malformed(text, "the port follows a slash, as in " + bracketed(host) + "/" + port);
    }
    if (daemonPort != null && host.equalsIgnoreCase(LOCAL)) {
      throw malformed(text, "local has no daemon port; write local/" + parts.group("port"));
    }
    return new Address(
        host,
        daemonPort == null ? Limits.DEFAULT_DAEMON_PORT : Integer.parseInt(daemonPort),
        Integer.parseInt(parts.group("port")));
  }

  private static Address parseMcm(String text, String mcmAddr, @Nullable String port) {
    McmAddress published;
    try {
      published = McmAddressText.parse(mcmAddr);
    } catch (IllegalArgumentException bad) {
      throw malformed(text, String.valueOf(bad.getMessage()));
    }
    if (port == null) {
      throw malformed(text, "the port follows a slash, as in " + mcmAddr + "/7000");
    }
    return new Address(published, Integer.parseInt(port));
  }

  private static ProxyException malformed(String text, String remedy) {
    return Checks.invalid("'" + Text.printable(text) + "' is not an address: " + remedy);
  }

  /** In its one full form, without any zone. Brackets keep the JVM from looking it up. */
  private static Optional<String> ipV6(String host) {
    try {
      return Optional.of(
          InetAddress.getByName("[" + host.replaceFirst("%.*", "") + "]").getHostAddress());
    } catch (UnknownHostException | IllegalArgumentException malformed) {
      return Optional.empty();
    }
  }

  /** The same for all spellings of one host. */
  private String canonicalHost() {
    return published == null && host.contains(":")
        ? ipV6(host).orElse(host)
        : host.toLowerCase(Locale.ROOT);
  }

  private static String bracketed(String host) {
    return host.contains(":") ? "[" + host + "]" : host;
  }

  /**
   * The host's name or IP address, without brackets, or {@code local}, or all of an mcm form before
   * its slash.
   */
  public String host() {
    return host;
  }

  /** The TCP port of the host's daemon. It means nothing in a local or an mcm address. */
  public int daemonPort() {
    return daemonPort;
  }

  /** The listener's port. It belongs to the daemon, and is not a TCP port. */
  public int port() {
    return port;
  }

  /** As a socket shows it: a loopback address if it is local. A name is resolved. */
  public InetSocketAddress toSocketAddress() {
    return isLocal()
        ? new InetSocketAddress(InetAddress.getLoopbackAddress(), port)
        : new InetSocketAddress(host, port);
  }

  /** Whether this names a port of the program's own daemon. */
  public boolean isLocal() {
    return host.equalsIgnoreCase(LOCAL);
  }

  /**
   * The 28 bytes of the {@code mcm_addr} that a DAPL program connects to, if this is of that form.
   */
  public Optional<byte[]> mcmAddr() {
    if (published == null) {
      return Optional.empty();
    }
    byte[] bytes = new byte[McmAddr.LAYOUT.size()];
    published.put(ByteBuffer.wrap(bytes), 0);
    return Optional.of(bytes);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Address that
        && canonicalHost().equals(that.canonicalHost())
        && daemonPort == that.daemonPort
        && port == that.port;
  }

  @Override
  public int hashCode() {
    return Objects.hash(canonicalHost(), daemonPort, port);
  }

  /** The form that {@link #parse} reads. */
  @Override
  public String toString() {
    String daemon = daemonPort == Limits.DEFAULT_DAEMON_PORT ? "" : ":" + daemonPort;
    return (published == null ? bracketed(host) : host) + daemon + "/" + port;
  }
}
