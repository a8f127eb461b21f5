package io.mpxyd.daemon.proxy.ring;

import io.mpxyd.channel.Ring;
import java.util.List;

/** The daemon's side of a ring. Its own position is shown to the client once a turn. */
public abstract class ClientRing {
  protected final RingOwner owner;
  protected final Ring ring;
  private final List<ClientRing> changedRings;
  private boolean changed;
  private boolean closed;

  protected ClientRing(Rings rings, Rings.Kind kind, RingOwner owner, Ring ring) {
    this.owner = owner;
    this.ring = ring;
    changedRings = rings.changed(kind);
  }

  public final void publish() {
    changed = false;
    try {
      if (!closed) {
        show();
      }
    } catch (RuntimeException fault) {
      owner.onFault(fault);
    }
  }

  /** Afterwards the ring is not touched. */
  public void close() {
    closed = true;
  }

  /** Stores the daemon's position, and wakes whoever waits for it. */
  protected abstract void show();

  protected final void markChanged() {
    if (!changed) {
      changed = true;
      changedRings.add(this);
    }
  }
}
