package io.mpxyd.test.sim.rdma;

import io.mpxyd.daemon.device.DeviceCompletionQueue;
import io.mpxyd.daemon.device.WorkCompletion;
import io.mpxyd.test.sim.core.Violation;
import java.util.ArrayDeque;

final class SimCompletionQueue implements DeviceCompletionQueue {
  private record Entry(WorkCompletion completion, Runnable onPolled) {}

  int pairs;

  private final SimDevice device;
  private final int capacity;
  private final Runnable onReady;
  private final ArrayDeque<Entry> entries = new ArrayDeque<>();
  private boolean armed;
  private boolean closed;

  SimCompletionQueue(SimDevice device, int capacity, Runnable onReady) {
    this.device = device;
    this.capacity = capacity;
    this.onReady = onReady;
  }

  @Override
  public boolean poll(WorkCompletion into) {
    requireOpen();
    Entry entry = entries.poll();
    if (entry == null) {
      return false;
    }
    entry.onPolled().run();
    WorkCompletion from = entry.completion();
    into.id = from.id;
    into.status = from.status;
    into.opcode = from.opcode;
    into.queuePair = from.queuePair;
    into.bytes = from.bytes;
    into.hasImmediate = from.hasImmediate;
    into.immediate = from.immediate;
    into.hasHeader = from.hasHeader;
    into.senderQueuePair = from.senderQueuePair;
    into.senderLid = from.senderLid;
    return true;
  }

  @Override
  public void arm() {
    requireOpen();
    armed = true;
  }

  @Override
  public void close() {
    Violation.unless(pairs == 0, device, "a completion queue was closed before its queue pairs");
    closed = true;
    device.release(this);
  }

  void add(WorkCompletion completion, Runnable onPolled) {
    if (!device.isWorking()) {
      return;
    }
    Violation.unless(entries.size() < capacity, device, "a completion queue overran");
    entries.add(new Entry(completion, onPolled));
    if (armed) {
      armed = false;
      device.tell(
          () -> {
            if (!closed) {
              onReady.run();
            }
          });
    }
  }

  void requireOpen() {
    Violation.unless(!closed, device, "a closed completion queue was used");
  }
}
