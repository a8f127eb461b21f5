package io.mpxyd.protocol.mcm;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A published {@link McmAddress} as text: {@code mcm:mfo,lid=2,qpn=17,gid=fe80::2}. */
public final class McmAddressText {
  public static final String PREFIX = "mcm:";

  /** By their ep_map. */
  private static final List<String> KINDS = List.of("unknown", "hst", "mss", "mxs", "mfo");

  private static final String NUMBER = "(\\d{1,9}|0x\\p{XDigit}{1,8})";
  private static final Pattern FORM =
      Pattern.compile(PREFIX + "(\\w+),lid=" + NUMBER + ",qpn=" + NUMBER + "(?:,gid=(.*))?");
  private static final int LAST_UNICAST_LID = 0xbfff;

  /** Queue pairs 0 and 1 are the subnet's own, and the last stands for multicast. */
  private static final int FIRST_QPN = 2;

  private static final int LAST_QPN = 0xfffffe;

  private McmAddressText() {}

  public static String format(McmAddress address) {
    byte[] gid =
        ByteBuffer.allocate(16).putLong(address.gidHigh()).putLong(address.gidLow()).array();
    return "%s%s,lid=%s,qpn=%s%s"
        .formatted(
            PREFIX,
            KINDS.get(address.kind() < KINDS.size() ? address.kind() : 0),
            address.lid(),
            Integer.toUnsignedString(address.qpn()),
            address.gidHigh() == 0 && address.gidLow() == 0 ? "" : ",gid=" + GidText.format(gid));
  }

  /**
   * Reads an address that can be connected to.
   *
   * @throws IllegalArgumentException with the remedy
   */
  public static McmAddress parse(String text) {
    Matcher parts = FORM.matcher(text);
    require(parts.matches(), "write mcm:KIND,lid=LID,qpn=QPN[,gid=GID]/PORT");
    int kind = KINDS.indexOf(parts.group(1));
    require(kind >= 0, "the kind is one of " + String.join(", ", KINDS));
    long lid = number(parts.group(2));
    require(lid <= LAST_UNICAST_LID, "a LID is at most " + LAST_UNICAST_LID);
    long qpn = number(parts.group(3));
    require(qpn >= FIRST_QPN && qpn <= LAST_QPN, "a QPN is from " + FIRST_QPN + " to " + LAST_QPN);
    Optional<byte[]> gid = GidText.parse(Objects.requireNonNullElse(parts.group(4), "::"));
    require(gid.isPresent(), "a GID is written as an IPv6 address, without brackets");
    ByteBuffer halves = ByteBuffer.wrap(gid.orElseThrow());
    long high = halves.getLong();
    long low = halves.getLong();
    require(lid != 0 || high != 0 || low != 0, "it needs a LID or a GID that is not 0");
    return McmAddress.published((int) lid, (int) qpn, high, low, kind);
  }

  private static long number(String text) {
    return text.startsWith("0x") ? Long.parseLong(text.substring(2), 16) : Long.parseLong(text);
  }

  private static void require(boolean holds, String remedy) {
    if (!holds) {
      throw new IllegalArgumentException(remedy);
    }
  }
}
