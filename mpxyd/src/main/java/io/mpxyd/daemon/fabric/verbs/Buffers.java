package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.device.Registration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;

/**
 * The fabric's own memory. Only the collector frees it, so some is kept for the next connection.
 */
final class Buffers {
  private static final int MAX_KEPT_BYTES = 32 << 20;
  private static final byte[] ZEROS = new byte[4096];

  private final Map<Integer, ArrayDeque<Memory>> kept = new HashMap<>();
  private long keptBytes;

  static void zero(Memory memory, int at, int length) {
    for (int done = 0; done < length; done += ZEROS.length) {
      memory.window(0).put(at + done, ZEROS, 0, Math.min(ZEROS.length, length - done));
    }
  }

  /** It is zeroed, so that no peer finds another's bytes. */
  Memory take(int bytes) throws DeviceException {
    ArrayDeque<Memory> ofSize = kept.get(bytes);
    Memory memory = ofSize == null ? null : ofSize.poll();
    if (memory != null) {
      keptBytes -= bytes;
      zero(memory, 0, bytes);
      return memory;
    }
    try {
      return Memory.allocate(bytes);
    } catch (OutOfMemoryError exhausted) {
      throw new DeviceException(
          "cannot allocate %d bytes: raise the daemon's -XX:MaxDirectMemorySize".formatted(bytes),
          true);
    }
  }

  void give(Memory memory) {
    if (keptBytes + memory.size() <= MAX_KEPT_BYTES) {
      keptBytes += memory.size();
      kept.computeIfAbsent((int) memory.size(), unused -> new ArrayDeque<>()).push(memory);
    }
  }

  Registration register(Holdings held, Domain domain, int bytes, int rights)
      throws DeviceException {
    Memory memory = held.add(take(bytes), this::give);
    return held.add(domain.register(memory, rights), Registration::close);
  }
}
