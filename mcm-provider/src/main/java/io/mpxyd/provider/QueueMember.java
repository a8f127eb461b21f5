package io.mpxyd.provider;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/** An endpoint, listener or receive queue, as its completion queue closes it. */
interface QueueMember {
  /** Starts to close, without waiting, so that many endpoints can close side by side. */
  void beginClose();

  void close();

  /**
   * Under the lock: gives back what it holds, as its completion queue will not be drained again.
   */
  default void release() {}

  /** For the draining thread: the daemon has gone, and all that it completed has been drained. */
  default void onOrphaned() {}

  /** Listeners come first and receive queues, which endpoints use, last. */
  static List<QueueMember> inClosingOrder(Collection<? extends QueueMember> members) {
    List<QueueMember> sorted = new ArrayList<>(members);
    sorted.sort(
        Comparator.comparingInt(
            member -> member instanceof Listener ? 0 : member instanceof Endpoint ? 1 : 2));
    return sorted;
  }

  static void closeAll(List<QueueMember> inOrder) {
    inOrder.forEach(QueueMember::beginClose);
    inOrder.forEach(QueueMember::close);
  }
}
