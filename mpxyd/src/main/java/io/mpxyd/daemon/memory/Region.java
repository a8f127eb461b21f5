package io.mpxyd.daemon.memory;

import io.mpxyd.channel.Memory;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * A client's memory: mapped, or only registered. Once it is closed its memory may vanish, so check
 * before each use.
 */
public final class Region {
  /** Stands for any that has gone. */
  public static final Region CLOSED = new Region(0, Memory.allocate(0));

  static {
    CLOSED.close();
  }

  final int id;
  final Set<Grant> grants = new LinkedHashSet<>();
  private final Memory memory;
  private boolean open = true;
  private int pins;

  Region(int id, Memory memory) {
    this.id = id;
    this.memory = memory;
  }

  public int id() {
    return id;
  }

  public Memory memory() {
    return memory;
  }

  public boolean isOpen() {
    return open;
  }

  /** A region that holds a ring, the ready map or staging cannot be freed. */
  public void pin() {
    pins++;
  }

  public void unpin() {
    pins--;
  }

  public boolean isPinned() {
    return pins > 0;
  }

  void close() {
    open = false;
  }
}
