package io.mpxyd.protocol;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** One field of a {@link Layout}. Accessors take the offset at which its structure starts. */
public sealed interface Field {
  String name();

  int offset();

  int size();

  /** An unsigned integer of 1, 2, 4 or 8 bytes, in its own byte order whatever the buffer's. */
  record Unsigned(String name, int offset, int size, ByteOrder order) implements Field {
    public long getLong(ByteBuffer buffer, int base) {
      long value = 0;
      for (int i = 0; i < size; i++) {
        value |= (buffer.get(base + offset + i) & 0xffL) << shift(i);
      }
      return value;
    }

    public int get(ByteBuffer buffer, int base) {
      return (int) getLong(buffer, base);
    }

    public int get(ByteBuffer buffer) {
      return get(buffer, 0);
    }

    public long getLong(ByteBuffer buffer) {
      return getLong(buffer, 0);
    }

    /** Stores the low bytes of the value. */
    public void put(ByteBuffer buffer, int base, long value) {
      for (int i = 0; i < size; i++) {
        buffer.put(base + offset + i, (byte) (value >>> shift(i)));
      }
    }

    public void put(ByteBuffer buffer, long value) {
      put(buffer, 0, value);
    }

    private int shift(int index) {
      return Byte.SIZE * (order.equals(ByteOrder.BIG_ENDIAN) ? size - 1 - index : index);
    }
  }

  /** Opaque bytes. A shorter value is padded with zeros. */
  record Bytes(String name, int offset, int size) implements Field {
    public byte[] get(ByteBuffer buffer, int base) {
      byte[] bytes = new byte[size];
      buffer.get(base + offset, bytes);
      return bytes;
    }

    public void put(ByteBuffer buffer, int base, byte[] bytes) {
      if (bytes.length > size) {
        throw new IllegalArgumentException(name + " holds only " + size + " bytes");
      }
      buffer.put(base + offset, Arrays.copyOf(bytes, size));
    }
  }

  /** UTF-8, padded with NULs. */
  record Chars(String name, int offset, int size) implements Field {
    public String get(ByteBuffer buffer, int base) {
      byte[] bytes = new byte[length(buffer, base)];
      buffer.get(base + offset, bytes);
      return new String(bytes, StandardCharsets.UTF_8);
    }

    public boolean isTerminated(ByteBuffer buffer, int base) {
      return length(buffer, base) < size;
    }

    /** Stores as many whole characters as leave room for a NUL. */
    public void put(ByteBuffer buffer, int base, String text) {
      byte[] padded = new byte[size];
      StandardCharsets.UTF_8
          .newEncoder()
          .encode(CharBuffer.wrap(text), ByteBuffer.wrap(padded, 0, size - 1), true);
      buffer.put(base + offset, padded);
    }

    private int length(ByteBuffer buffer, int base) {
      int length = 0;
      while (length < size && buffer.get(base + offset + length) != 0) {
        length++;
      }
      return length;
    }
  }

  /** Another structure, or an array of them if count is over 1. */
  record Nested(String name, int offset, Layout layout, int count) implements Field {
    @Override
    public int size() {
      return layout.size() * count;
    }
  }
}
