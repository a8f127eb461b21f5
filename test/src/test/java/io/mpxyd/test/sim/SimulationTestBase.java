package io.mpxyd.test.sim;

import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Keeps the simulated daemons' errors out of the build's output. */
abstract class SimulationTestBase {
  private DaemonLog silence;

  @BeforeEach
  void silenceDaemons() {
    silence = DaemonLog.silence();
  }

  @AfterEach
  void restoreLog() {
    silence.close();
  }

  /** Plays so many, unless the properties NAME.from and NAME.seeds say. Returns how many. */
  static int playSeeds(String name, int usualCount, Consumer<World> play) {
    int from = Integer.getInteger(name + ".from", 1);
    int seeds = Integer.getInteger(name + ".seeds", usualCount);
    for (long seed = from; seed < from + seeds; seed++) {
      World world = new World(seed, new Coverage());
      world.trace = seeds == 1 ? System.out::println : null;
      try {
        play.accept(world);
      } catch (AssertionError | RuntimeException failure) {
        throw new AssertionError(
            "seed %d failed: %s%n  replay it with -D%s.seeds=1 -D%3$s.from=%1$d"
                .formatted(seed, failure, name),
            failure);
      }
    }
    return seeds;
  }
}
