package io.mpxyd.provider;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixMr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.protocol.mix.MixStatus;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** Makes shared memory and has the daemon map it. */
final class Mappings {
  private static final int MAX_IN_PROGRESS = 8;
  private static final long SLOWEST_BYTES_PER_MS = 100 << 10;
  private static final long CHECKED_FROM_BYTES = 64 << 20;

  /** Memory that both sides have, and the daemon's id for it. */
  record Mapped(int id, Memory memory, Hazard hazard) {}

  private final Session session;
  private final Semaphore permits = new Semaphore(MAX_IN_PROGRESS);
  private final Map<Integer, CompletableFuture<Integer>> pending = new ConcurrentHashMap<>();
  private final Set<Memory> live = ConcurrentHashMap.newKeySet();

  Mappings(Session session) {
    this.session = session;
  }

  Mapped create(long bytes) {
    session.requireAlive();
    SealedMemory.Created created = back(bytes);
    Memory memory = created.memory();
    live.add(memory);
    try {
      return new Mapped(share(created), memory, Hazard.NONE);
    } catch (ProxyException failure) {
      retire(memory);
      throw failure;
    } finally {
      C.close(created.descriptor());
    }
  }

  void free(Mapped mapped) {
    free(mapped, () -> {});
  }

  /** The last use runs once the daemon has let go of it, while the memory is still there. */
  void free(Mapped mapped, Runnable lastUse) {
    session.freeAndWait(freeRequest(mapped.id()));
    lastUse.run();
    retire(mapped.memory());
  }

  void retireAll() {
    live.forEach(this::retire);
  }

  void onReady(ByteBuffer event) {
    int id = MixRegion.REGION_ID.get(event);
    CompletableFuture<Integer> ready = Objects.requireNonNull(pending.remove(id));
    permits.release();
    if (MixHdr.STATUS.get(event) == MixStatus.SUCCESS) {
      ready.complete(id);
    } else {
      ready.completeExceptionally(session.takeExplanation().exception());
    }
  }

  void onLost(Failure why) {
    pending.values().forEach(ready -> ready.completeExceptionally(why.exception()));
    permits.release(Integer.MAX_VALUE / 2);
  }

  private int share(SealedMemory.Created created) {
    long bytes = created.memory().size();
    ByteBuffer request = Mix.message(MixOp.REGION_MAP);
    MixRegion.SIZE.put(request, bytes);
    try {
      permits.acquire();
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      throw Checks.interrupted();
    }
    CompletableFuture<Integer> ready = new CompletableFuture<>();
    CompletableFuture<Integer> outcome =
        session
            .submit(
                request,
                created.descriptor(),
                response -> pending.put(MixRegion.REGION_ID.get(response), ready))
            .thenCompose(response -> ready);
    return session.await(
        outcome,
        bytes / SLOWEST_BYTES_PER_MS,
        Deadlines.never(),
        () -> {
          var unused = outcome.thenAcceptAsync(id -> session.free(freeRequest(id), () -> {}));
        });
  }

  private void retire(Memory memory) {
    if (live.remove(memory)) {
      SealedMemory.retire(memory);
    }
  }

  static ByteBuffer freeRequest(int id) {
    ByteBuffer request = Mix.message(MixOp.MR_FREE);
    MixMr.MR_ID.put(request, id);
    return request;
  }

  private static SealedMemory.Created back(long bytes) {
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
