package io.mpxyd.daemon.proxy;

import java.util.Arrays;

/**
 * The requests that proxy-out holds, by position. They lie in an array and are filled in again in
 * place: following a linked list of thousands cost a cache miss at each step. The array is borrowed
 * from the pool only while there are any.
 */
final class SendWindow {
  private static final Request[] NONE = new Request[0];

  private final RequestPool pool;
  private Request[] requests = NONE;

  /** The position that was put at index 0, so that a few requests at a time stay in cache. */
  private long base;

  private long first;
  private long end;

  SendWindow(RequestPool pool) {
    this.pool = pool;
  }

  long first() {
    return first;
  }

  long end() {
    return end;
  }

  Request get(long position) {
    return requests[(int) (position - base) & (requests.length - 1)];
  }

  /** Returns the request to fill in. */
  Request add() {
    if (end - first == requests.length) {
      grow();
    }
    return get(end++);
  }

  /** Forgets the requests before that position. */
  void dropTo(long position) {
    first = position;
    if (first == end && requests.length > 0) {
      pool.giveArray(requests);
      requests = NONE;
    }
  }

  private void grow() {
    if (requests.length == 0) {
      requests = pool.takeArray();
    } else {
      Request[] larger = new Request[2 * requests.length];
      Arrays.setAll(larger, index -> index < end - first ? get(first + index) : new Request());
      requests = larger;
    }
    base = first;
  }
}
