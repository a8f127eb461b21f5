package io.mpxyd.tools.console;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes, speeds and times as people write them. */
public final class Units {
  private static final Pattern SIZE = Pattern.compile("(\\d+) ?(?:([kmg])(?:ib|b)?|b)?");
  private static final Pattern SECONDS = Pattern.compile("\\d{1,6}(?:\\.\\d{1,9})?|\\.\\d{1,9}");

  private static final Pattern DURATION = Pattern.compile("(\\d{1,12}(?:\\.\\d{1,9})?) ?([a-z]*)");
  private static final Map<String, Integer> UNIT_MS =
      Map.of(
          "ms",
          1,
          "",
          1000,
          "s",
          1000,
          "m",
          60_000,
          "min",
          60_000,
          "h",
          3_600_000,
          "d",
          86_400_000);

  private Units() {}

  /** Reads a time of up to 365 days, such as 90, 30s, 10m or 1.5h, and rounds it up to whole ms. */
  public static Duration parseDuration(String text) {
    Matcher parts = DURATION.matcher(text);
    Integer unit = parts.matches() ? UNIT_MS.get(parts.group(2)) : null;
    if (unit == null) {
      throw new IllegalArgumentException(
          "'" + text + "' is not a duration: write one such as 500ms, 30s, 10m, 1.5h or 7d");
    }
    BigDecimal millis = new BigDecimal(parts.group(1)).multiply(BigDecimal.valueOf(unit));
    if (millis.compareTo(BigDecimal.valueOf(Duration.ofDays(365).toMillis())) > 0) {
      throw new IllegalArgumentException("'" + text + "' is over the limit of 365d");
    }
    return Duration.ofMillis(millis.setScale(0, RoundingMode.UP).longValueExact());
  }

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
