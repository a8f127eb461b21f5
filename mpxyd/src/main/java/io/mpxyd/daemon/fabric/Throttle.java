package io.mpxyd.daemon.fabric;

import io.mpxyd.daemon.config.Allowance;
import io.mpxyd.daemon.time.Timers;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Holds one client, or one user, to a number of bytes a second. Credit grows with time, and while
 * there is some, anyone may use it. Once it has run out, it is shared among those who wait, in
 * turn.
 */
public final class Throttle {
  /** Unused credit is kept for so long, which makes up for an engine that comes late. */
  private static final double KEPT_SECONDS = 0.04;

  /** A turn is the bytes of so long, within the next two bounds. */
  private static final double TURN_SECONDS = 0.002;

  private static final int LEAST_TURN_BYTES = 1 << 10;
  private static final int LARGEST_TURN_BYTES = 256 << 10;
  private static final long LEAST_PERIOD_NANOS = 1_000_000;

  private final Timers timers;
  private final Timers.Timer sharing;
  private final Set<Place> waiting = new LinkedHashSet<>();
  private long bytesPerSecond = Allowance.NONE;
  private int turnBytes;

  /** It starts with none, so that a new client gains nothing on one that stays. */
  private double credit;

  private long creditedAt;
  private int places;

  /** Whether only those who have been given a turn may use the credit. */
  private boolean scarce;

  public Throttle(Timers timers) {
    this.timers = timers;
    sharing = timers.create(this::share);
  }

  public void setLimit(long limit) {
    if (limit != bytesPerSecond) {
      bytesPerSecond = limit;
      turnBytes =
          (int) Math.max(LEAST_TURN_BYTES, Math.min(LARGEST_TURN_BYTES, limit * TURN_SECONDS));
      credit = 0;
      creditedAt = timers.now();
      if (scarce) {
        shareLater();
      }
    }
  }

  private boolean isOff() {
    return bytesPerSecond == Allowance.NONE;
  }

  private void addCredit() {
    double most = Math.max(bytesPerSecond * KEPT_SECONDS, 2.0 * turnBytes);
    credit = Math.min(most, credit + (timers.now() - creditedAt) / 1e9 * bytesPerSecond);
    creditedAt = timers.now();
  }

  private void share() {
    scarce = !waiting.isEmpty();
    if (scarce) {
      addCredit();
      double each = Math.max(turnBytes, credit / waiting.size());
      Iterator<Place> next = waiting.iterator();
      for (double left = credit; left > 0 && next.hasNext(); left -= each) {
        Place place = next.next();
        next.remove();
        place.give((long) each);
      }
      shareLater();
    }
  }

  private void shareLater() {
    long period = (long) (1e9 * turnBytes / bytesPerSecond);
    sharing.startAt(timers.now() + Math.max(LEAST_PERIOD_NANOS, period));
  }

  /** One connection's use of the credit. */
  final class Place {
    private final Runnable wake;
    private long turnLeft;
    boolean waits;

    Place(Runnable wake) {
      this.wake = wake;
      places++;
    }

    /** How many bytes may go now. */
    int room() {
      if (isOff()) {
        return Integer.MAX_VALUE;
      }
      addCredit();
      if (waits || credit <= 0 || (scarce && turnLeft <= 0)) {
        return 0;
      }
      double most = Math.max(credit, turnBytes);
      return (int) (scarce ? Math.min(most, Math.max((double) turnLeft, LEAST_TURN_BYTES)) : most);
    }

    void await() {
      waits = true;
      waiting.add(this);
      if (!scarce) {
        scarce = true;
        shareLater();
      }
    }

    void charge(int bytes) {
      if (!isOff()) {
        credit -= bytes;
        turnLeft -= bytes;
      }
    }

    void leave() {
      waiting.remove(this);
      if (--places == 0) {
        scarce = false;
        sharing.cancel();
      }
    }

    private void give(long bytes) {
      waits = false;
      turnLeft = bytes;
      wake.run();
    }
  }
}
