package io.mpxyd.daemon.config;

import io.mpxyd.protocol.Limits;
import java.math.BigInteger;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.agrona.BitUtil;

/**
 * How one kind of value is read and written. What the printer writes, the parser reads.
 *
 * @param allowed the values in words, for errors and the manual
 * @param parser takes the text and the folder that relative paths start from; throws BadValue
 * @param freeText whether the value may hold any character, so that a space or # needs quotes
 */
record ValueType<T>(
    String allowed,
    BiFunction<String, Path, T> parser,
    Function<T, String> printer,
    boolean freeText) {
  private static final int MAX_COUNT = 1 << 24;
  private static final Pattern SIZE = Pattern.compile("(?i)\\+?(\\d+) *(?:([kmgt])(?:i?b)?|b)?");

  static final ValueType<Boolean> SWITCH = of("0 or 1", ValueType::onOrOff, on -> on ? "1" : "0");

  static final ValueType<Boolean> ON_OR_OFF =
      of("on or off", ValueType::onOrOff, on -> on ? "on" : "off");

  static final ValueType<Integer> DEPTH = integer(1, Limits.MAX_DEPTH).roundedUp();

  static final ValueType<Integer> MASK =
      of("a bit mask from 0 to 0xffff", ValueType::mask, bits -> "0x" + Integer.toHexString(bits));

  static final ValueType<Integer> PKEY =
      of("a P_Key from 0x1 to 0xffff", ValueType::pkey, key -> "0x" + Integer.toHexString(key));
  static final ValueType<Integer> MODE =
      of(
          "octal permissions from 0600 to 0777",
          text -> inRange(digits(text.replaceFirst("^0o", ""), 8), 0600, 0777),
          mode -> "0" + Integer.toOctalString(mode));

  static final ValueType<String> GROUP =
      new ValueType<>("a group's name or number", (text, folder) -> text, name -> name, true);

  static final ValueType<Path> PATH =
      new ValueType<>("a path", ValueType::path, Path::toString, true);

  static final ValueType<AdminPlace> ADMIN_PLACE =
      new ValueType<>("a path, auto or none", ValueType::adminPlace, AdminPlace::toString, true);
  static final ValueType<LogTarget> LOG =
      new ValueType<>("a path, stdout or stderr", ValueType::log, LogTarget::toString, true);

  static final ValueType<Allowance> ONE_COUNT =
      of(
          "a whole number from 1 to " + MAX_COUNT,
          text -> new Allowance(count(text), count(text)),
          allowed -> String.valueOf(allowed.perUser()));
  static final ValueType<Allowance> COUNTS =
      allowance("CLIENT[/USER], each from 1 to " + MAX_COUNT, ValueType::count, String::valueOf);
  static final ValueType<Allowance> COUNTS_FROM_ZERO =
      allowance(
          "CLIENT[/USER], each from 0 to " + MAX_COUNT,
          text -> (long) inRange(digits(text, 10), 0, MAX_COUNT),
          String::valueOf);
  static final ValueType<Allowance> SIZES =
      allowance(
          "CLIENT[/USER], each a size from 1 byte to 16TiB",
          text -> inLongRange(size(text), 1, 16L << 40),
          ValueType::withUnit);

  static final ValueType<Allowance> RATES =
      allowance(
          "CLIENT[/USER], each none or a size from 1KiB to 16TiB",
          text ->
              text.equalsIgnoreCase("none")
                  ? Allowance.NONE
                  : inLongRange(size(text), 1 << 10, 16L << 40),
          rate -> rate == Allowance.NONE ? "none" : withUnit(rate));

  static <T> ValueType<T> of(
      String allowed, Function<String, T> parser, Function<T, String> printer) {
    return new ValueType<>(allowed, (text, folder) -> parser.apply(text), printer, false);
  }

  static ValueType<Integer> integer(int min, int max) {
    return of(
        "a whole number from " + min + " to " + max,
        text -> inRange(digits(text, 10), min, max),
        String::valueOf);
  }

  static ValueType<OptionalInt> autoOr(ValueType<Integer> number) {
    return new ValueType<>(
        "auto or " + number.allowed,
        (text, folder) ->
            text.equalsIgnoreCase("auto")
                ? OptionalInt.empty()
                : OptionalInt.of(number.parser.apply(text, folder)),
        value -> value.isEmpty() ? "auto" : number.printer.apply(value.getAsInt()),
        false);
  }

  static ValueType<Integer> bytes(int min, int maxMib) {
    return of(
        "a size from " + min + " bytes to " + maxMib + "MiB",
        text -> inRange(size(text), min, maxMib << 20),
        String::valueOf);
  }

  static <T> ValueType<List<T>> listOf(String allowed, Function<String, T> item) {
    return of(
        "a list of " + allowed,
        text -> Arrays.stream(text.split(" *, *| +", -1)).map(item).toList(),
        items -> items.stream().map(String::valueOf).collect(Collectors.joining(",")));
  }

  /** For a type of integers: the same, but rounded up to a power of two, at least 2. */
  ValueType<Integer> roundedUp() {
    return new ValueType<>(
        allowed,
        (text, folder) ->
            BitUtil.findNextPositivePowerOfTwo(Math.max(2, (Integer) parser.apply(text, folder))),
        String::valueOf,
        false);
  }

  /** The value as it stands in a file. */
  String print(T value) {
    String text = printer.apply(value);
    if (!text.contains(" ") && !text.contains("#")) {
      return text;
    }
    char quote = text.contains("\"") ? '\'' : '"';
    return quote + text + quote;
  }

  /** One value alone is both the client's and the user's. */
  private static ValueType<Allowance> allowance(
      String allowed, Function<String, Long> parser, Function<Long, String> printer) {
    return of(
        allowed,
        text -> {
          String[] parts = text.split(" */ *", 2);
          Allowance both =
              new Allowance(parser.apply(parts[0]), parser.apply(parts[parts.length - 1]));
          if (both.perClient() > both.perUser() && both.perClient() != Allowance.NONE) {
            throw new BadValue("allows one client more than its user");
          }
          return both;
        },
        both -> printer.apply(both.perClient()) + "/" + printer.apply(both.perUser()));
  }

  private static long count(String text) {
    return inRange(digits(text, 10), 1, MAX_COUNT);
  }

  private static String withUnit(long bytes) {
    int power = Math.min(Long.numberOfTrailingZeros(bytes) / 10, 4);
    return (bytes >> (10 * power)) + List.of("", "KiB", "MiB", "GiB", "TiB").get(power);
  }

  private static boolean onOrOff(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "1", "on", "yes", "true" -> true;
      case "0", "off", "no", "false" -> false;
      default -> throw new BadValue("is neither on nor off");
    };
  }

  private static int mask(String text) {
    boolean hex = text.regionMatches(true, 0, "0x", 0, 2);
    int radix = text.startsWith("0") ? 8 : 10;
    return inRange(hex ? digits(text.substring(2), 16) : digits(text, radix), 0, 0xffff);
  }

  /** Only with 0x, as 8001 could be meant either way. */
  private static int pkey(String text) {
    if (!text.regionMatches(true, 0, "0x", 0, 2)) {
      throw new BadValue("does not start with 0x");
    }
    int key = mask(text);
    if ((key & 0x7fff) == 0) {
      throw new BadValue("names no partition");
    }
    return key;
  }

  private static BigInteger digits(String text, int radix) {
    try {
      return new BigInteger(text, radix);
    } catch (NumberFormatException notDigits) {
      throw new BadValue(radix == 8 ? "is not an octal number" : "is not a plain whole number");
    }
  }

  private static BigInteger size(String text) {
    Matcher parts = SIZE.matcher(text);
    if (!parts.matches()) {
      throw new BadValue("is not a size such as 4096, 64k or 2MiB");
    }
    String unit = parts.group(2);
    int power = unit == null ? 0 : "kmgt".indexOf(unit.toLowerCase(Locale.ROOT)) + 1;
    return new BigInteger(parts.group(1)).shiftLeft(10 * power);
  }

  private static int inRange(BigInteger value, int min, int max) {
    return (int) inLongRange(value, min, max);
  }

  private static long inLongRange(BigInteger value, long min, long max) {
    if (value.compareTo(BigInteger.valueOf(min)) < 0) {
      throw new BadValue("is too small");
    }
    if (value.compareTo(BigInteger.valueOf(max)) > 0) {
      throw new BadValue("is too large");
    }
    return value.longValue();
  }

  private static LogTarget log(String text, Path folder) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "stdout", "/dev/stdout" -> LogTarget.Standard.STDOUT;
      case "stderr", "/dev/stderr" -> LogTarget.Standard.STDERR;
      default -> new LogTarget.File(path(text, folder));
    };
  }

  private static AdminPlace adminPlace(String text, Path folder) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "auto" -> AdminPlace.AUTO;
      case "none" -> AdminPlace.NONE;
      default -> new AdminPlace(true, Optional.of(path(text, folder)));
    };
  }

  private static Path path(String text, Path folder) {
    if (text.startsWith("~") || text.startsWith("$")) {
      throw new BadValue("is not expanded as a shell would: write the path in full");
    }
    if (text.endsWith("/")) {
      throw new BadValue("names a folder: add the file's name");
    }
    try {
      return folder.resolve(text);
    } catch (InvalidPathException unmappable) {
      throw new BadValue("has letters that this locale lacks: start mpxyd with LC_ALL=C.UTF-8");
    }
  }
}
