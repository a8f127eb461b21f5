package io.mpxyd.daemon.engine.linux;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.daemon.config.Capacity;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Finds out what this process may still use. */
public final class ProcessLimits {
  private static final int KERNELS_DEFAULT_MAPPINGS = 65_530;
  private static final int MAPPINGS_FOR_THE_JVM = 15_530;
  private static final long MOST_ADDRESS_BYTES_FOR_THE_JVM = 512L << 20;
  private static final int RLIMIT_AS = 9;
  private static final int PAGE_BYTES = 4096;

  private ProcessLimits() {}

  public static Capacity capacity() throws IOException {
    long heapBytes = Runtime.getRuntime().maxMemory();
    return new Capacity(heapBytes, heapBytes, Descriptors.forClients(), mappings(), addressBytes());
  }

  static int mappings() {
    int limit = (int) number("/proc/sys/vm/max_map_count", "", KERNELS_DEFAULT_MAPPINGS);
    return Math.max(limit - MAPPINGS_FOR_THE_JVM, limit / 2);
  }

  static long softLimit(int resource) {
    long[] softAndHard = new long[2];
    boolean isSet = C.getrlimit(resource, softAndHard) == 0 && softAndHard[0] >= 0;
    return isSet ? softAndHard[0] : Long.MAX_VALUE;
  }

  private static long addressBytes() throws IOException {
    // The kernel maps from the top down, so this shows how large the address space is.
    Memory probe = SealedMemory.mapPrivate(PAGE_BYTES);
    SealedMemory.unmap(probe);
    long left = softLimit(RLIMIT_AS) - (number("/proc/self/status", "VmSize:", 0) << 10);
    return Math.min(
        Long.highestOneBit(probe.address()),
        left - Math.min(left / 4, MOST_ADDRESS_BYTES_FOR_THE_JVM));
  }

  private static long number(String file, String label, long ifHidden) {
    try {
      return Files.readAllLines(Path.of(file), StandardCharsets.ISO_8859_1).stream()
          .filter(line -> line.startsWith(label))
          .map(line -> Long.valueOf(line.replaceAll("\\D", "")))
          .findFirst()
          .orElse(ifHidden);
    } catch (IOException hidden) {
      return ifHidden;
    }
  }
}
