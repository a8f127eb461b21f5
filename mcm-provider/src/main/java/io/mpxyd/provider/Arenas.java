package io.mpxyd.provider;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.Ring;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The library's own shared memory: a few growing regions, cut into blocks for rings and for the
 * bytes that do not fit in a slot. A block can be written at once, and named to the daemon when it
 * is ready. A freed one is reused only for the same shape and keeps its tag, so a thread that
 * touches a ring's header late does no harm. Under the monitor's lock.
 */
final class Arenas {
  private static final int FIRST_BYTES = 256 << 10;
  private static final int LARGEST_STEP_BYTES = 32 << 20;

  /** A block that holds no ring has slots of 0 bytes. */
  record Shape(int bytes, int slotBytes) {}

  /** The tag names it in the daemon's notices. */
  record Block(Arena arena, long offset, Shape shape, int tag) {
    Memory memory() {
      return arena.shared.memory();
    }

    Outcome<ByteBuffer> ready() {
      return arena.shared.handle().made;
    }

    int regionId() {
      return arena.shared.id();
    }
  }

  /** One region. If the daemon refuses it, it lasts until its blocks are back. */
  static final class Arena {
    private final Mappings.Shared shared;
    private long usedBytes;
    private int blocksOut;

    private Arena(Mappings.Shared shared) {
      this.shared = shared;
    }

    private boolean isRefused() {
      return shared.handle().made.failure() != null;
    }
  }

  private final Mappings mappings;
  private final Map<Shape, Queue<Block>> freed = new HashMap<>();
  private @Nullable Arena newest;
  private int nextBytes = FIRST_BYTES;
  private int lastTag;

  Arenas(Mappings mappings) {
    this.mappings = mappings;
  }

  Block take(Shape shape) {
    Block block = freed(shape).poll();
    while (block != null && block.arena().isRefused()) {
      block = freed(shape).poll();
    }
    block = block != null ? block : cut(shape);
    block.arena().blocksOut++;
    return block;
  }

  void give(Block block) {
    block.arena().blocksOut--;
    freed(block.shape()).add(block);
    discardIfUseless(block.arena());
  }

  private Queue<Block> freed(Shape shape) {
    return freed.computeIfAbsent(shape, unused -> new ArrayDeque<>());
  }

  private Block cut(Shape shape) {
    int bytes = (shape.bytes() + Ring.ALIGNMENT - 1) & -Ring.ALIGNMENT;
    if (newest == null
        || newest.isRefused()
        || !newest.shared.memory().holds(newest.usedBytes, bytes)) {
      newest = grow(bytes);
    }
    newest.usedBytes += bytes;
    lastTag = (lastTag + 1) % Ring.TAGS;
    return new Block(newest, newest.usedBytes - bytes, shape, lastTag);
  }

  private Arena grow(int leastBytes) {
    int step = nextBytes;
    Arena arena = new Arena(mappings.create(Math.max(leastBytes, step)));
    nextBytes = Math.min(2 * step, LARGEST_STEP_BYTES);
    Outcome<ByteBuffer> made = arena.shared.handle().made;
    made.onFailure(
        refused -> {
          nextBytes = step;
          discardIfUseless(arena);
        });
    if (made.isKnown()) {
      var unused = made.get(); // It could not even be sent.
    }
    return arena;
  }

  private void discardIfUseless(Arena arena) {
    if (arena.isRefused() && arena.blocksOut == 0) {
      mappings.discard(arena.shared);
    }
  }
}
