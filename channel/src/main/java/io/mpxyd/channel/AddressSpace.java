package io.mpxyd.channel;

import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** How much more this process may map. Where /proc does not say, nothing is assumed. */
final class AddressSpace {
  /** Shared mappings count only against the first. */
  static final List<ResourceLimit> LIMITS =
      List.of(ResourceLimit.ADDRESS_SPACE, ResourceLimit.DATA);

  private AddressSpace() {}

  /** The bytes that are left under one of those limits, or {@link ResourceLimit#NONE}. */
  static long left(ResourceLimit limit) {
    long bytes = limit.value();
    String field = limit == ResourceLimit.DATA ? "VmData:" : "VmSize:";
    return bytes == ResourceLimit.NONE
        ? bytes
        : bytes - (read("/proc/self/status", lines -> number(lines, field)) << 10);
  }

  static boolean isOutOfMappings() {
    long most = read("/proc/sys/vm/max_map_count", lines -> number(lines, ""));
    return most > 0 && read("/proc/self/maps", Stream::count) >= most;
  }

  private static long number(Stream<String> lines, String field) {
    return lines
        .filter(line -> line.startsWith(field))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }

  private static long read(String file, ToLongFunction<Stream<String>> figure) {
    try (BufferedReader reader =
        new BufferedReader(
            new InputStreamReader(new FileInputStream(file), StandardCharsets.ISO_8859_1))) {
      return figure.applyAsLong(reader.lines());
    } catch (IOException hidden) {
      return 0;
    }
  }
}
