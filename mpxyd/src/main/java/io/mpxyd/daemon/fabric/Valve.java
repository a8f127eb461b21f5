package io.mpxyd.daemon.fabric;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Counters;
import io.mpxyd.daemon.stats.Stall;
import io.mpxyd.daemon.time.Timers;
import org.jspecify.annotations.Nullable;

/** Lets through what one connection's program asks for, as its own and its user's limits allow. */
public final class Valve {
  /** What a frame counts as, at least, so that empty ones are not free. */
  private static final int LEAST_COST_BYTES = 16;

  private static final long NEVER = -1;

  private final Timers timers;
  private final Counters counters;
  private final Throttle.Place client;
  private final Throttle.Place user;
  private long waitingSince;
  private long wokenAt = NEVER;

  /** The lane is woken when a wait is over. */
  public Valve(Timers timers, Counters counters, Throttle ofClient, Throttle ofUser, Lane lane) {
    this.timers = timers;
    this.counters = counters;
    Runnable wake =
        () -> {
          wokenAt = timers.now();
          lane.wake();
        };
    client = ofClient.new Place(wake);
    user = ofUser.new Place(wake);
  }

  /** How many bytes may go now, for a connection that has some. If none, it waits. */
  public int room() {
    int own = client.room();
    int room = Math.min(own, user.room());
    if (room == 0 && !isWaiting()) {
      counters.increment(Counter.BANDWIDTH_STALLS);
      waitingSince = timers.now();
      (own == 0 ? client : user).await();
    }
    return room;
  }

  public boolean isWaiting() {
    return client.waits || user.waits;
  }

  /** For a frame that has gone, with the bytes that it carries or asks for. */
  public void charge(int bytes) {
    int cost = Math.max(bytes, LEAST_COST_BYTES);
    client.charge(cost);
    user.charge(cost);
  }

  /** Long.MAX_VALUE if it has never waited. */
  public long nanosSinceWait() {
    return isWaiting() ? 0 : wokenAt == NEVER ? Long.MAX_VALUE : timers.now() - wokenAt;
  }

  public @Nullable Stall stall() {
    return nanosSinceWait() == 0 ? new Stall(Stall.Reason.BANDWIDTH_LIMIT, waitingSince) : null;
  }

  public void close() {
    client.leave();
    user.leave();
  }
}
