package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.daemon.device.DeviceCompletionQueue;
import io.mpxyd.daemon.device.DeviceException;
import java.util.function.BooleanSupplier;

/** A completion queue that is polled while it is busy, and otherwise left to its interrupt. */
final class CompletionWatch {
  final DeviceCompletionQueue queue;

  private final VerbsFabric fabric;
  private final BooleanSupplier server;
  private long lastActive;
  private boolean listed;
  private boolean closed;

  /** The server polls the queue, and says whether it found anything. */
  CompletionWatch(VerbsFabric fabric, int entries, BooleanSupplier server) throws DeviceException {
    this.fabric = fabric;
    this.server = server;
    queue = fabric.device.createCompletionQueue(entries, this::start);
    queue.arm();
  }

  /** The server runs in this turn or the next. */
  void start() {
    lastActive = fabric.timers.now();
    if (!listed && !closed) {
      listed = true;
      fabric.watch(this);
    }
  }

  /** Returns whether anything had completed. */
  boolean poll(long idleBefore) {
    try {
      return serveOrArm(idleBefore);
    } catch (RuntimeException fault) {
      fabric.errors.reportInternal(fabric.deviceName(), fault);
      return true;
    }
  }

  private boolean serveOrArm(long idleBefore) {
    boolean moved = !closed && server.getAsBoolean();
    if (!moved && !closed && lastActive < idleBefore) {
      queue.arm();
      moved = server.getAsBoolean();
      listed = moved;
    }
    if (moved) {
      lastActive = fabric.timers.now();
    }
    return moved;
  }

  boolean staysListed() {
    return listed && !closed;
  }

  void close() {
    closed = true;
    queue.close();
  }
}
