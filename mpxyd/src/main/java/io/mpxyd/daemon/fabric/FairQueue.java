package io.mpxyd.daemon.fabric;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;

/**
 * Serves owners in turn, an equal number of bytes each, and each owner's members in turn. So a
 * client gains nothing by opening more endpoints.
 */
public final class FairQueue<T> {
  private final Map<Object, Share<T>> shares = new HashMap<>();
  private final ArrayDeque<Share<T>> turns = new ArrayDeque<>();
  private int waiting;

  /** One owner's place in the queue. */
  public static final class Share<T> {
    private final Object owner;
    private final ArrayDeque<T> members = new ArrayDeque<>(1);
    private int users;
    private boolean listed;
    private long credit;
    private long allowanceUsed;
    private long allowanceRound;

    private Share(Object owner) {
      this.owner = owner;
    }

    public void charge(int bytes) {
      credit -= bytes;
    }

    /** What is left of an allowance for going out of turn, which each round adds to. */
    public long allowance(long round, int bytesPerRound) {
      allowanceUsed = Math.max(0, allowanceUsed - (round - allowanceRound) * bytesPerRound);
      allowanceRound = round;
      return bytesPerRound - allowanceUsed;
    }

    /** Bytes sent out of turn count against the share too, while the owner has others waiting. */
    public void chargeAllowance(int bytes) {
      allowanceUsed += bytes;
      if (listed) {
        credit -= bytes;
      }
    }
  }

  /** Each member joins once, and leaves once. */
  public Share<T> join(Object owner) {
    Share<T> share = shares.computeIfAbsent(owner, Share::new);
    share.users++;
    return share;
  }

  public void leave(Share<T> share) {
    if (--share.users == 0) {
      shares.remove(share.owner);
    }
  }

  public boolean isEmpty() {
    return waiting == 0;
  }

  /** The member must not be waiting already. */
  public void add(Share<T> share, T member) {
    share.members.add(member);
    waiting++;
    if (!share.listed) {
      share.listed = true;
      turns.add(share);
    }
  }

  /** Takes the member whose turn it is. The caller charges its share, and may add it again. */
  public T next(int quantumBytes) {
    while (true) {
      Share<T> share = turns.element();
      if (share.members.isEmpty()) {
        turns.remove();
        share.listed = false;
        share.credit = Math.min(share.credit, 0);
      } else if (share.credit > 0) {
        waiting--;
        return share.members.remove();
      } else {
        share.credit = turns.size() == 1 ? quantumBytes : share.credit + quantumBytes;
        turns.add(turns.remove());
      }
    }
  }
}
