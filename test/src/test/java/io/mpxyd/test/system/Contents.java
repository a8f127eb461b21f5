package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Region;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Fills memory and checks it. */
final class Contents {
  private static final int CHUNK_BYTES = 64 << 10;

  private Contents() {}

  /** No two words are alike, so a misplaced segment shows. */
  static void scramble(ByteBuffer memory, long seed) {
    int at = 0;
    for (; at <= memory.capacity() - Long.BYTES; at += Long.BYTES) {
      memory.putLong(at, ((seed << 32) + at + 1) * 0x9e3779b97f4a7c15L);
    }
    for (; at < memory.capacity(); at++) {
      memory.put(at, (byte) (seed + at | 1));
    }
  }

  static Region scrambled(Adapter adapter, int bytes) {
    Region region = adapter.allocate(bytes);
    scramble(region.buffer(), bytes);
    return region;
  }

  static void fill(ByteBuffer memory, int value) {
    byte[] chunk = chunkOf(value);
    for (int at = 0; at < memory.capacity(); at += CHUNK_BYTES) {
      memory.put(at, chunk, 0, Math.min(CHUNK_BYTES, memory.capacity() - at));
    }
  }

  static void assertSame(ByteBuffer actual, ByteBuffer expected) {
    assertThat(actual.mismatch(expected)).as("the first byte that differs").isEqualTo(-1);
  }

  static void assertAll(ByteBuffer memory, int value) {
    ByteBuffer chunk = ByteBuffer.wrap(chunkOf(value));
    for (int at = 0; at < memory.capacity(); at += CHUNK_BYTES) {
      int bytes = Math.min(CHUNK_BYTES, memory.capacity() - at);
      assertThat(memory.slice(at, bytes).mismatch(chunk.slice(0, bytes)))
          .as("the first byte after %d that is not %d", at, value)
          .isEqualTo(-1);
    }
  }

  /** Everything outside that range is still zero. */
  static void assertOnlyTouched(Region region, int offset, int length) {
    assertAll(region.buffer(0, offset), 0);
    assertAll(region.buffer(offset + length, (int) region.size() - offset - length), 0);
  }

  /** Looks without a pause, as a program that polls on memory does. */
  static void awaitByte(ByteBuffer memory, int at, int value) {
    long deadline = System.nanoTime() + SystemTestBase.PATIENCE.toNanos();
    while (memory.get(at) != (byte) value) {
      if (System.nanoTime() - deadline > 0) {
        throw new AssertionError("byte %d never became %d".formatted(at, value));
      }
      Thread.yield();
    }
    VarHandle.acquireFence();
  }

  private static byte[] chunkOf(int value) {
    byte[] chunk = new byte[CHUNK_BYTES];
    Arrays.fill(chunk, (byte) value);
    return chunk;
  }
}
