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
  private final byte[] own = new byte[OWN_BYTES];

  byte[] array = own;
  ByteBuffer bytes = ByteBuffer.wrap(own);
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
    int capacity = array.length;
    if (count <= capacity - tail) {
      return true;
    }
    // Moving more than that frees would make a full backlog cost a copy of it for each datagram.
    if (head >= size() && count <= capacity - size()) {
      moveTo(array);
    } else if (capacity < MOST_BYTES && payer.reserve(2 * capacity)) {
      replace(new byte[2 * capacity]);
      shrinking.startMs(SHRINK_AFTER_MS);
    }
    return count <= array.length - tail;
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

  private void replace(byte[] other) {
    if (array.length > OWN_BYTES) {
      payer.refund(array.length);
    }
    moveTo(other);
    array = other;
    bytes = ByteBuffer.wrap(other);
  }

  private void moveTo(byte[] other) {
    System.arraycopy(array, head, other, 0, size());
    tail = size();
    head = 0;
  }
}
