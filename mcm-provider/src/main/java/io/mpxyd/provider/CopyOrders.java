package io.mpxyd.provider;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.channel.FragileMemory;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.Ring;
import io.mpxyd.protocol.ProtocolViolation;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Carries out the orders of the copy ring, one thread at a time. Any may add a region. */
final class CopyOrders {
  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private final Map<Id, Mappings.Mapped> regions = new ConcurrentHashMap<>();
  private final Id region = new Id(0);
  private final Id staging = new Id(0);

  /** The positions of the latest orders that failed, each at its place in the ring. */
  private long @Nullable [] failed;

  void add(Mappings.Mapped mapped) {
    regions.put(new Id(mapped.id()), mapped);
  }

  void remove(Mappings.Mapped mapped) {
    regions.remove(new Id(mapped.id()));
  }

  void clear() {
    regions.clear();
    region.found = null;
    staging.found = null;
  }

  /** A region may be removed before the next. */
  void endBatch() {
    region.found = null;
  }

  /** Returns the outcome. */
  int carryOut(Ring ring, long position) {
    ByteBuffer slots = ring.bytes();
    int at = ring.slotAt(position);
    int follows = slots.getChar(at + CopySlot.FOLLOWS);
    int outcome =
        follows != 0 && hasFailed(position - follows) ? CopySlot.FAULTED : attempt(slots, at);
    if (outcome != CopySlot.DONE) {
      slots.put(at + CopySlot.OUTCOME, (byte) outcome);
      if (failed == null) {
        failed = new long[ring.slots()];
        Arrays.fill(failed, -1);
      }
      failed[(int) (position % failed.length)] = position;
    }
    return outcome;
  }

  private boolean hasFailed(long position) {
    return failed != null && failed[(int) (position % failed.length)] == position;
  }

  private int attempt(ByteBuffer slots, int at) {
    Mappings.Mapped mapped = find(region, slots.getInt(at + CopySlot.REGION));
    Memory own = mapped.memory();
    Memory shared = find(staging, slots.getInt(at + CopySlot.STAGING)).memory();
    long ownAt = slots.getLong(at + CopySlot.REGION_OFFSET);
    long sharedAt = slots.getLong(at + CopySlot.STAGING_OFFSET);
    int length = slots.getInt(at + CopySlot.LENGTH);
    int kind = slots.get(at + CopySlot.KIND);
    try {
      if (mapped.hazard() == Hazard.FAULTING) {
        return copyFragile(kind, own, ownAt, shared, sharedAt, length);
      }
      copy(kind, own, ownAt, shared, sharedAt, length);
      return CopySlot.DONE;
    } catch (IllegalStateException failure) {
      if (mapped.hazard() == Hazard.NONE) {
        throw failure;
      }
      return CopySlot.FREED;
    }
  }

  private static void copy(
      int kind, Memory own, long ownAt, Memory shared, long sharedAt, int length) {
    switch (kind) {
      case CopySlot.FETCH -> shared.copyFrom(sharedAt, own, ownAt, length);
      case CopySlot.STORE -> own.copyLastByteLast(ownAt, shared, sharedAt, length);
      case CopySlot.FETCH_AND_ADD, CopySlot.COMPARE_AND_SWAP ->
          applyAtomic(kind, own, ownAt, shared.window(0), (int) sharedAt);
      default -> throw new ProtocolViolation("the daemon ordered a copy of an unknown kind");
    }
  }

  private static int copyFragile(
      int kind, Memory own, long ownAt, Memory shared, long sharedAt, int length) {
    boolean isCopy = kind == CopySlot.FETCH || kind == CopySlot.STORE;
    if (!own.holds(ownAt, isCopy ? length : Long.BYTES) || !shared.holds(sharedAt, length)) {
      throw new ProtocolViolation("the daemon ordered a copy outside a region");
    }
    // The kernel knows nothing of arenas, and other memory can take a closed one's address.
    if (Hazard.isFreed(own)) {
      return CopySlot.FREED;
    }
    boolean done;
    if (kind == CopySlot.FETCH) {
      done = FragileMemory.fetch(own, ownAt, shared, sharedAt, length);
    } else if (kind == CopySlot.STORE) {
      done = FragileMemory.store(own, ownAt, shared, sharedAt, length);
    } else {
      // The kernel has no such operation, so the page is tried before and after.
      done = FragileMemory.isWritable(own, ownAt, Long.BYTES);
      if (done) {
        copy(kind, own, ownAt, shared, sharedAt, length);
        done = FragileMemory.isWritable(own, ownAt, Long.BYTES);
      }
    }
    if (Hazard.isFreed(own)) {
      return CopySlot.FREED;
    }
    return done ? CopySlot.DONE : CopySlot.FAULTED;
  }

  private static void applyAtomic(int kind, Memory own, long offset, ByteBuffer shared, int at) {
    // A memory's own window is big-endian, and operands are not.
    long operand = Long.reverseBytes(shared.getLong(at));
    long swap = Long.reverseBytes(shared.getLong(at + Long.BYTES));
    ByteBuffer window = own.window(offset);
    long old =
        kind == CopySlot.FETCH_AND_ADD
            ? (long) WORD.getAndAdd(window, Memory.index(offset), operand)
            : (long) WORD.compareAndExchange(window, Memory.index(offset), operand, swap);
    shared.putLong(at, Long.reverseBytes(old));
  }

  private Mappings.Mapped find(Id probe, int id) {
    Mappings.Mapped mapped = probe.found;
    if (mapped == null || probe.value != id) {
      probe.value = id;
      mapped = regions.get(probe);
      probe.found = mapped;
      if (mapped == null) {
        throw new ProtocolViolation("the daemon ordered a copy with an unknown region");
      }
    }
    return mapped;
  }

  /** A key that can be used again for each look-up, where an Integer would be garbage. */
  private static final class Id {
    int value;
    Mappings.@Nullable Mapped found;

    Id(int value) {
      this.value = value;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Id id && id.value == value;
    }

    @Override
    public int hashCode() {
      return value;
    }
  }
}
