package io.mpxyd.test.fuzz;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** A fuzzer's bytes, read as choices. Past their end every choice is 0. */
class Input {
  private static final long[] EDGES = {
    -1,
    -8,
    63,
    64,
    65,
    255,
    256,
    4095,
    4096,
    4097,
    65535,
    65536,
    1 << 23,
    1 << 30,
    (1 << 30) + 1,
    Integer.MAX_VALUE,
    1L << 31,
    0xffffffffL,
    1L << 32,
    Long.MAX_VALUE,
    Long.MAX_VALUE - 7,
    Long.MIN_VALUE
  };

  private final byte[] bytes;
  private int at;

  Input(byte[] bytes) {
    this.bytes = bytes;
  }

  /** Its every choice is the first, and every value the right one. */
  static Input plain() {
    return new Input(new byte[0]);
  }

  /** Makes the choices that this would, but every value is the right one. */
  Input unspoiled() {
    return new Input(new byte[0]) {
      @Override
      int below(int bound) {
        return Input.this.below(bound);
      }

      @Override
      long mostly(long right) {
        return right;
      }
    };
  }

  boolean hasMore() {
    return at < bytes.length;
  }

  /** The bound is at most 256. */
  int below(int bound) {
    return hasMore() ? (bytes[at++] & 0xff) % bound : 0;
  }

  boolean flag() {
    return below(2) == 1;
  }

  <T> T of(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  /** Mostly small, as ids and slots are; else at the edge of some range; else anything. */
  long number() {
    int kind = below(256);
    if (kind < 176) {
      return kind % 9;
    }
    return kind < 240 ? EDGES[kind % EDGES.length] : bytes(Long.BYTES).getLong();
  }

  /** Mostly the value that would be right. */
  long mostly(long right) {
    return below(8) == 7 ? number() : right;
  }

  ByteBuffer bytes(int count) {
    byte[] taken = Arrays.copyOfRange(bytes, at, at + count);
    at = Math.min(bytes.length, at + count);
    return ByteBuffer.wrap(taken);
  }

  /** Overwrites up to two fields of the structure at that offset. */
  void spoil(ByteBuffer buffer, int base, Layout layout) {
    for (int left = below(4) - 1; left > 0; left--) {
      spoilOne(buffer, base, layout);
    }
  }

  private void spoilOne(ByteBuffer buffer, int base, Layout layout) {
    Field field = of(layout.fields());
    if (field instanceof Field.Unsigned unsigned) {
      unsigned.put(buffer, base, number());
    } else if (field instanceof Field.Nested nested) {
      spoilOne(buffer, base + nested.offset(), nested.layout());
    } else {
      buffer.put(base + field.offset(), bytes(field.size()).array());
    }
  }
}
