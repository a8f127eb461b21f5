package io.mpxyd.daemon.memory;

import io.mpxyd.channel.Memory;

/** A reusable list of memory ranges that is consumed from the front, as an iovec array is. */
public final class Spans {
  private final Memory[] memories;
  private final long[] offsets;
  private final int[] lengths;
  private int first;
  private int end;
  private int bytes;
  private boolean lastByteLast;

  public Spans(int capacity) {
    memories = new Memory[capacity];
    offsets = new long[capacity];
    lengths = new int[capacity];
  }

  public void clear() {
    first = 0;
    end = 0;
    bytes = 0;
    lastByteLast = false;
  }

  /** An empty range is left out. */
  public void add(Memory memory, long offset, int length) {
    if (length > 0) {
      if (memories[end] != memory) { // Storing a reference costs more than comparing one.
        memories[end] = memory;
      }
      offsets[end] = offset;
      lengths[end++] = length;
      bytes += length;
    }
  }

  /** Adds the first count bytes of the other list. */
  public void addFrom(Spans other, int count) {
    int left = count;
    for (int i = other.first; left > 0; i++) {
      int length = Math.min(left, other.lengths[i]);
      add(other.memories[i], other.offsets[i], length);
      left -= length;
    }
  }

  /** Makes {@link #fill} store the final byte after all others, for a program that polls on it. */
  public void landLastByteLast() {
    lastByteLast = true;
  }

  public int bytes() {
    return bytes;
  }

  public int count() {
    return end - first;
  }

  public int room() {
    return memories.length - end;
  }

  public Memory memory(int index) {
    return memories[first + index];
  }

  public long offset(int index) {
    return offsets[first + index];
  }

  public int length(int index) {
    return lengths[first + index];
  }

  public boolean refersTo(Memory memory) {
    for (int i = first; i < end; i++) {
      if (memories[i] == memory) {
        return true;
      }
    }
    return false;
  }

  public void consume(int count) {
    for (int left = count; left > 0; ) {
      left -= advance(Math.min(left, lengths[first]));
    }
  }

  /** Copies count bytes into the front of the list, and consumes them. */
  public void fill(Memory source, long sourceOffset, int count) {
    if (count > 0 && count == lengths[first] && !lastByteLast) {
      memories[first].copyFrom(offsets[first], source, sourceOffset, count);
      bytes -= count;
      first++;
    } else {
      fillPiecewise(source, sourceOffset, count);
    }
  }

  private void fillPiecewise(Memory source, long sourceOffset, int count) {
    long from = sourceOffset;
    for (int left = count; left > 0; ) {
      int length = Math.min(left, lengths[first]);
      Memory target = memories[first];
      long to = offsets[first];
      if (lastByteLast && length == bytes) {
        target.copyLastByteLast(to, source, from, length);
      } else {
        target.copyFrom(to, source, from, length);
      }
      from += length;
      left -= advance(length);
    }
  }

  /** Copies all of the other list into the front of this one. */
  public void fill(Spans source) {
    for (int i = source.first; i < source.end; i++) {
      fill(source.memories[i], source.offsets[i], source.lengths[i]);
    }
  }

  /** Copies those bytes of the other list to the same place in this one. Both stay as they are. */
  public void copyRange(Spans source, int from, int to) {
    int ours = first;
    int theirs = source.first;
    for (int at = from, ourStart = 0, theirStart = 0; at < to; ) {
      while (ourStart + lengths[ours] <= at) {
        ourStart += lengths[ours++];
      }
      while (theirStart + source.lengths[theirs] <= at) {
        theirStart += source.lengths[theirs++];
      }
      int next =
          Math.min(to, Math.min(ourStart + lengths[ours], theirStart + source.lengths[theirs]));
      memories[ours].copyFrom(
          offsets[ours] + at - ourStart,
          source.memories[theirs],
          source.offsets[theirs] + at - theirStart,
          next - at);
      at = next;
    }
  }

  /** Copies the whole list out, and leaves it as it is. */
  public void copyTo(Memory target, long targetOffset) {
    long to = targetOffset;
    for (int i = first; i < end; i++) {
      target.copyFrom(to, memories[i], offsets[i], lengths[i]);
      to += lengths[i];
    }
  }

  /** Copies count bytes to that offset of the array, skipping so many. The list stays as it is. */
  public void get(int skipped, byte[] target, int to, int count) {
    int skip = skipped;
    for (int i = first, done = 0; done < count; i++) {
      int length = Math.min(count - done, lengths[i] - skip);
      if (length > 0) {
        long at = offsets[i] + skip;
        memories[i].window(at).get(Memory.index(at), target, to + done, length);
        done += length;
      }
      skip = Math.max(0, skip - lengths[i]);
    }
  }

  /** Copies count bytes of the array into the front of the list, which stays as it is. */
  public void put(byte[] source, int from, int count) {
    for (int i = first, done = 0; done < count; i++) {
      int length = Math.min(count - done, lengths[i]);
      memories[i].window(offsets[i]).put(Memory.index(offsets[i]), source, from + done, length);
      done += length;
    }
  }

  private int advance(int length) {
    bytes -= length;
    if (length == lengths[first]) {
      first++;
    } else {
      offsets[first] += length;
      lengths[first] -= length;
    }
    return length;
  }
}
