package io.mpxyd.provider;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.channel.Memory;
import io.mpxyd.protocol.ProtocolViolation;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Carries out the orders of the copy ring, one thread at a time. Any may add a region. */
final class CopyOrders {
  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private final Map<Id, Memory> regions = new ConcurrentHashMap<>();
  private final Id region = new Id(0);
  private final Id staging = new Id(0);

  void add(Mappings.Mapped mapped) {
    regions.put(new Id(mapped.id()), mapped.memory());
  }

  void remove(Mappings.Mapped mapped) {
    regions.remove(new Id(mapped.id()));
  }

  void clear() {
    regions.clear();
  }

  /** A region may be removed before the next. */
  void endBatch() {
    region.found = null;
  }

  /** Returns the order's length. */
  int carryOut(ByteBuffer slots, int at) {
    Memory own = find(region, slots.getInt(at + CopySlot.REGION));
    Memory shared = find(staging, slots.getInt(at + CopySlot.STAGING));
    long ownAt = slots.getLong(at + CopySlot.REGION_OFFSET);
    long sharedAt = slots.getLong(at + CopySlot.STAGING_OFFSET);
    int length = slots.getInt(at + CopySlot.LENGTH);
    int kind = slots.getInt(at + CopySlot.KIND);
    switch (kind) {
      case CopySlot.FETCH -> shared.copyFrom(sharedAt, own, ownAt, length);
      case CopySlot.STORE -> own.copyLastByteLast(ownAt, shared, sharedAt, length);
      case CopySlot.FETCH_AND_ADD, CopySlot.COMPARE_AND_SWAP ->
          applyAtomic(kind, own, ownAt, shared.window(0), (int) sharedAt);
      default -> throw new ProtocolViolation("the daemon ordered a copy of an unknown kind");
    }
    return length;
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

  private Memory find(Id probe, int id) {
    Memory memory = probe.found;
    if (memory == null || probe.value != id) {
      probe.value = id;
      memory = regions.get(probe);
      probe.found = memory;
      if (memory == null) {
        throw new ProtocolViolation("the daemon ordered a copy with an unknown region");
      }
    }
    return memory;
  }

  /** A key that can be used again for each look-up, where an Integer would be garbage. */
  private static final class Id {
    int value;
    @Nullable Memory found;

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
