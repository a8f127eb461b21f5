package io.mpxyd.test.sim;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.test.sim.core.Clock;
import io.mpxyd.test.sim.core.Dice;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A program's thread for its copy ring, which only the daemon wakes. The program's own thread makes
 * copies too, but only those that MIX-65 lets it count on, and it releases none.
 */
final class Copier {
  /**
   * With the tiniest segments, a copier that stayed slow would outlast the time allowed for all.
   */
  private static final long SLOW_UNTIL = 75 * Clock.SECOND;

  private static final int MOST_STAGING_REGIONS = 3;

  private final Program program;
  private final World world;
  private final CopyOrders orders;
  private @Nullable ClientRing ring;
  private int stagingRegions;
  private long done;
  private long released;
  private boolean slow;
  private boolean awake;

  Copier(Program program) {
    this.program = program;
    world = program.world;
    orders = new CopyOrders(program);
  }

  /** Afterwards regions can be registered. */
  void open(Runnable then) {
    ring = program.memory.newRing(world.dice.of(16, 16, 32, 1024), CopySlot.BYTES);
    ring.announceSleep();
    ByteBuffer request = Mix.message(MixOp.COPY_RING_OPEN);
    ring.describe(request, MixQueue.RING_AT);
    program.socket.call(request);
    addStaging(then);
  }

  /** The position after the orders that can be seen now. */
  long published() {
    return ring == null ? 0 : ring.ring().produced();
  }

  boolean isAwake() {
    return awake;
  }

  /** By MIX-81. Nothing shows when the daemon has seen a release, so this stays true. */
  boolean mayHoldUpCompletions() {
    return published() > 0
        && program.memory.all().stream().anyMatch(each -> each.kind == SimRegion.Kind.FALLIBLE);
  }

  boolean owesCopies() {
    return done < published();
  }

  /** The daemon has let go of the ring. */
  void close() {
    if (ring != null) {
      ring.block().poison();
      ring = null;
    }
  }

  void catchUp() {
    catchUpTo(published());
  }

  void catchUpTo(long position) {
    for (; ring != null && done < position && !program.killed; done++) {
      Violation.unless(
          published() - released <= ring.ring().slots(), program, "its copy ring has overrun");
      if (!orders.carryOut(ring.ring(), done)) {
        onMoreStagingWanted();
      }
    }
  }

  void onFutexWake(long address) {
    if (ring != null && address == ring.ring().wakeAddress() && !awake) {
      slow |= world.chaos.strikes(Fault.COPIER_SLOW, program);
      stepLater(ring);
    }
  }

  private void stepLater(ClientRing copies) {
    awake = true;
    long nanos = world.dice.upTo(world.plan.thinkNanos);
    if (world.chaos.strikes(Fault.COPIER_PAUSED, program)) {
      nanos = world.dice.upTo(15_000) * Clock.MILLISECOND;
    } else if (slow && world.chaos.hasCostTime() && world.clock.now() < SLOW_UNTIL) {
      nanos = world.dice.between(1, 60) * Clock.MILLISECOND;
    }
    world.clock.after(nanos, () -> step(copies));
  }

  private void step(ClientRing copies) {
    Dice dice = world.dice;
    awake = false;
    if (program.isFinished() || program.killed) {
      return;
    }
    long end = Math.min(published(), released + dice.of(1, 1, 3, 100));
    catchUpTo(end);
    if (world.chaos.strikes(Fault.COPIER_KILLED, program)) {
      program.kill();
    } else if (end > 0 && world.chaos.strikes(Fault.RELEASE_FALSIFIED, program)) {
      program.breakRule();
      copies.release(dice.oneIn(2) ? -1 : released + copies.ring().slots() + 1);
    } else {
      released = end;
      copies.release(released);
      if (released < published()) {
        stepLater(copies);
      } else {
        copies.announceSleep();
      }
    }
  }

  private void onMoreStagingWanted() {
    world.coverage.count(Sight.MORE_STAGING);
    if (stagingRegions < MOST_STAGING_REGIONS && program.isReady() && world.dice.oneIn(2)) {
      addStaging(() -> {});
    }
  }

  private void addStaging(Runnable then) {
    stagingRegions++;
    Staging staging = new Staging(program);
    program.memory.map(
        staging,
        () -> program.socket.call(Mix.message(MixOp.STAGING_ADD, staging.id), added -> then.run()));
  }
}
