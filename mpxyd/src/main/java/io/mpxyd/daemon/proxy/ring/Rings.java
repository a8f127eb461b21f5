package io.mpxyd.daemon.proxy.ring;

import io.mpxyd.daemon.time.Timers;
import java.util.ArrayList;
import java.util.List;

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

  final Timers timers;
  final List<RingWatch> watched = new ArrayList<>();
  private final List<ClientRing> copies = new ArrayList<>();
  private final List<ClientRing> completions = new ArrayList<>();
  private final List<ClientRing> work = new ArrayList<>();

  public Rings(Timers timers) {
    this.timers = timers;
  }

  /** Looks at the recently active rings. Returns whether any had moved. */
  public boolean poll() {
    return sweep(timers.now() - WATCH_NANOS);
  }

  /** Leaves every ring to its doorbell, before a sleep. False if one moved meanwhile. */
  public boolean unwatchAll() {
    return !sweep(Long.MAX_VALUE);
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

  private boolean sweep(long idleBefore) {
    boolean moved = false;
    for (int i = 0; i < watched.size(); ) {
      RingWatch watch = watched.get(i);
      moved |= watch.poll(idleBefore);
      if (watch.staysListed()) {
        i++;
      } else {
        watched.set(i, watched.get(watched.size() - 1));
        watched.remove(watched.size() - 1);
      }
    }
    return moved;
  }
}
