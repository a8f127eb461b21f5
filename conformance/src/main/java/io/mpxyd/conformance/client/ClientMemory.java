package io.mpxyd.conformance.client;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.EventFd;
import io.mpxyd.channel.Futex;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Mismatch;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mix.MixDoorbell;
import io.mpxyd.protocol.mix.MixRing;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What the client under test has shared: its regions, its ready map, and its doorbell. */
final class ClientMemory {
  private static final int MOST_SLOTS = 64;
  private static final Pattern RINGS_SO_FAR = Pattern.compile("eventfd-count: *(\\p{XDigit}+)");

  private final Trial trial;
  private final Map<Integer, Memory> regions = new HashMap<>();
  private final BitSet ready = new BitSet();
  private @Nullable ReadyMap readyMap;
  private int doorbell;
  private String lastCount = "0";

  /** One of the client's rings, at which the daemon looks only when the rules make it. */
  final class Watched {
    final Ring ring;

    private final int bit;
    private boolean asked;

    private Watched(Ring ring, int bit) {
      this.ring = ring;
      this.bit = bit;
    }

    /** Whether to load the client's position: just after asking for the doorbell, or at it. */
    boolean isWorthALook() {
      hearDoorbell();
      if (asked && !ready.get(bit)) {
        return false;
      }
      ready.clear(bit);
      ring.askForDoorbell(true);
      asked = true;
      return true;
    }

    void wake() {
      if (ring.claimSleepers()) {
        Futex.wakeAll(ring.wakeAddress());
      }
    }
  }

  ClientMemory(Trial trial) {
    this.trial = trial;
  }

  void map(int id, int descriptor, long size) {
    Expect.that("REGION_MAP", descriptor >= 0, "a descriptor", "none");
    try {
      Memory memory = SealedMemory.adopt(descriptor, size);
      trial.own(() -> SealedMemory.unmap(memory));
      regions.put(id, memory);
    } catch (IOException refusal) {
      throw new Mismatch(
          "the descriptor of REGION_MAP",
          "a sealed, written memfd",
          String.valueOf(refusal.getMessage()));
    } finally {
      C.close(descriptor);
    }
  }

  void free(int id) {
    Expect.that("MR_FREE", regions.remove(id) != null, "the id of a region", id);
  }

  Span span(int region, long offset, int length) {
    Memory memory = regions.get(region);
    if (memory == null || !memory.holds(offset, length)) {
      throw new Mismatch(
          "a span",
          "bytes of a region that is ready",
          "%d at %d of region %d".formatted(length, offset, region));
    }
    return new Span(region, memory, offset, length);
  }

  /** Returns the eventfd. */
  int openDoorbell(Message request) throws IOException {
    Span map =
        aligned(
            span(
                (int) request.get(MixDoorbell.REGION_ID),
                request.get(MixDoorbell.OFFSET),
                ReadyMap.BYTES));
    map.expectUntouched("the ready map");
    readyMap = new ReadyMap(map.memory(), map.offset());
    int descriptor = EventFd.create();
    trial.own(() -> C.close(descriptor));
    doorbell = descriptor;
    return descriptor;
  }

  Watched ring(Message request, int at, int slotBytes) {
    Expect.that(request.name(), readyMap != null, "DOORBELL_OPEN first", "none");
    int slots = (int) request.get(MixRing.SLOTS, at);
    Expect.that(
        "a ring's slots",
        Integer.bitCount(slots) == 1 && slots > 0 && slots <= MOST_SLOTS,
        "a power of two, up to 64",
        slots);
    Span place =
        aligned(
            span(
                (int) request.get(MixRing.REGION_ID, at),
                request.get(MixRing.OFFSET, at),
                Ring.sizeOf(slots, slotBytes)));
    place
        .part(Integer.BYTES, Ring.HEADER_BYTES - Integer.BYTES)
        .expectUntouched("a new ring's header, after its wake word");
    return new Watched(
        new Ring(place.memory(), place.offset(), slots, slotBytes),
        (int) request.get(MixRing.READY_BIT, at));
  }

  /** A bit counts only once the doorbell has rung after it. */
  private void hearDoorbell() {
    try {
      Matcher count =
          RINGS_SO_FAR.matcher(Files.readString(Path.of("/proc/self/fdinfo/" + doorbell)));
      if (count.find() && !count.group(1).equals(lastCount)) {
        lastCount = count.group(1);
        Objects.requireNonNull(readyMap).drain(ReadyMap.BYTES * Byte.SIZE, ready::set);
      }
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static Span aligned(Span span) {
    Expect.equal("an offset, modulo 64", 0, span.offset() % Ring.ALIGNMENT);
    return span;
  }
}
