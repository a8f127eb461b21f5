package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.mcm.Cause;
import java.util.ArrayList;
import java.util.List;

/**
 * The closes of grants and regions that wait. A peer's device fetches when it likes, and ours
 * cannot take back a READ, so such memory is free only once the transfer or its connection ends.
 */
final class Detachments {
  private record Wait(List<VerbsLane> lanes, Timers.Timer deadline, Runnable done) {}

  private final Timers timers;
  private final long patienceNanos;
  private final List<Wait> waits = new ArrayList<>();

  Detachments(Timers timers, long patienceNanos) {
    this.timers = timers;
    this.patienceNanos = patienceNanos;
  }

  void await(Tenant tenant, Runnable done) {
    List<VerbsLane> lanes = new ArrayList<>(tenant.lanes);
    lanes.removeIf(lane -> !lane.usesClosedMemory());
    if (lanes.isEmpty()) {
      done.run();
      return;
    }
    Wait wait = new Wait(lanes, timers.create(() -> giveUp(lanes)), done);
    wait.deadline().startAt(timers.now() + patienceNanos);
    waits.add(wait);
  }

  void check() {
    for (int i = waits.size() - 1; i >= 0; i--) {
      Wait wait = waits.get(i);
      wait.lanes().removeIf(lane -> !lane.usesClosedMemory());
      if (wait.lanes().isEmpty()) {
        waits.remove(i);
        wait.deadline().cancel();
        wait.done().run();
      }
    }
  }

  /** After the lanes have ended. */
  void close() {
    for (Wait wait : waits) {
      wait.deadline().cancel();
      wait.done().run();
    }
    waits.clear();
  }

  private static void giveUp(List<VerbsLane> lanes) {
    for (VerbsLane lane : lanes) {
      if (lane.usesClosedMemory()) {
        lane.release();
        lane.connection.broken(
            Cause.REGION_CLOSED,
            "a region or a grant was closed under a transfer that did not end in time: keep it open"
                + " until its requests end");
      }
    }
  }
}
