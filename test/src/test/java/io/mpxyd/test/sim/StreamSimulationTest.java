package io.mpxyd.test.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.test.sim.StreamSide.Seen;
import io.mpxyd.test.sim.core.Clock;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Streams cross, grow and end in each way under faults. None may lose a byte and end in order. */
class StreamSimulationTest extends SimulationTestBase {
  private final Map<Seen, Integer> seen = new EnumMap<>(Seen.class);

  @Test
  @Tag("slow")
  void fixedSeedsKeepEveryPromiseAndMeetEveryOutcome() {
    int seeds = playSeeds("streams", 300, this::play);

    assertThat(Seen.values())
        .allSatisfy(each -> assertThat(seen.get(each)).as(each.name()).isGreaterThan(seeds / 200));
  }

  private void play(World world) {
    world.plan.severalRails = world.dice.oneIn(2);
    Cluster cluster = new Cluster(world, world.dice.of(1, 2, 2, 3));
    List<StreamSide> sides = new ArrayList<>();
    for (int left = 2 * world.dice.between(1, 3); left > 0; left--) {
      sides.add(new StreamSide(world, world.dice.of(world.hosts), left, seen));
    }
    settle(world, sides);
    sides.forEach(StreamSide::prepare);
    settle(world, sides);
    world.chaos.start();
    for (int i = 0; i < sides.size(); i += 2) {
      sides.get(i).peer = sides.get(i + 1);
      sides.get(i + 1).peer = sides.get(i);
      sides.get(i).connect();
    }
    settle(world, sides);
    cluster.recover();
    settle(world, sides);
    sides.forEach(StreamSide::hangUp);
    world.runFor(Plan.FABRIC_TIMEOUT_MS * Clock.MILLISECOND);
    cluster.finish();
  }

  /** The time for the work starts again with each byte, as the network's buffers are tiny. */
  private static void settle(World world, List<StreamSide> sides) {
    while (!sides.stream().allMatch(StreamSide::isFinished)) {
      long before = progress(sides);
      world.runUntilNone(
          () ->
              progress(sides) > before
                  ? Optional.empty()
                  : sides.stream().filter(side -> !side.isFinished()).findFirst());
    }
  }

  private static long progress(List<StreamSide> sides) {
    return sides.stream().mapToLong(StreamSide::progress).sum();
  }
}
