package io.mpxyd.daemon.fabric;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;

/**
 * Serves users in turn, an equal number of bytes each. A user's clients share its turns likewise,
 * and a client's members take its own in turn. So more clients or endpoints gain nothing.
 */
public final class FairQueue<T> {
  /** So many of a user's clients can each have their whole allowance in a round. */
  private static final int ALLOWANCES_PER_USER = 8;

  private final Map<Integer, User<T>> users = new HashMap<>();
  private final Map<Claimant, Share<T>> shares = new HashMap<>();
  private final ArrayDeque<User<T>> turns = new ArrayDeque<>();
  private int waiting;

  /** What a user and a client both have among their equals. */
  private static class Place {
    int joined;
    int waiting;
    boolean listed;
    long credit;
    private long allowanceUsed;
    private long allowanceRound;

    long allowanceLeft(long round, int bytesPerRound) {
      allowanceUsed = Math.max(0, allowanceUsed - (round - allowanceRound) * bytesPerRound);
      allowanceRound = round;
      return bytesPerRound - allowanceUsed;
    }

    void useAllowance(int bytes) {
      allowanceUsed += bytes;
      if (listed) {
        credit -= bytes;
      }
    }
  }

  private static final class User<T> extends Place {
    final ArrayDeque<Share<T>> turns = new ArrayDeque<>(1);
  }

  /** One client's place in the queue. */
  public static final class Share<T> extends Place {
    private final Claimant claimant;
    private final User<T> user;
    private final ArrayDeque<T> members = new ArrayDeque<>(1);

    private Share(Claimant claimant, User<T> user) {
      this.claimant = claimant;
      this.user = user;
    }

    public void charge(int bytes) {
      credit -= bytes;
      user.credit -= bytes;
    }

    /** What is left of an allowance for going out of turn, which each round adds to. */
    public long allowance(long round, int bytesPerRound) {
      return Math.min(
          allowanceLeft(round, bytesPerRound),
          user.allowanceLeft(round, ALLOWANCES_PER_USER * bytesPerRound));
    }

    /** Bytes sent out of turn count against the turns too, while others wait for those. */
    public void chargeAllowance(int bytes) {
      useAllowance(bytes);
      user.useAllowance(bytes);
    }
  }

  /** Each member joins once, and leaves once. */
  public Share<T> join(Claimant claimant) {
    User<T> user = users.computeIfAbsent(claimant.user(), unused -> new User<>());
    Share<T> share = shares.computeIfAbsent(claimant, unused -> new Share<>(claimant, user));
    user.joined++;
    share.joined++;
    return share;
  }

  public void leave(Share<T> share) {
    if (--share.joined == 0) {
      shares.remove(share.claimant);
    }
    if (--share.user.joined == 0) {
      users.remove(share.claimant.user());
    }
  }

  public boolean isEmpty() {
    return waiting == 0;
  }

  /** The member must not be waiting already. */
  public void add(Share<T> share, T member) {
    share.members.add(member);
    waiting++;
    enter(share.user.turns, share);
    enter(turns, share.user);
  }

  /** Takes the member whose turn it is. The caller charges its share, and may add it again. */
  public T next(int quantumBytes) {
    waiting--;
    return take(take(turns, quantumBytes).turns, quantumBytes).members.remove();
  }

  private static <P extends Place> void enter(ArrayDeque<P> turns, P place) {
    place.waiting++;
    if (!place.listed) {
      place.listed = true;
      turns.add(place);
    }
  }

  private static <P extends Place> P take(ArrayDeque<P> turns, int quantumBytes) {
    while (true) {
      P place = turns.element();
      if (place.waiting == 0) {
        turns.remove();
        place.listed = false;
        place.credit = Math.min(place.credit, 0);
      } else if (place.credit > 0) {
        place.waiting--;
        return place;
      } else {
        place.credit = turns.size() == 1 ? quantumBytes : place.credit + quantumBytes;
        turns.add(turns.remove());
      }
    }
  }
}
