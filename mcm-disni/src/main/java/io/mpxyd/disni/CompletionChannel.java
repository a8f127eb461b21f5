package io.mpxyd.disni;

import com.ibm.disni.verbs.IbvCompChannel;
import com.ibm.disni.verbs.IbvContext;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Counts the notifications of its completion queues. */
final class CompletionChannel extends IbvCompChannel {
  private final Semaphore notifications = new Semaphore(0);

  CompletionChannel(IbvContext context) throws IOException {
    super(Device.nextNumber(), context);
  }

  void add() {
    notifications.release();
  }

  /** A negative time-out never ends. */
  boolean take(int timeoutMs) throws IOException {
    boolean taken;
    try {
      taken =
          notifications.tryAcquire(
              timeoutMs < 0 ? Long.MAX_VALUE : timeoutMs, TimeUnit.MILLISECONDS);
    } catch (InterruptedException interrupted) {
      throw Calls.interrupted("getCqEvent");
    }
    if (!isOpen()) {
      add(); // For the next that waits.
    }
    Calls.requireOpen("getCqEvent", "completion channel", isOpen());
    return taken;
  }

  @Override
  public void close() {
    super.close();
    add();
  }
}
