package io.mpxyd.daemon.datagram;

import io.mpxyd.daemon.time.Timers;
import java.nio.ByteBuffer;

/** Datagrams that wait their turn. It grows as far as its client's share of the heap allows. */
final class Backlog {
  /** Its first buffer, which is paid for with its owner, and holds any one datagram. */
  static final int OWN_BYTES = 8 << 10;

  /** At least half of this can be filled. */
  private static final int MOST_BYTES = 16 << 20;

  private static final int SHRINK_AFTER_MS = 1000;

  private final Correspondent payer;
  private final Timers.Timer shrinking;
  private final ByteBuffer own = ByteBuffer.allocate(OWN_BYTES);

  ByteBuffer bytes = own;
  int head;
  int tail;

  Backlog(Correspondent payer) {
    this.payer = payer;
    shrinking = payer.rings().timers().create(this::shrink);
  }

  int size() {
    return tail - head;
  }

  /** Makes room for so many more bytes at the tail. False if there is none. */
  boolean makeRoom(int count) {
    if (size() == 0) {
      head = 0;
      tail = 0;
    }
    int capacity = bytes.capacity();
    if (count <= capacity - tail) {
      return true;
    }
    // Moving more than that frees would make a full backlog cost a copy of it for each datagram.
    if (head >= size() && count <= capacity - size()) {
      moveTo(bytes);
    } else if (capacity < MOST_BYTES && payer.reserve(2 * capacity)) {
      replace(ByteBuffer.allocate(2 * capacity));
      shrinking.startMs(SHRINK_AFTER_MS);
    }
    return count <= bytes.capacity() - tail;
  }

  /** Drops all, and gives back what it has been charged. */
  void clear() {
    head = tail;
    shrinking.cancel();
    replace(own);
  }

  private void shrink() {
    if (size() == 0) {
      clear();
    } else {
      shrinking.startMs(SHRINK_AFTER_MS);
    }
  }

  private void replace(ByteBuffer other) {
    if (bytes.capacity() > OWN_BYTES) {
      payer.refund(bytes.capacity());
    }
    moveTo(other);
  }

  private void moveTo(ByteBuffer other) {
    System.arraycopy(bytes.array(), head, other.array(), 0, size());
    bytes = other;
    tail = size();
    head = 0;
  }
}
