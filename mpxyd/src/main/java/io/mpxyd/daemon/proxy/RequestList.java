package io.mpxyd.daemon.proxy;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A queue of requests, linked through the requests themselves. */
final class RequestList {
  private @Nullable Request first;
  private @Nullable Request last;
  private int size;

  @Nullable Request first() {
    return first;
  }

  boolean isEmpty() {
    return first == null;
  }

  int size() {
    return size;
  }

  void add(Request request) {
    size++;
    if (last == null) {
      first = request;
    } else {
      last.next = request;
    }
    last = request;
  }

  /** Gives the first request back to the pool. */
  void dropFirst(RequestPool pool) {
    Request dropped = Objects.requireNonNull(first);
    first = dropped.next;
    if (first == null) {
      last = null;
    }
    size--;
    pool.give(dropped);
  }

  void dropAll(RequestPool pool) {
    while (first != null) {
      dropFirst(pool);
    }
  }
}
