package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.daemon.device.DeviceCompletionQueue;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.time.Watches;
import java.util.function.BooleanSupplier;

/** A completion queue that is polled while it is busy, and otherwise left to its interrupt. */
final class CompletionWatch {
  final DeviceCompletionQueue queue;

  private final Watches.Watch watch;

  /** The server polls the queue, and says whether it found anything. */
  CompletionWatch(VerbsFabric fabric, int entries, BooleanSupplier server) throws DeviceException {

    watch = fabric.watches.create(server, this::arm, fault -> onFault(fabric, fault));
    queue = fabric.device.createCompletionQueue(entries, watch::onAlarm);
    queue.arm();
    watch.start();
  }

  /** The server runs in this turn or the next. */
  void start() {
    watch.onAlarm();
  }

  void close() {
    watch.stop();
    queue.close();
  }

  /** An interrupt cannot be taken back. */
  private void arm(boolean wanted) {
    if (wanted) {
      queue.arm();
    }
  }

  /** It goes on, as the queue may be that of all connections' CM messages. */
  private void onFault(VerbsFabric fabric, RuntimeException fault) {
    fabric.errors.reportInternal(fabric.deviceName(), fault);
    start();
  }
}
