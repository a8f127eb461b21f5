package io.mpxyd.daemon.proxy.queue;

import io.mpxyd.channel.Ring;
import io.mpxyd.daemon.proxy.ring.RingOwner;
import io.mpxyd.daemon.proxy.ring.Rings;
import io.mpxyd.daemon.time.Watches.Watch;
import java.util.ArrayDeque;

/**
 * The receives of one queue pair, or of many. When they run out, each new one is set aside for the
 * pair that has waited longest, so a greedy peer gets no more turns than any other.
 */
public final class ReceiveQueue {
  /** One for whom a receive is to be set aside. */
  public interface Waiter {
    void onReceivePosted();
  }

  public final WorkQueue work;
  private final Watch watch;
  private final ArrayDeque<Waiter> waiting = new ArrayDeque<>(1);
  private int users;
  private int limit;
  private Runnable onLimit = () -> {};

  public ReceiveQueue(Rings rings, RingOwner owner, Ring ring) {
    work = new WorkQueue(rings, owner, ring);
    watch = rings.watch(owner, ring, this::serveWaiting);
  }

  public Watch watch() {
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

  public void attach() {
    users++;
  }

  public void detach() {
    users--;
  }

  /** False if there is none, or if others wait. */
  public boolean take(Request receive) {
    if (!waiting.isEmpty() || !hasOne()) {
      return false;
    }
    work.fetchReceive(receive);
    onTaken();
    return true;
  }

  /** Runs the action once, when a receive is taken and fewer than so many are left. */
  public void setLimit(int receives, Runnable action) {
    limit = receives;
    onLimit = action;
  }

  /** After receives have been fetched from its work. */
  public void onTaken() {
    if (work.waiting() < limit) {
      work.refresh();
      if (work.waiting() < limit) {
        limit = 0;
        onLimit.run();
      }
    }
  }

  /** How many could be taken now, up to the most. */
  public int ready(int most) {
    if (work.waiting() < most) {
      work.refresh();
    }
    return waiting.isEmpty() ? Math.min(work.waiting(), most) : 0;
  }

  public int credits() {
    work.refresh();
    return waiting.isEmpty() ? work.waiting() : 0;
  }

  /** Calls onReceivePosted once, in turn. */
  public void await(Waiter waiter) {
    waiting.add(waiter);
    watch.start();
  }

  public void stopWaiting(Waiter waiter) {
    waiting.remove(waiter);
  }

  private boolean hasOne() {
    return work.waiting() > 0 || work.refresh();
  }

  private boolean serveWaiting() {
    boolean served = false;
    while (!waiting.isEmpty() && hasOne()) {
      waiting.remove().onReceivePosted();
      onTaken();
      served = true;
    }
    if (waiting.isEmpty()) {
      watch.stop();
    }
    return served;
  }
}
