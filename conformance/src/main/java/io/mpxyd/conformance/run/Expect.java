package io.mpxyd.conformance.run;

import java.util.Arrays;
import java.util.HexFormat;

/** Comparisons that throw a {@link Mismatch}. */
public final class Expect {
  private static final int SHOWN_BYTES = 64;
  private static final int BYTES_BEFORE_DIFFERENCE = 16;

  private Expect() {}

  public static void equal(String what, long expected, long seen) {
    if (expected != seen) {
      throw new Mismatch(what, number(expected), number(seen));
    }
  }

  public static void same(String what, Object expected, Object seen) {
    if (!expected.equals(seen)) {
      throw new Mismatch(what, expected.toString(), seen.toString());
    }
  }

  public static void that(String what, boolean holds, String expected, Object seen) {
    if (!holds) {
      throw new Mismatch(what, expected, seen.toString());
    }
  }

  /** Shows both from shortly before their first difference. */
  public static void bytes(String what, byte[] expected, byte[] seen) {
    int differs = Arrays.mismatch(expected, seen);
    if (differs >= 0) {
      int from = differs < SHOWN_BYTES ? 0 : differs - BYTES_BEFORE_DIFFERENCE;
      throw new Mismatch(what + ", at byte " + differs, hex(expected, from), hex(seen, from));
    }
  }

  /** The first bytes, and how many there are if that is not all. */
  public static String hex(byte[] bytes) {
    return hex(bytes, 0);
  }

  private static String hex(byte[] bytes, int from) {
    int to = Math.min(bytes.length, from + SHOWN_BYTES);
    String shown = HexFormat.ofDelimiter(" ").formatHex(bytes, from, to);
    if (from == 0 && to == bytes.length) {
      return bytes.length == 0 ? "no bytes" : shown;
    }
    return shown + " (bytes " + from + " to " + (to - 1) + " of " + bytes.length + ")";
  }

  private static String number(long value) {
    return value + " (0x" + Long.toHexString(value) + ")";
  }
}
