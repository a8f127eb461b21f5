package io.mpxyd.daemon.proxy;

import io.mpxyd.channel.Ring;
import java.util.function.BooleanSupplier;

/** Notices a client's position move: by polling while it is active, and else by its doorbell. */
public final class RingWatch {
  private final Proxy proxy;
  private final Ring ring;
  private final BooleanSupplier look;
  private boolean wanted;
  private boolean polled;
  private boolean listed;
  private long lastMoved;

  /** Look reads the position, acts on it, and returns whether it had moved. */
  RingWatch(Proxy proxy, Ring ring, BooleanSupplier look) {
    this.proxy = proxy;
    this.ring = ring;
    this.look = look;
  }

  /** The ring's bit was set in the ready map. */
  public void onDoorbell() {
    if (wanted) {
      start();
    }
  }

  long lastMoved() {
    return lastMoved;
  }

  void start() {
    wanted = true;
    polled = true;
    lastMoved = proxy.timers.now();
    if (!listed) {
      listed = true;
      proxy.watch(this);
    }
  }

  /** Afterwards the ring is not touched. */
  void stop() {
    wanted = false;
    polled = false;
  }

  boolean poll(long idleBefore) {
    if (!polled) {
      return false;
    }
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
      lastMoved = proxy.timers.now();
    }
    return moved;
  }

  boolean staysListed() {
    listed = polled;
    return listed;
  }
}
