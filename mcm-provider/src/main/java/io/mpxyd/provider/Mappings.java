package io.mpxyd.provider;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixMr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes shared memory and has the daemon map it. */
final class Mappings {
  private static final int MAX_IN_PROGRESS = 8;
  private static final long SLOWEST_NANOS_PER_BYTE = 10;
  private static final long CHECKED_FROM_BYTES = 64 << 20;

  /** Memory that both sides know, and the daemon's id for it. */
  record Mapped(int id, Memory memory, Hazard hazard) {}

  /** Memory that we can use at once, and the daemon once the handle is made. */
  record Shared(Memory memory, Handle handle) {
    int id() {
      return MixRegion.REGION_ID.get(handle.made.get());
    }

    Mapped mapped() {
      return new Mapped(id(), memory, Hazard.NONE);
    }
  }

  private final Session session;
  private final Map<Integer, Handle> beingMapped = new HashMap<>();
  private final Set<Memory> live = ConcurrentHashMap.newKeySet();
  private int inProgress;

  Mappings(Session session) {
    this.session = session;
  }

  static Handle regionHandle(Session session) {
    return new Handle(
        session,
        "region",
        made -> {
          ByteBuffer request = Mix.message(MixOp.MR_FREE);
          MixMr.MR_ID.put(request, MixRegion.REGION_ID.get(made));
          return request;
        });
  }

  /** Backing takes time, so this is better called without the lock. It does not wait. */
  Shared create(long bytes) {
    session.requireAlive();
    SealedMemory.Created created = back(bytes);
    live.add(created.memory());
    return new Shared(created.memory(), session.monitor.get(() -> share(created)));
  }

  /** Frees, without waiting, memory that nobody will touch again. */
  void discard(Shared shared) {
    session.monitor.run(shared.handle()::free);
    retire(shared.memory());
  }

  /** Whoever comes second waits too, as until then the pages are still shared. */
  void retire(Memory memory) {
    synchronized (memory) {
      if (live.contains(memory)) {
        SealedMemory.retire(memory);
        live.remove(memory);
      }
    }
  }

  void retireAll() {
    live.forEach(this::retire);
  }

  void onReady(ByteBuffer event) {
    Handle handle = beingMapped.remove(MixRegion.REGION_ID.get(event));
    session.settle(Objects.requireNonNull(handle).made, event);
  }

  void onLost(Failure why) {
    beingMapped.values().forEach(handle -> handle.made.fail(why));
  }

  /** Under the lock: sends a request with the memory, and closes its descriptor. */
  Outcome<ByteBuffer> pass(SealedMemory.Created created, Supplier<@Nullable ByteBuffer> request) {
    Outcome<ByteBuffer> answered = session.monitor.outcome();
    Supplier<@Nullable ByteBuffer> counted =
        () -> {
          count(1, 0);
          answered.then(() -> count(-1, 0));
          return request.get();
        };
    answered.follow(
        session.sendWhen(() -> inProgress < MAX_IN_PROGRESS, counted, created.descriptor()));
    answered.then(() -> C.close(created.descriptor()));
    return answered;
  }

  private Handle share(SealedMemory.Created created) {
    long bytes = created.memory().size();
    Handle handle = regionHandle(session);
    Supplier<ByteBuffer> request =
        () -> {
          count(1, bytes);
          handle.made.then(() -> count(-1, bytes));
          ByteBuffer map = Mix.message(MixOp.REGION_MAP);
          MixRegion.SIZE.put(map, bytes);
          return map;
        };
    Outcome<ByteBuffer> response =
        session.sendWhen(
            () -> inProgress < MAX_IN_PROGRESS,
            handle.unlessWithdrawn(request),
            created.descriptor());
    response.then(() -> C.close(created.descriptor()));
    response.onSuccess(named -> beingMapped.put(MixRegion.REGION_ID.get(named), handle));
    response.onFailure(handle.made::fail);
    return handle;
  }

  private void count(int regions, long bytes) {
    inProgress += regions;
    session.monitor.extendPatience(regions * bytes * SLOWEST_NANOS_PER_BYTE);
  }

  static SealedMemory.Created back(long bytes) {
    try {
      // Backing more pages than there are would not fail, but get some process killed.
      long available = bytes < CHECKED_FROM_BYTES ? bytes : availableBytes();
      if (bytes > available) {
        throw new IOException(
            "the host has only %d MiB available. Ask for less, or close other regions"
                .formatted(available >> 20));
      }
      return SealedMemory.create(bytes);
    } catch (IOException failure) {
      throw new ProxyException(
          ErrorCode.NO_RESOURCES,
          "cannot allocate %d bytes of shared memory: %s".formatted(bytes, failure.getMessage()));
    }
  }

  private static long availableBytes() {
    List<String> lines;
    try {
      lines = Files.readAllLines(Path.of("/proc/meminfo"));
    } catch (IOException hidden) {
      return Long.MAX_VALUE;
    }
    return lines.stream()
        .filter(line -> line.startsWith("MemAvailable:") || line.startsWith("SwapFree:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
        .sum();
  }
}
