package io.mpxyd.daemon.proxy.ring;

/**
 * How many requests one half of a queue pair may hold: a power of two. A few are paid for with the
 * endpoint, so that it always makes progress. The rest are borrowed from the daemon's budget.
 */
public final class Headroom {
  public static final int OWN = 4;

  private final RingOwner owner;
  private int size = OWN;

  public Headroom(RingOwner owner) {
    this.owner = owner;
  }

  public int size() {
    return size;
  }

  /** Grows as far towards that count as the budget allows. Returns whether it got there. */
  public boolean reach(int count) {
    while (size < count && owner.borrow(size)) {
      size *= 2;
    }
    return size >= count;
  }

  /** Once nothing is held. */
  public void release() {
    if (size > OWN) {
      owner.giveBack(size - OWN);
      size = OWN;
    }
  }
}
