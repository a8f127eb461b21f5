package io.mpxyd.provider;

import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.Text;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where a listener is: {@code HOST[:DAEMON_PORT]/PORT}, with an IPv6 host in brackets, or {@code
 * local/PORT} for one on the same daemon. The daemon port is 6868 unless given.
 */
public final class Address {
  private static final String LOCAL = "local";
  private static final Pattern FORM =
      Pattern.compile(
          "(?:([\\w.-]+)|\\[([\\p{XDigit}.]*:[\\p{XDigit}:.]*)])(?::(\\d{1,9}))?(?:/(\\d{1,9}))?");

  private final String host;
  private final int daemonPort;
  private final int port;

  private Address(String host, int daemonPort, int port) {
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

  /** The listener on that port of this program's own daemon. */
  public static Address local(int port) {
    return new Address(LOCAL, Limits.DEFAULT_DAEMON_PORT, port);
  }

  /** Reads an address such as {@code node2/7000}. The host is not resolved until it is dialled. */
  public static Address parse(String text) {
    Matcher parts = FORM.matcher(text.strip());
    if (!parts.matches()) {
      throw malformed(text, "write HOST/PORT, HOST:DAEMON_PORT/PORT, [IPV6]/PORT or local/PORT");
    }
    String host = parts.group(1) != null ? parts.group(1) : parts.group(2);
    String daemonPort = parts.group(3);
    if (parts.group(4) == null) {
      String port = daemonPort == null ? "PORT" : daemonPort;
      throw malformed(text, "the port follows a slash, as in " + bracketed(host) + "/" + port);
    }
    if (daemonPort != null && host.equals(LOCAL)) {
      throw malformed(text, "local has no daemon port; write local/" + parts.group(4));
    }
    return new Address(
        host,
        daemonPort == null ? Limits.DEFAULT_DAEMON_PORT : Integer.parseInt(daemonPort),
        Integer.parseInt(parts.group(4)));
  }

  private static ProxyException malformed(String text, String remedy) {
    return Checks.invalid("'" + Text.printable(text) + "' is not an address: " + remedy);
  }

  private static String bracketed(String host) {
    return host.contains(":") ? "[" + host + "]" : host;
  }

  /** The host's name or IP address, without brackets, or {@code local}. */
  public String host() {
    return host;
  }

  /** The TCP port of the host's daemon. */
  public int daemonPort() {
    return daemonPort;
  }

  /** The listener's port. It belongs to the daemon, and is not a TCP port. */
  public int port() {
    return port;
  }

  /** Whether this names a port of the program's own daemon. */
  public boolean isLocal() {
    return host.equals(LOCAL);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Address that
        && host.equals(that.host)
        && daemonPort == that.daemonPort
        && port == that.port;
  }

  @Override
  public int hashCode() {
    return Objects.hash(host, daemonPort, port);
  }

  /** The form that {@link #parse} reads. */
  @Override
  public String toString() {
    String daemon = daemonPort == Limits.DEFAULT_DAEMON_PORT ? "" : ":" + daemonPort;
    return bracketed(host) + daemon + "/" + port;
  }
}
