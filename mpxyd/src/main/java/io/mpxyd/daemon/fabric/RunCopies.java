package io.mpxyd.daemon.fabric;

import io.mpxyd.channel.Memory;
import java.nio.ByteBuffer;

/**
 * Copies the payloads of a {@link Run} in bulk. The JVM's own copy branches on each bit of a length
 * and of an address, so it takes four times as long if those vary. Both ways here avoid that.
 */
public final class RunCopies {
  private static final int LONGEST_PADDED = 255;
  private static final int BLOCK = 4 * Long.BYTES;

  private RunCopies() {}

  /**
   * Packs them all from that offset on, and returns their end. Short ones are copied with what
   * follows them, up to one length, which the next then overwrites.
   */
  public static int gather(Run run, ByteBuffer target, int start) {
    int bound = run.lengthBound();
    boolean padded =
        !run.isEven()
            && bound <= LONGEST_PADDED
            && start + run.bytes(0, run.count) + bound < target.limit();
    // An odd length also takes the branches on the addresses away.
    int least = padded ? bound | 1 : 0;
    int at = start;
    for (int from = 0, to; from < run.count; from = to) {
      to = run.endOfStretch(from);
      ByteBuffer source = run.memory(from).window(run.offsets[from]);
      at = gather(run, from, to, source, target, at, least);
    }
    return at;
  }

  /**
   * Those between two indexes, each to its place in the target: the one at its index less shift.
   */
  public static void scatter(Run run, int first, int end, Memory target, long[] places, int shift) {
    for (int from = first, to; from < end; from = to) {
      long place = places[from - shift];
      to = target.hasOneWindow() ? Math.min(run.endOfStretch(from), end) : from + 1;
      ByteBuffer source = run.memory(from).nativeWindow(run.offsets[from]);
      if (run.isEven() || run.memory(from) == target) { // Blocks would spoil an overlap.
        scatterWhole(run, from, to, source, target.nativeWindow(place), places, shift);
      } else {
        scatterInBlocks(run, from, to, source, target.nativeWindow(place), places, shift);
      }
    }
  }

  private static int gather(
      Run run, int from, int to, ByteBuffer source, ByteBuffer target, int start, int least) {
    long[] offsets = run.offsets;
    int[] lengths = run.lengths;
    int at = start;
    for (int i = from; i < to; i++) {
      int index = Memory.index(offsets[i]);
      int length = lengths[i];
      target.put(at, source, index, least != 0 && least <= source.limit() - index ? least : length);
      at += length;
    }
    return at;
  }

  private static void scatterWhole(
      Run run, int from, int to, ByteBuffer source, ByteBuffer target, long[] places, int shift) {
    long[] offsets = run.offsets;
    int[] lengths = run.lengths;
    for (int i = from; i < to; i++) {
      target.put(Memory.index(places[i - shift]), source, Memory.index(offsets[i]), lengths[i]);
    }
  }

  /** No byte after a payload may change, so its last block overlaps the one before. */
  private static void scatterInBlocks(
      Run run, int from, int to, ByteBuffer source, ByteBuffer target, long[] places, int shift) {
    for (int i = from; i < to; i++) {
      int index = Memory.index(run.offsets[i]);
      int at = Memory.index(places[i - shift]);
      int length = run.lengths[i];
      if (length < BLOCK || length > 4 * BLOCK) {
        target.put(at, source, index, length);
        continue;
      }
      copyBlock(source, index, target, at);
      if (length > 2 * BLOCK) {
        copyBlock(source, index + BLOCK, target, at + BLOCK);
        if (length > 3 * BLOCK) {
          copyBlock(source, index + 2 * BLOCK, target, at + 2 * BLOCK);
        }
      }
      copyBlock(source, index + length - BLOCK, target, at + length - BLOCK);
    }
  }

  private static void copyBlock(ByteBuffer source, int index, ByteBuffer target, int at) {
    target.putLong(at, source.getLong(index));
    target.putLong(at + 8, source.getLong(index + 8));
    target.putLong(at + 16, source.getLong(index + 16));
    target.putLong(at + 24, source.getLong(index + 24));
  }
}
