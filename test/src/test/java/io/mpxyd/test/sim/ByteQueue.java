package io.mpxyd.test.sim;

import java.nio.ByteBuffer;

/** Bytes in transit. */
final class ByteQueue {
  private ByteBuffer bytes = ByteBuffer.allocate(0);
  private int start;
  private int end;

  int size() {
    return end - start;
  }

  /** The queued bytes lie in this buffer, from {@link #start}. */
  ByteBuffer buffer() {
    return bytes;
  }

  int start() {
    return start;
  }

  void add(ByteBuffer source, int at, int count) {
    if (end + count > bytes.capacity()) {
      int needed = size() + count;
      ByteBuffer roomy = 2 * needed > bytes.capacity() ? ByteBuffer.allocate(2 * needed) : bytes;
      System.arraycopy(bytes.array(), start, roomy.array(), 0, size());
      bytes = roomy;
      end = size();
      start = 0;
    }
    source.get(at, bytes.array(), end, count);
    end += count;
  }

  void take(ByteBuffer target, int at, int count) {
    target.put(at, bytes.array(), start, count);
    skip(count);
  }

  void moveTo(ByteQueue other, int count) {
    other.add(bytes, start, count);
    skip(count);
  }

  void skip(int count) {
    start += count;
  }
}
