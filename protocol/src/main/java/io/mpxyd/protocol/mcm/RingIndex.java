package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Limits;

/**
 * The head and tail of a WR or WC ring. Slots are used in the order 1, 2, ... end, 0, 1, and at
 * most end of them are outstanding. Both are kept as counts, which never wrap.
 */
public final class RingIndex {
  private final int end;
  private long head;
  private long tail;

  public RingIndex(int end) {
    if (!isValidEnd(end)) {
      throw new IllegalArgumentException("a ring's last slot cannot be " + end);
    }
    this.end = end;
  }

  /** Whether the ring has a power of two of slots, from 2 to 65536. */
  public static boolean isValidEnd(int end) {
    return end > 0 && end < Limits.MAX_DEPTH && (end & (end + 1)) == 0;
  }

  /** How many slots have been taken. */
  public long head() {
    return head;
  }

  /** How many slots have been released. */
  public long tail() {
    return tail;
  }

  public int end() {
    return end;
  }

  public int slotOf(long count) {
    return (int) count & end;
  }

  public int nextSlot() {
    return slotOf(head + 1);
  }

  public int tailSlot() {
    return slotOf(tail);
  }

  public int outstanding() {
    return (int) (head - tail);
  }

  public boolean isFull() {
    return outstanding() == end;
  }

  /** Steps the head of a ring that is not full, and returns the slot. */
  public int take() {
    return slotOf(++head);
  }

  /** How many slots can be taken in a row, before the ring is full or wraps. */
  public int roomInARow() {
    return Math.min(end - outstanding(), end + 1 - nextSlot());
  }

  public void take(int count) {
    head += count;
  }

  /** The count of that slot; -1 unless it is outstanding or the tail. */
  public long countOf(int slot) {
    int distance = (slot - tailSlot()) & end;
    return slot < 0 || slot > end || distance > outstanding() ? -1 : tail + distance;
  }

  /**
   * Moves the tail to that slot. False, with nothing moved, unless it is outstanding or the tail.
   */
  public boolean releaseThrough(int slot) {
    long count = countOf(slot);
    tail = Math.max(tail, count);
    return count >= 0;
  }

  /** Moves the tail to that count, which must be at most a ring behind the head. */
  public void releaseTo(long count) {
    tail = count;
  }

  /** Takes back the slots after that count, which must lie between the tail and the head. */
  public void retractTo(long count) {
    head = count;
  }
}
