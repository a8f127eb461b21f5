package io.mpxyd.daemon.proxy.ring;

import io.mpxyd.channel.Ring;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.daemon.time.Watches;
import io.mpxyd.daemon.time.Watches.Watch;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** All clients' rings: those that are being polled, and those whose changes are yet to be shown. */
public final class Rings {
  /** A ring that has not moved for this long is left to its doorbell. */
  private static final long WATCH_NANOS = 2_000_000;

  /**
   * In the order in which changes are shown. A client makes the copies that it has been ordered
   * before it looks at a completion; and if we die in between, a released slot must not hide a lost
   * completion.
   */
  public enum Kind {
    COPIES,
    COMPLETIONS,
    WORK
  }

  private final Watches watches;
  private final List<ClientRing> copies = new ArrayList<>();
  private final List<ClientRing> completions = new ArrayList<>();
  private final List<ClientRing> work = new ArrayList<>();
  private long awakeUntil;

  public Rings(Timers timers) {
    watches = new Watches(timers, WATCH_NANOS);
  }

  /** Look reads the client's position, acts on it, and returns whether it had moved. */
  public Watch watch(RingOwner owner, Ring ring, BooleanSupplier look) {
    return watches.create(look, ring::askForDoorbell, owner::onFault);
  }

  /** Looks at the recently active rings. Returns whether any had moved. */
  public boolean poll() {
    return watches.poll();
  }

  /** Leaves every ring to its doorbell, before a sleep. False if one moved meanwhile. */
  public boolean unwatchAll() {
    return watches.unwatchAll();
  }

  /** Until then a ring that has no doorbell is likely to move, which would end no sleep. */
  public void stayAwakeUntil(long nanos) {
    awakeUntil = nanos;
  }

  public long awakeUntil() {
    return awakeUntil;
  }

  /** Shows clients what has finished, and wakes those that sleep. */
  public void publish() {
    publish(copies);
    publish(completions);
    publish(work);
  }

  List<ClientRing> changed(Kind kind) {
    return switch (kind) {
      case COPIES -> copies;
      case COMPLETIONS -> completions;
      case WORK -> work;
    };
  }

  private static void publish(List<ClientRing> changed) {
    if (!changed.isEmpty()) {
      for (int i = 0; i < changed.size(); i++) {
        changed.get(i).publish();
      }
      changed.clear();
    }
  }
}
