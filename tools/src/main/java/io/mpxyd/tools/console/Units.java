package io.mpxyd.tools.console;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes, speeds and times as people write them. */
public final class Units {
  private static final Pattern SIZE = Pattern.compile("(\\d+) ?(?:([kmg])(?:ib|b)?|b)?");
  private static final Pattern SECONDS = Pattern.compile("\\d{1,6}(?:\\.\\d{1,9})?|\\.\\d{1,9}");

  private Units() {}

  /** Reads a count of bytes such as 64, 64k or 1MiB. Every suffix is a power of 1024. */
  public static int parseSize(String text, int most) {
    Matcher parts = SIZE.matcher(text.toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "'" + text + "' is not a size: write a whole number of bytes, such as 64, 64k or 1MiB");
    }
    int power = parts.group(2) == null ? 0 : 1 + "kmg".indexOf(parts.group(2));
    BigInteger bytes = new BigInteger(parts.group(1)).shiftLeft(10 * power);
    if (bytes.compareTo(BigInteger.valueOf(most)) > 0) {
      throw new IllegalArgumentException("'" + text + "' is over the limit of " + size(most));
    }
    return bytes.intValueExact();
  }

  public static Duration parseSeconds(String text) {
    if (!SECONDS.matcher(text).matches()) {
      throw new IllegalArgumentException(
          "'" + text + "' is not a time: write seconds below a million, such as 3 or 0.5");
    }
    return Duration.ofNanos(new BigDecimal(text).movePointRight(9).longValueExact());
  }

  public static String size(long bytes) {
    int power = Math.min(4, (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes | 1)) / 10);
    if (power == 0) {
      return bytes + " B";
    }
    long unit = 1L << (10 * power);
    String form = bytes % unit == 0 ? "%.0f %ciB" : "%.1f %ciB";
    return String.format(Locale.ROOT, form, (double) bytes / unit, "KMGT".charAt(power - 1));
  }

  /** In powers of 1000, as networks are rated. */
  public static String speed(double bytesPerSecond) {
    return bytesPerSecond >= 1e9
        ? String.format(Locale.ROOT, "%.2f GB/s", bytesPerSecond / 1e9)
        : String.format(Locale.ROOT, "%.1f MB/s", bytesPerSecond / 1e6);
  }

  /** In the largest unit of which there are a few. */
  public static String time(long nanos) {
    long seconds = nanos / 1_000_000_000;
    if (seconds >= 2 * 86_400) {
      return seconds / 86_400 + " d";
    }
    if (seconds >= 120) {
      return seconds >= 2 * 3600 ? seconds / 3600 + " h" : seconds / 60 + " min";
    }
    if (nanos < 1_000_000) {
      return nanos / 1000 + " us";
    }
    return seconds == 0
        ? String.format(Locale.ROOT, "%.1f ms", nanos / 1e6)
        : String.format(Locale.ROOT, "%.1f s", nanos / 1e9);
  }

  public static double perSecond(double amount, long nanos) {
    return amount * 1e9 / Math.max(1, nanos);
  }
}
