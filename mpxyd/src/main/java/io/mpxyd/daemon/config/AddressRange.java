package io.mpxyd.daemon.config;

import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * {@code ADDRESS[/BITS][:PORT[-PORT]]}: the one syntax of every address in the file. Host names are
 * not taken, so that reading the file never waits for a resolver.
 *
 * @param bits the length of the network's prefix, or ABSENT for a single address
 * @param firstPort ABSENT if no port was written
 */
public record AddressRange(InetAddress address, int bits, int firstPort, int lastPort) {
  public static final int ABSENT = -1;

  private static final String IPV6 =
      "[\\p{XDigit}]*:[\\p{XDigit}.]*:[\\p{XDigit}:.]*(?:%[\\w.-]+)?";
  private static final Pattern FORM =
      Pattern.compile(
          "(?<host>[\\w.*-]*|\\[%1$s]|%1$s(?=/))(?:/(?<bits>\\d{1,3}))?".formatted(IPV6)
              + "(?::(?<first>\\d{1,9})(?:-(?<last>\\d{1,9}))?)?");

  /** No leading zeros, which some programs read as octal. */
  private static final Pattern IPV4 =
      Pattern.compile("(?:%1$s\\.){3}%1$s".formatted("(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)"));

  static AddressRange parse(String text) {
    if (text.isEmpty()) {
      throw new BadValue("has an empty entry");
    }
    Matcher parts = FORM.matcher(isBareIpV6(text) ? "[" + text + "]" : text);
    if (!parts.matches()) {
      throw new BadValue(
          text.matches(IPV6)
              ? "is ambiguous: put an IPv6 address in brackets, as in [fd00::1]:6868"
              : "is not an address such as 10.0.0.5:6868 or [fd00::1]:6868");
    }
    InetAddress address = literal(parts.group("host"));
    int bits = number(parts, "bits", ABSENT);
    int first = number(parts, "first", ABSENT);
    int last = number(parts, "last", first);
    if (bits > width(address)) {
      throw new BadValue("has a prefix of more than " + width(address) + " bits");
    }
    if (last > 65535 || first > last) {
      throw new BadValue("has a port above 65535, or a range of ports that runs backwards");
    }
    return new AddressRange(address, bits, first, last);
  }

  /** Not if its last group could as well be the port of an address before it. */
  private static boolean isBareIpV6(String text) {
    return text.matches(IPV6) && !text.matches(".*(?:::.*|(?:[^:]+:){7}[^:]+):\\d+");
  }

  private static int number(Matcher parts, String group, int otherwise) {
    String digits = parts.group(group);
    return digits == null ? otherwise : Integer.parseInt(digits);
  }

  private static InetAddress literal(String host) {
    String literal =
        switch (host.toLowerCase(Locale.ROOT)) {
          case "", "*" -> "0.0.0.0";
          case "localhost" -> "127.0.0.1";
          default -> host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host;
        };
    if (!literal.startsWith("[") && !IPV4.matcher(literal).matches()) {
      throw new BadValue("is not an IP address such as 10.0.0.5 (host names are not looked up)");
    }
    try {
      return InetAddress.getByName(literal);
    } catch (UnknownHostException malformed) {
      throw new BadValue(
          host.contains("%")
              ? "is not an IPv6 address on an interface of this host"
              : "is not an IPv6 address");
    }
  }

  private static int width(InetAddress address) {
    return 8 * address.getAddress().length;
  }

  boolean isNetwork() {
    return bits != ABSENT;
  }

  public int hostBits() {
    return isNetwork() ? width(address) - bits : 0;
  }

  public boolean contains(InetAddress other) {
    int hostBits = hostBits();
    return width(other) == width(address)
        && prefix(other, hostBits).equals(prefix(address, hostBits));
  }

  private static BigInteger prefix(InetAddress address, int hostBits) {
    return new BigInteger(1, address.getAddress()).shiftRight(hostBits);
  }

  /** The same, with that port if none was written. Refuses a range of ports. */
  AddressRange withOnePort(int otherwise) {
    if (firstPort != lastPort) {
      throw new BadValue("has a range of ports, where one port is needed");
    }
    return firstPort == ABSENT ? new AddressRange(address, bits, otherwise, otherwise) : this;
  }

  @Override
  public String toString() {
    return Addresses.host(address)
        + (isNetwork() ? "/" + bits : "")
        + (firstPort == ABSENT ? "" : ":" + firstPort)
        + (lastPort == firstPort ? "" : "-" + lastPort);
  }
}
