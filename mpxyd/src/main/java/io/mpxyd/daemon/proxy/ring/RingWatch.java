package io.mpxyd.daemon.proxy.ring;

import io.mpxyd.channel.Ring;
import java.util.function.BooleanSupplier;

/** Notices a client's position move: by polling while it is active, and else by its doorbell. */
public final class RingWatch {
  private final Rings rings;
  private final RingOwner owner;
  private final Ring ring;
  private final BooleanSupplier look;
  private boolean wanted;
  private boolean polled;
  private boolean listed;
  private long lastMoved;

  /** Look reads the position, acts on it, and returns whether it had moved. */
  public RingWatch(Rings rings, RingOwner owner, Ring ring, BooleanSupplier look) {
    this.rings = rings;
    this.owner = owner;
    this.ring = ring;
    this.look = look;
  }

  /** The ring's bit was set in the ready map. */
  public void onDoorbell() {
    if (wanted) {
      start();
    }
  }

  public long lastMoved() {
    return lastMoved;
  }

  public void start() {
    wanted = true;
    polled = true;
    lastMoved = rings.timers.now();
    if (!listed) {
      listed = true;
      rings.watched.add(this);
    }
  }

  /** Afterwards the ring is not touched. */
  public void stop() {
    wanted = false;
    polled = false;
  }

  boolean poll(long idleBefore) {
    try {
      return polled && lookOrUnwatch(idleBefore);
    } catch (RuntimeException fault) {
      stop();
      owner.onFault(fault);
      return true;
    }
  }

  private boolean lookOrUnwatch(long idleBefore) {
    boolean moved = look.getAsBoolean();
    if (!moved && polled && lastMoved < idleBefore) {
      ring.askForDoorbell(true);
      moved = look.getAsBoolean();
      if (moved) {
        ring.askForDoorbell(false);
      } else {
        polled = false;
      }
    }
    if (moved) {
      lastMoved = rings.timers.now();
    }
    return moved;
  }

  boolean staysListed() {
    listed = polled;
    return listed;
  }
}
