package io.mpxyd.test.sim;

import io.mpxyd.daemon.movers.Crew;
import io.mpxyd.daemon.movers.Job;
import io.mpxyd.daemon.movers.Movers;
import io.mpxyd.test.sim.core.Clock;
import java.util.ArrayList;
import java.util.List;

/** Movers that wake late, and hold a job for many of the engine's turns before they do it. */
final class SimCrew implements Crew {
  private final World world;
  private final Host host;
  private final Movers movers;
  private final int size;
  private final List<Job> taken = new ArrayList<>();
  private int awake;
  private boolean dismissed;

  SimCrew(World world, Host host, Movers movers) {
    this.world = world;
    this.host = host;
    this.movers = movers;
    size = world.dice.of(1, 1, 3);
    movers.employ(this, world.dice.of(1, 8, 50));
  }

  @Override
  public int size() {
    return size;
  }

  @Override
  public void call() {
    if (awake < size) {
      awake++;
      later(this::look);
    }
  }

  @Override
  public void wakeEngine() {
    host.poke(() -> {});
  }

  @Override
  public void giveTime() {
    world.coverage.count(Sight.MOVER_AWAITED);
    movers.run(taken.remove(0));
  }

  /** The daemon has ended. If it did so in order, it has waited for every job. */
  boolean dismiss() {
    dismissed = true;
    return taken.isEmpty();
  }

  private void look() {
    Job job = movers.take();
    if (job == null) {
      awake--;
      return;
    }
    world.coverage.count(Sight.MOVER_JOB);
    taken.add(job);
    later(
        () -> {
          if (taken.remove(job)) {
            movers.run(job);
          }
          look();
        });
  }

  private void later(Runnable step) {
    world.network.underWay++;
    world.clock.after(
        world.dice.upTo(world.dice.of(2, 30, 300) * Clock.MICROSECOND),
        () -> {
          world.network.underWay--;
          if (!dismissed) {
            step.run();
          }
        });
  }
}
