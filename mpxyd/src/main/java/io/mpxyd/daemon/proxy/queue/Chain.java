package io.mpxyd.daemon.proxy.queue;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A queue of pooled objects, linked through the objects themselves. */
public final class Chain<T extends Chain.Link<T>> {
  /** What can be in a chain. */
  public abstract static class Link<T> {
    private @Nullable T next;

    public final @Nullable T next() {
      return next;
    }

    final void setNext(@Nullable T link) {
      next = link;
    }
  }

  private final Pool<T> pool;
  private @Nullable T first;
  private @Nullable T last;
  private int size;

  public Chain(Pool<T> pool) {
    this.pool = pool;
  }

  public @Nullable T first() {
    return first;
  }

  public boolean isEmpty() {
    return first == null;
  }

  public int size() {
    return size;
  }

  /** Returns the new last one, to be filled in. */
  public T add() {
    T link = pool.take();
    size++;
    if (last == null) {
      first = link;
    } else {
      last.setNext(link);
    }
    last = link;
    return link;
  }

  public void dropFirst() {
    T dropped = Objects.requireNonNull(first);
    first = dropped.next();
    if (first == null) {
      last = null;
    }
    size--;
    pool.give(dropped);
  }

  public void dropAll() {
    while (first != null) {
      dropFirst();
    }
  }
}
