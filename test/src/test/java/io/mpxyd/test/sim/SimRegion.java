package io.mpxyd.test.sim;

import io.mpxyd.channel.Memory;
import io.mpxyd.test.sim.core.Dice;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A client's region. Every byte that the daemon has no business with holds poison: the gaps between
 * blocks, a block that has been given back, and all of it once it is unmapped. No block is used
 * twice, so a stray or late store is still there at the end of the run.
 */
class SimRegion {
  static final byte POISON = Dice.POISON;

  private static final int GAP_BYTES = 8;
  private static final ByteBuffer POISONED = poisoned(2 << 20);

  /** By size. Direct memory is too slow to allocate for each run. */
  private static final Map<Long, ArrayDeque<Memory>> SPARE = new HashMap<>();

  /** The daemon maps only the first two. */
  enum Kind {
    SHARED,
    STAGING,
    REGISTERED,
    FALLIBLE
  }

  /** A range of the region. */
  record Block(SimRegion region, int offset, int length) {
    ByteBuffer bytes() {
      return region.view.slice(offset, length);
    }

    void poison() {
      region.view.put(offset, POISONED, 0, length);
    }

    boolean hasPoison() {
      for (int at = offset; at < offset + length; at++) {
        if (region.view.get(at) == POISON) {
          return true;
        }
      }
      return false;
    }

    boolean contains(Block other) {
      return region == other.region
          && other.offset >= offset
          && other.offset + other.length <= offset + length;
    }

    boolean hasFailedCopy() {
      return region.failedCopies.stream().anyMatch(this::contains);
    }

    boolean isPoisonFrom(int index) {
      return isPoison(region.view, offset + index, length - index);
    }
  }

  final Memory memory;
  final Program owner;
  final Kind kind;
  int id;
  boolean mapped;
  boolean unmappedByDaemon;

  /** Whether the client has asked for it to be freed. */
  boolean closing;

  /** Whether the daemon has said that it is freed. */
  boolean freed;

  /** Whether every copy of it fails from now on. */
  boolean broken;

  private final List<Block> failedCopies = new ArrayList<>();

  /** The client's own mapping, which outlives the daemon's. */
  private ByteBuffer view;

  private int used = GAP_BYTES;

  SimRegion(Program owner, int bytes, Kind kind) {
    this.kind = kind;
    this.owner = owner;
    Memory spare = spares(bytes).poll();
    memory = spare != null ? spare : Memory.allocate(bytes);
    view = memory.window(0);
    if (spare == null && kind != Kind.STAGING) {
      poison(view, bytes);
    }
    owner.world.regions.add(this);
  }

  Block take(int length, int alignment) {
    int offset = (used + alignment - 1) / alignment * alignment;
    used = offset + length + GAP_BYTES;
    if (used > view.capacity()) {
      throw new IllegalStateException("the plan's regions are too small for its requests");
    }
    return new Block(this, offset, length);
  }

  /** The range that an order names. */
  Block blockAt(long offset, int length) {
    Violation.unless(!freed, this, "an order names it after it was freed");
    Violation.unless(
        offset >= 0 && offset <= used - length, this, "an order is outside its blocks");
    return new Block(this, (int) offset, length);
  }

  void markFailed(Block copied) {
    failedCopies.add(copied);
  }

  boolean isUnmapped() {
    return !view.isDirect();
  }

  void unmap() {
    if (!isUnmapped()) {
      view = ByteBuffer.allocate(used).put(0, view, 0, used);
      poison(memory.window(0), used);
    }
  }

  /** At the end of a run, when every block has been given back. */
  void verifyAndRecycle() {
    Violation.unless(!mapped || isUnmapped(), this, "it was never unmapped");
    verify();
    spares(memory.size()).push(memory);
  }

  void verify() {
    Violation.unless(isPoison(view, 0, used), this, "bytes changed that no request was to change");
    int watched = (int) Math.min(used + 4096, memory.size());
    Violation.unless(
        isPoison(memory.window(0), 0, watched), this, "it changed after it was unmapped");
  }

  @Override
  public String toString() {
    return "region " + id + " of " + owner;
  }

  private static ArrayDeque<Memory> spares(long bytes) {
    return SPARE.computeIfAbsent(bytes, size -> new ArrayDeque<>());
  }

  private static void poison(ByteBuffer bytes, int count) {
    for (int at = 0; at < count; at += POISONED.limit()) {
      bytes.put(at, POISONED, 0, Math.min(count - at, POISONED.limit()));
    }
  }

  private static boolean isPoison(ByteBuffer bytes, int at, int count) {
    int some = Math.min(count, POISONED.limit());
    return bytes.slice(at, some).mismatch(POISONED.slice(0, some)) < 0
        && (some == count || isPoison(bytes, at + some, count - some));
  }

  private static ByteBuffer poisoned(int count) {
    byte[] bytes = new byte[count];
    Arrays.fill(bytes, POISON);
    return ByteBuffer.wrap(bytes);
  }
}
