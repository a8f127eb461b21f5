package io.mpxyd.daemon.proxy.in;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.fabric.Run;
import io.mpxyd.daemon.memory.Grant;
import io.mpxyd.daemon.memory.Zone;
import io.mpxyd.daemon.proxy.pair.PairState;
import io.mpxyd.daemon.proxy.queue.ReceiveQueue;
import io.mpxyd.daemon.proxy.queue.Reporter;
import io.mpxyd.daemon.proxy.queue.Targets;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mix.Mix;
import org.jspecify.annotations.Nullable;

/** Checks and places a run's requests. It stops before one that must wait, or be refused. */
record RunPlacer(
    PairState pair, Reporter reporter, Zone zone, ReceiveQueue receives, Targets targets) {
  /** They are of one kind, which has a payload. Returns how many. */
  int place(Run run, int from, int most, @Nullable StagedIn staged) {
    int opcode = run.opcode(from);
    if (Opcode.isSend(opcode)) {
      return placeSends(run, from, most, staged);
    }
    if (!mayReach(Mix.RIGHT_WRITE, staged)) {
      return 0;
    }
    if (opcode == Opcode.WRITE) {
      return placeWrites(run, from, most);
    }
    int ready = receives.ready(most);
    int placed = ready == 0 ? 0 : placeWrites(run, from, Math.min(ready, reporter.room()));
    receives.work.peekReceiveIds(targets, placed);
    return placed == 0 ? 0 : complete(run, from);
  }

  /** Owes their results, and counts them as placed. Returns how many. */
  int placeReads(Run run, int from, int most, @Nullable StagedIn staged, Answers answers) {
    if (!mayReach(Mix.RIGHT_READ, staged)) {
      return 0;
    }
    for (int i = from; i < from + most; ) {
      int key = run.keys[i];
      Grant grant = mappedGrant(key, Mix.RIGHT_READ);
      for (; i < from + most && run.keys[i] == key; i++) {
        long offset = grant == null ? -1 : grant.locate(run.addresses[i], run.lengths[i]);
        if (offset < 0) {
          return i - from;
        }
        answers.oweData(grant, offset, run.lengths[i], 0);
        answers.placedOne();
      }
    }
    return most;
  }

  private boolean mayReach(int right, @Nullable StagedIn staged) {
    return (pair.terms == null || pair.terms.allows(right)) && (staged == null || staged.isIdle());
  }

  private @Nullable Grant mappedGrant(int key, int right) {
    Grant grant = pair.owner.memory().grant(key, zone);
    return grant != null && grant.allows(right) && grant.region().isMapped() ? grant : null;
  }

  private int placeSends(Run run, int from, int most, @Nullable StagedIn staged) {
    int ready = receives.ready(most);
    if (ready == 0
        || !receives.work.peekReceives(targets, run, from, Math.min(ready, reporter.room()))) {
      return 0;
    }
    if (!targets.regions[0].isMapped()) {
      if (staged == null || !staged.placeRun(targets, run, from)) {
        return 0;
      }
    } else if (staged == null || staged.isIdle()) {
      targets.fill(run, from);
    } else {
      return 0;
    }
    return complete(run, from);
  }

  private int complete(Run run, int from) {
    int count = targets.count;
    reporter.complete(targets, run, from);
    receives.work.skip(count);
    receives.work.finish(count);
    receives.onTaken();
    pair.counters.add(Counter.MCM_QP_RECV, count);
    return count;
  }

  private int placeWrites(Run run, int from, int most) {
    for (int i = from; i < from + most; ) {
      int key = run.keys[i];
      Grant grant = mappedGrant(key, Mix.RIGHT_WRITE);
      if (grant == null) {
        return i - from;
      }
      Memory target = grant.memory();
      for (; i < from + most && run.keys[i] == key; i++) {
        long offset = grant.locate(run.addresses[i], run.lengths[i]);
        if (offset < 0) {
          return i - from;
        }
        target.copyLastByteLast(offset, run.memory(i), run.offsets[i], run.lengths[i]);
      }
    }
    return most;
  }
}
