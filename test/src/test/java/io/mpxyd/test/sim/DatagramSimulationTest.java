package io.mpxyd.test.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.test.sim.DatagramSide.Seen;
import io.mpxyd.test.sim.core.Clock;
import io.mpxyd.test.sim.core.Violation;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Datagrams cross under faults, which may lose them. Before and afterwards none may be lost. */
class DatagramSimulationTest extends SimulationTestBase {
  private final Map<Seen, Integer> seen = new EnumMap<>(Seen.class);

  @Test
  @Tag("slow")
  void fixedSeedsKeepEveryPromiseAndMeetEveryOutcome() {
    int seeds = playSeeds("datagrams", 500, this::play);

    assertThat(Seen.values())
        .allSatisfy(each -> assertThat(seen.get(each)).as(each.name()).isGreaterThan(seeds / 200));
  }

  private void play(World world) {
    world.plan.severalRails = world.dice.oneIn(2);
    Cluster cluster = new Cluster(world, world.dice.of(1, 2, 2, 3));
    List<NumberedProgram> programs =
        world.hosts.stream().map(host -> new NumberedProgram(world, host)).toList();
    List<DatagramSide> sides = new ArrayList<>();
    settle(world, programs, sides);
    for (int left = world.dice.between(2, 5); left > 0; left--) {
      sides.add(new DatagramSide(world.dice.of(programs), sides, seen));
    }
    settle(world, programs, sides);

    boolean faultsFirst = world.dice.oneIn(2);
    if (faultsFirst) {
      world.chaos.start();
    }
    sides.forEach(DatagramSide::begin);
    settle(world, programs, sides);
    if (!faultsFirst) {
      playWithoutLoss(world, programs, sides);
      world.chaos.start();
    }
    sides.forEach(DatagramSide::startRound);
    settle(world, programs, sides);
    cluster.recover();
    sides.forEach(DatagramSide::endRound);

    playWithoutLoss(world, programs, sides);
    programs.forEach(NumberedProgram::hangUp);
    rest(world);
    cluster.finish();
    programs.forEach(NumberedProgram::recycle);
  }

  private static void playWithoutLoss(
      World world, List<NumberedProgram> programs, List<DatagramSide> sides) {
    sides.forEach(DatagramSide::startRound);
    settle(world, programs, sides);
    rest(world);
    for (DatagramSide side : sides) {
      Violation.unless(
          side.deaf || !side.program.isAlive() || side.endRound(), side, "a datagram was lost");
    }
  }

  /** Nothing shows the senders that their datagrams are still on their way. */
  private static void rest(World world) {
    world.runFor(Plan.FABRIC_TIMEOUT_MS * Clock.MILLISECOND);
  }

  private static void settle(
      World world, List<NumberedProgram> programs, List<DatagramSide> sides) {
    world.runUntilNone(
        () ->
            Stream.concat(
                    programs.stream().filter(NumberedProgram::isBusy),
                    sides.stream().filter(side -> !side.isFinished()))
                .findFirst());
  }
}
