package io.mpxyd.disni;

import com.ibm.disni.verbs.RdmaEventChannel;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Connection events, in the order in which they happened. */
final class EventChannel extends RdmaEventChannel {
  private final Queue<CmEvent> events = new ArrayDeque<>();

  EventChannel() throws IOException {
    super(Device.nextNumber());
  }

  synchronized void add(CmEvent event) {
    if (isOpen()) {
      events.add(event);
      notifyAll();
    }
  }

  /** A negative time-out never ends. */
  synchronized @Nullable CmEvent take(int timeoutMs) throws IOException {
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(timeoutMs);
    while (events.isEmpty()) {
      Calls.requireOpen("getCmEvent", "event channel", isOpen());
      long left = timeoutMs < 0 ? Long.MAX_VALUE : deadline - System.nanoTime();
      if (left <= 0) {
        return null;
      }
      try {
        TimeUnit.NANOSECONDS.timedWait(this, left);
      } catch (InterruptedException interrupted) {
        throw Calls.interrupted("getCmEvent");
      }
    }
    return events.remove();
  }

  @Override
  public synchronized void close() {
    super.close();
    notifyAll();
  }
}
