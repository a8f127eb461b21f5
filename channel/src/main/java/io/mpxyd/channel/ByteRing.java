package io.mpxyd.channel;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The bytes of one direction of a stream. An end of a stream has one memfd:
 *
 * <pre>
 *     0  the {@link Ring} header of what its program writes
 *   256  that of what it reads
 *  4096  the first ring that it writes
 * 20480  the first ring that its daemon writes
 * </pre>
 *
 * <p>A larger ring is a memfd of its own. The writer copies what is unreleased into it, and names
 * it in the word that it produces: the position, the ring's growth above that, and then the end.
 */
public final class ByteRing {
  public static final int FIRST_BYTES = 16 << 10;
  public static final int MOST_GROWTH = 12;
  public static final int OUT_HEADER_AT = 0;
  public static final int IN_HEADER_AT = 256;
  public static final int OUT_AT = 4096;
  public static final int IN_AT = OUT_AT + FIRST_BYTES;
  public static final int STREAM_BYTES = IN_AT + FIRST_BYTES;

  private static final int GROWTH_SHIFT = 56;
  private static final long END = Long.MIN_VALUE;

  public final Memory memory;
  public final int offset;
  public final int size;

  /** How many times its size is that of a first ring, doubled. */
  public final int growth;

  /** Little-endian. Absolute access only. */
  public final ByteBuffer bytes;

  private ByteRing(Memory memory, int offset, int size) {
    this.memory = memory;
    this.offset = offset;
    this.size = size;
    growth = Integer.numberOfTrailingZeros(size / FIRST_BYTES);
    bytes = memory.slice(offset, size).order(ByteOrder.LITTLE_ENDIAN);
  }

  public static ByteRing first(Memory stream, int at) {
    return new ByteRing(stream, at, FIRST_BYTES);
  }

  public static ByteRing grown(Memory whole) {
    return new ByteRing(whole, 0, (int) whole.size());
  }

  public static Ring header(Memory stream, int at) {
    return new Ring(stream, at, 1, 0);
  }

  public static boolean isGrownSize(long size) {
    return size > FIRST_BYTES && size <= FIRST_BYTES << MOST_GROWTH && Long.bitCount(size) == 1;
  }

  public static long positionOf(long word) {
    return word & ((1L << GROWTH_SHIFT) - 1);
  }

  public static int growthOf(long word) {
    return (int) ((word & ~END) >>> GROWTH_SHIFT);
  }

  public static boolean ends(long word) {
    return word < 0;
  }

  public long word(long position, boolean ends) {
    return position | (long) growth << GROWTH_SHIFT | (ends ? END : 0);
  }

  public int index(long position) {
    return (int) position & (size - 1);
  }

  /** How many of so many bytes lie before the ring wraps. */
  public int inARow(long position, int count) {
    return Math.min(count, size - index(position));
  }

  public void put(long position, ByteBuffer source, int from, int count) {
    int first = inARow(position, count);
    bytes.put(index(position), source, from, first);
    if (first < count) {
      bytes.put(0, source, from + first, count - first);
    }
  }

  public void get(long position, ByteBuffer target, int to, int count) {
    int first = inARow(position, count);
    target.put(to, bytes, index(position), first);
    if (first < count) {
      target.put(to + first, bytes, 0, count - first);
    }
  }

  /** Takes over the bytes between those positions from a smaller ring. */
  public void succeed(ByteRing smaller, long from, long to) {
    int first = smaller.inARow(from, (int) (to - from));
    put(from, smaller.bytes, smaller.index(from), first);
    put(from + first, smaller.bytes, 0, (int) (to - from) - first);
  }
}
