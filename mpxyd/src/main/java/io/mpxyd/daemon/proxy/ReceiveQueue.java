package io.mpxyd.daemon.proxy;

import io.mpxyd.channel.Ring;
import java.util.ArrayDeque;

/**
 * The receives of one queue pair, or of many. When they run out, each new one is set aside for the
 * pair that has waited longest, so a greedy peer gets no more turns than any other.
 */
public final class ReceiveQueue {
  final WorkQueue work;
  private final RingWatch watch;
  private final ArrayDeque<ProxyIn> waiting = new ArrayDeque<>(1);
  private int users;

  public ReceiveQueue(Proxy proxy, RingOwner owner, Ring ring) {
    work = new WorkQueue(proxy, owner, ring);
    watch = new RingWatch(proxy, ring, this::serveWaiting);
  }

  public RingWatch watch() {
    return watch;
  }

  public boolean isInUse() {
    return users > 0;
  }

  /** Afterwards the ring is not touched. */
  public void close() {
    work.close();
    watch.stop();
  }

  void attach() {
    users++;
  }

  void detach() {
    users--;
  }

  /** False if there is none, or if others wait. */
  boolean take(Request receive) {
    if (!waiting.isEmpty() || !hasOne()) {
      return false;
    }
    work.fetchReceive(receive);
    return true;
  }

  /** How many could be taken now, up to the most. */
  int ready(int most) {
    if (work.waiting() < most) {
      work.refresh();
    }
    return waiting.isEmpty() ? Math.min(work.waiting(), most) : 0;
  }

  int credits() {
    work.refresh();
    return waiting.isEmpty() ? work.waiting() : 0;
  }

  /** Calls onReceivePosted once, in turn. */
  void await(ProxyIn waiter) {
    waiting.add(waiter);
    watch.start();
  }

  void stopWaiting(ProxyIn waiter) {
    waiting.remove(waiter);
  }

  private boolean hasOne() {
    return work.waiting() > 0 || work.refresh();
  }

  private boolean serveWaiting() {
    boolean served = false;
    while (!waiting.isEmpty() && hasOne()) {
      waiting.remove().onReceivePosted();
      served = true;
    }
    if (waiting.isEmpty()) {
      watch.stop();
    }
    return served;
  }
}
