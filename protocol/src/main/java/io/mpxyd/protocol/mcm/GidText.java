package io.mpxyd.protocol.mcm;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A GID's 16 bytes as text, which is that of an IPv6 address. */
public final class GidText {
  private static final int BYTES = 16;
  private static final int GROUPS = 8;
  private static final String MAPPED = "0:0:0:0:0:ffff:";
  private static final String OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
  private static final Pattern DOTTED_END =
      Pattern.compile("(.*:)" + String.join("\\.", OCTET, OCTET, OCTET, OCTET));

  private GidText() {}

  /** Its first run of zeros is left out, and an IPv4 address keeps its dots. */
  public static String format(byte[] gid) {
    StringJoiner groups = new StringJoiner(":");
    for (ByteBuffer rest = ByteBuffer.wrap(gid); rest.hasRemaining(); ) {
      groups.add(Integer.toHexString(rest.getChar()));
    }
    String full = groups.toString();
    return full.startsWith(MAPPED)
        ? "::ffff:%s.%s.%s.%s".formatted(gid[12] & 255, gid[13] & 255, gid[14] & 255, gid[15] & 255)
        : full.replaceFirst("(^|:)0(:0)+(:|$)", "::");
  }

  /** Empty if it is not a GID. */
  public static Optional<byte[]> parse(String text) {
    String[] sides = withoutDots(text).split("::", 2);
    List<String> groups = new ArrayList<>(groupsOf(sides[0]));
    if (sides.length == 2) {
      List<String> last = groupsOf(sides[1]);
      do {
        groups.add("0");
      } while (groups.size() + last.size() < GROUPS);
      groups.addAll(last);
    }
    if (groups.size() != GROUPS
        || !groups.stream().allMatch(it -> it.matches("\\p{XDigit}{1,4}"))) {
      return Optional.empty();
    }
    ByteBuffer gid = ByteBuffer.allocate(BYTES);
    groups.forEach(group -> gid.putChar((char) Integer.parseInt(group, 16)));
    return Optional.of(gid.array());
  }

  private static List<String> groupsOf(String text) {
    return text.isEmpty() ? List.of() : List.of(text.split(":", -1));
  }

  private static String withoutDots(String text) {
    Matcher parts = DOTTED_END.matcher(text);
    if (!parts.matches()) {
      return text;
    }
    int[] octets = IntStream.range(2, 6).map(i -> Integer.parseInt(parts.group(i))).toArray();
    return "%s%02x%02x:%02x%02x"
        .formatted(parts.group(1), octets[0], octets[1], octets[2], octets[3]);
  }
}
