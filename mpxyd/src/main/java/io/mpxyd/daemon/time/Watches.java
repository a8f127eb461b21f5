package io.mpxyd.daemon.time;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Things that are polled while they are busy, such as rings. One that has been idle for a while is
 * left to announce itself, and so costs no time.
 */
public final class Watches {
  private final Timers timers;
  private final long patienceNanos;
  private final List<Watch> watched = new ArrayList<>();

  /** Asks for an announcement of the next move, or takes that back. */
  public interface Alarm {
    void set(boolean wanted);
  }

  public Watches(Timers timers, long patienceNanos) {
    this.timers = timers;
    this.patienceNanos = patienceNanos;
  }

  /**
   * Look acts on what has moved, and returns whether anything had. After a fault it is not polled.
   */
  public Watch create(BooleanSupplier look, Alarm alarm, Consumer<RuntimeException> onFault) {
    return new Watch(look, alarm, onFault);
  }

  /** Looks at those that have been active lately. Returns whether any had moved. */
  public boolean poll() {
    return sweep(timers.now() - patienceNanos);
  }

  /** Leaves each to its alarm, before a sleep. False if there is work after all. */
  public boolean unwatchAll() {
    return !sweep(Long.MAX_VALUE) && watched.isEmpty();
  }

  private boolean sweep(long idleBefore) {
    boolean moved = false;
    for (int i = 0; i < watched.size(); ) {
      Watch watch = watched.get(i);
      moved |= watch.poll(idleBefore);
      watch.listed = watch.polled;
      if (watch.listed) {
        i++;
      } else {
        watched.set(i, watched.get(watched.size() - 1));
        watched.remove(watched.size() - 1);
      }
    }
    return moved;
  }

  /** One of them. */
  public final class Watch {
    private final BooleanSupplier look;
    private final Alarm alarm;
    private final Consumer<RuntimeException> onFault;
    private boolean wanted;
    private boolean polled;
    private boolean listed;
    private long lastMoved;

    private Watch(BooleanSupplier look, Alarm alarm, Consumer<RuntimeException> onFault) {
      this.look = look;
      this.alarm = alarm;
      this.onFault = onFault;
    }

    /** It is looked at in this turn or the next. */
    public void start() {
      wanted = true;
      polled = true;
      lastMoved = timers.now();
      if (!listed) {
        listed = true;
        watched.add(this);
      }
    }

    /** Likewise, unless it is stopped. */
    public void onAlarm() {
      if (wanted) {
        start();
      }
    }

    public void stop() {
      wanted = false;
      polled = false;
    }

    private boolean poll(long idleBefore) {
      try {
        boolean moved = polled && look.getAsBoolean();
        if (!moved && polled && lastMoved < idleBefore) {
          alarm.set(true);
          moved = look.getAsBoolean();
          if (moved) {
            alarm.set(false);
          } else {
            polled = false;
          }
        }
        if (moved) {
          lastMoved = timers.now();
        }
        return moved;
      } catch (RuntimeException fault) {
        polled = false;
        onFault.accept(fault);
        return true;
      }
    }
  }
}
