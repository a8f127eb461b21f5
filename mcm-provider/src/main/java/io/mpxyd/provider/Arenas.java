package io.mpxyd.provider;

import io.mpxyd.channel.Ring;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * The library's own shared memory: a few growing regions, cut into blocks for rings and for the
 * bytes that do not fit in a slot. A freed block is reused only for the same shape, so a ring's
 * wake word is always a wake word, even to a thread that touches it late.
 */
final class Arenas {
  private static final int FIRST_BYTES = 256 << 10;
  private static final int LARGEST_STEP_BYTES = 32 << 20;

  record Shape(int bytes, boolean ring) {}

  record Block(Mappings.Mapped arena, long offset, Shape shape) {
    ByteBuffer bytes() {
      return arena.memory().slice(offset, shape.bytes()).order(ByteOrder.LITTLE_ENDIAN);
    }
  }

  private final Mappings mappings;

  /** The watcher frees blocks, so this is not under the lock that growing holds while it waits. */
  private final Map<Shape, Queue<Block>> freed = new ConcurrentHashMap<>();

  private Mappings.@Nullable Mapped newest;
  private long used;
  private int nextBytes = FIRST_BYTES;

  Arenas(Mappings mappings) {
    this.mappings = mappings;
  }

  Block take(Shape shape) {
    Block reused = freed(shape).poll();
    return reused != null ? reused : cut(shape);
  }

  void give(Block block) {
    freed(block.shape()).add(block);
  }

  private Queue<Block> freed(Shape shape) {
    return freed.computeIfAbsent(shape, unused -> new ConcurrentLinkedQueue<>());
  }

  private synchronized Block cut(Shape shape) {
    int bytes = (shape.bytes() + Ring.ALIGNMENT - 1) & -Ring.ALIGNMENT;
    if (newest == null || !newest.memory().holds(used, bytes)) {
      newest = mappings.create(Math.max(bytes, nextBytes));
      used = 0;
      nextBytes = Math.min(2 * nextBytes, LARGEST_STEP_BYTES);
    }
    used += bytes;
    return new Block(newest, used - bytes, shape);
  }
}
