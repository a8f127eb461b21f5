package io.mpxyd.test.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.test.sim.core.Clock;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class SimulationTest extends SimulationTestBase {
  @Test
  void fixedSeedsKeepEveryPromise() {
    for (long seed = 1; seed <= 1200; seed++) {
      Simulation.run(new World(seed, new Coverage()), Simulation.FEW_DAEMONS);
    }
  }

  @Test
  @Tag("slow")
  void furtherSeedsKeepThemTooAndMeetEveryFaultAndPath() {
    Coverage coverage = new Coverage();
    for (long seed = 1201; seed <= 6000; seed++) {
      Simulation.run(new World(seed, coverage), Simulation.FEW_DAEMONS);
    }

    assertThat(coverage.byName())
        .allSatisfy((name, count) -> assertThat(count).as(name).isGreaterThanOrEqualTo(20));
  }

  /** A resume inside a withdrawn READ, an end after room was made, and a grant that cannot wait. */
  @ParameterizedTest
  @ValueSource(longs = {17159, 24208, 34955, 20503, 53503, 56893, 24892, 31117, 80959})
  void seedsThatMeetRarePathsKeepThemToo(long seed) {
    Simulation.run(new World(seed, new Coverage()), Simulation.FEW_DAEMONS);
  }

  @Test
  void aReceiveThatIsTooSmallBehindAFailedCopyIsOnlyFlushed() {
    Simulation.run(new World(33129, new Coverage()), Simulation.FEW_DAEMONS);
  }

  @Test
  @Tag("slow")
  void largerClustersKeepThemToo() {
    for (long seed = 1; seed <= 100; seed++) {
      Simulation.run(new World(seed, new Coverage()), 8);
    }
  }

  @Test
  @Tag("slow")
  void bulkThroughStagingKeepsThemToo() {
    for (long seed = 1; seed <= 40; seed++) {
      World world = new World(seed, new Coverage());
      world.plan.useBulk(world.dice);
      Simulation.run(world, 2);
    }
  }

  @Test
  @Tag("slow")
  void allToAllLeavesOneLinkPerPairOfDaemons() {
    AllToAll.run(1, 16);
  }

  @Test
  @Tag("slow")
  void aSeedReplaysIdenticallyWhetherOrNotItIsTraced() {
    Set<Long> digests = new HashSet<>();
    for (long seed = 1; seed <= 30; seed++) {
      List<String> first = new ArrayList<>();
      List<String> second = new ArrayList<>();
      long digest = digestOf(seed, null);
      assertThat(digestOf(seed, first::add)).isEqualTo(digest);
      assertThat(digestOf(seed, second::add)).isEqualTo(digest);
      assertThat(second).isNotEmpty().isEqualTo(first);
      digests.add(digest);
    }
    assertThat(digests).hasSize(30);
  }

  @Test
  void aFailureNamesItsSeedAndTheCommandThatReplaysIt() {
    World world = new World(77, new Coverage());
    world.clock.after(Clock.SECOND, () -> world.regions.get(0).memory.window(0).put(0, (byte) 0));
    assertThatThrownBy(() -> Simulation.run(world, 2))
        .hasMessageStartingWith("seed 77 failed: region")
        .hasMessageEndingWith("test/simulate --seeds 1 --from 77 --daemons 2");
  }

  @Test
  void theCommandEndsWithItsTally() {
    StringWriter output = new StringWriter();
    int status =
        new CommandLine(new Simulate())
            .setOut(new PrintWriter(output))
            .execute("--seeds", "5", "--from", "40", "--daemons", "4");
    assertThat(status).isZero();
    assertThat(output.toString()).endsWith("\n5 passed, 0 failed\n");
  }

  private static long digestOf(long seed, @Nullable Consumer<String> trace) {
    World world = new World(seed, new Coverage());
    world.trace = trace;
    Simulation.run(world, Simulation.FEW_DAEMONS);
    return world.digest();
  }
}
