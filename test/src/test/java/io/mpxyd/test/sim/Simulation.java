package io.mpxyd.test.sim;

import io.mpxyd.test.sim.core.Dice;
import io.mpxyd.test.sim.core.Violation;
import java.util.List;

/** One run from one seed: work under faults, then work that must succeed, then a clean end. */
final class Simulation {
  /** In place of a number of daemons: the seed picks from one to three. */
  static final int FEW_DAEMONS = 0;

  private Simulation() {}

  /** Returns if all is well. Otherwise it throws, with the seed and the command that replays it. */
  static void run(World world, int daemons) {
    try {
      play(world, daemons == FEW_DAEMONS ? world.dice.of(1, 2, 2, 2, 3) : daemons);
    } catch (AssertionError | RuntimeException failure) {
      throw new AssertionError(
          "seed %d failed: %s%n  replay it with: test/simulate --seeds 1 --from %1$d%s%s"
              .formatted(
                  world.seed,
                  failure instanceof Violation ? failure.getMessage() : failure,
                  daemons == FEW_DAEMONS ? "" : " --daemons " + daemons,
                  world.plan.bulk ? " --bulk" : ""),
          failure);
    }
  }

  private static void play(World world, int daemons) {
    Dice dice = world.dice;
    world.plan.stages |= world.seed % 3 == 0;
    world.plan.notifiers = world.seed % 6 == 0;
    // The looks of many more programs would leave the world no lull.
    world.plan.watched = () -> world.seed % 23 == 7 && daemons <= 3 && !dice.oneIn(4);
    world.plan.encryption = world.seed % 4 == 2;
    world.plan.severalRails = dice.oneIn(2);
    if (dice.oneIn(5)) {
      world.plan.useVerbs(dice);
    }
    boolean administered = world.seed % 10 == 1;
    if (administered) {
      world.plan.users = program -> 1000 + program / 2 % 2;
    }
    Cluster cluster = new Cluster(world, daemons);
    List<Program> programs = cluster.startPrograms();

    world.chaos.start();
    Administrator administrator = new Administrator(world);
    if (administered) {
      administrator.start();
    }
    for (int left = dice.between(1, daemons + 1); left > 0; left--) {
      cluster.connectAtRandom(dice.of(programs));
    }
    for (int left = dice.between(0, 2); left > 0; left--) {
      cluster.startBusyProgram(dice.of(world.hosts));
    }
    cluster.settle();
    cluster.closeAll();

    administrator.stop();
    cluster.recover();
    world.plan.mostRequests = 3;
    List<Program> survivors = cluster.startPrograms();
    for (Program program : survivors.subList(0, Math.min(survivors.size(), daemons))) {
      new Conversation(program, dice.of(survivors));
    }
    cluster.settle();
    cluster.finish();
  }
}
