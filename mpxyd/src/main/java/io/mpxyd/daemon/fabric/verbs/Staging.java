package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Registration;
import io.mpxyd.protocol.mcm.Cause;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A circular buffer between a client's memory and an upstream peer, whose device never sees the
 * client's own. It is made at first need, and grows with the pieces that pass through it.
 */
final class Staging {
  static final int NO_ROOM = -1;

  private static final int ALIGNMENT = 64;
  private static final int LEAST_BYTES = 16 << 10;

  /** A larger buffer is for one message only. */
  private static final int LASTING_BYTES = 1 << 20;

  private static final int PIECES_IN_FLIGHT = 8;

  private final VerbsLane lane;
  private final int rights;
  private final Holdings held = new Holdings();
  private @Nullable Registration buffer;
  private int capacity;
  private long head;
  private long tail;

  Staging(VerbsLane lane, int rights) {
    this.lane = lane;
    this.rights = rights;
  }

  Registration buffer() {
    return Objects.requireNonNull(buffer);
  }

  /** The offset of that many bytes, or NO_ROOM until some are released. */
  int take(int bytes) {
    int needed = (Math.max(bytes, 1) + ALIGNMENT - 1) & -ALIGNMENT;
    int least = Math.max(LEAST_BYTES, Integer.highestOneBit(needed - 1) << 1);
    int ample = Math.max(least, (int) Math.min(LASTING_BYTES, (long) PIECES_IN_FLIGHT * needed));
    int wanted = Integer.highestOneBit(ample);
    wanted = lane.tenant.mayStage(wanted - capacity) ? wanted : least;
    if (wanted > capacity && (head != tail || !grow(wanted))) {
      return NO_ROOM;
    }
    if (head == tail) {
      head += -head & (capacity - 1);
      tail = head;
    }
    int at = (int) head & (capacity - 1);
    int skipped = at + needed > capacity ? capacity - at : 0;
    if (head + skipped + needed - tail > capacity) {
      return NO_ROOM;
    }
    head += skipped + needed;
    return skipped > 0 ? 0 : at;
  }

  /** Stands for all that has been taken so far. */
  long mark() {
    return head;
  }

  void releaseTo(long mark) {
    tail = Math.max(tail, mark);
    if (head == tail && (capacity > LASTING_BYTES || lane.tenant.stagingAwaited)) {
      close();
    }
  }

  void close() {
    held.release();
    lane.tenant.stage(-capacity);
    if (lane.tenant.stagings.remove(this) && lane.tenant.stagingAwaited) {
      lane.tenant.stagingAwaited = false;
      lane.tenant.lanes.forEach(VerbsLane::wake);
    }
    buffer = null;
    capacity = 0;
  }

  /** False if it must wait for other connections' messages to go. */
  private boolean grow(int bytes) {
    close();
    if (!lane.tenant.mayStage(bytes)) {
      List.copyOf(lane.tenant.stagings).stream()
          .filter(other -> other.head == other.tail)
          .forEach(Staging::close);
    }
    if (!lane.tenant.mayStage(bytes)) {
      if (!lane.tenant.stagings.isEmpty()) {
        lane.tenant.stagingAwaited = true;
        return false;
      }
      throw new Breakage(
          Cause.NO_RESOURCES,
          "a message is larger than the client's staging for upstream peers: raise buffer_pool_mb");
    }
    try {
      buffer = lane.fabric.buffers.register(held, lane.domain, bytes, rights);
    } catch (DeviceException refusal) {
      throw new Breakage(
          Cause.NO_RESOURCES, "no staging for an upstream peer: " + refusal.getMessage());
    }
    capacity = bytes;
    lane.tenant.stage(bytes);
    lane.tenant.stagings.add(this);
    return true;
  }
}
