package io.mpxyd.test.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.test.sim.NumberedSide.Seen;
import io.mpxyd.test.sim.core.Dice;
import io.mpxyd.test.sim.core.Violation;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Numbered pairs connect, work, fail and are reset under faults, and then must all work again. */
class NumberedSimulationTest extends SimulationTestBase {
  private final Map<Seen, Integer> seen = new EnumMap<>(Seen.class);

  @Test
  @Tag("slow")
  void fixedSeedsKeepEveryPromiseAndMeetEveryOutcome() {
    int seeds = playSeeds("numbered", 1000, this::play);

    assertThat(Seen.values())
        .allSatisfy(each -> assertThat(seen.get(each)).as(each.name()).isGreaterThan(seeds / 200));
  }

  private void play(World world) {
    Dice dice = world.dice;
    world.plan.severalRails = dice.oneIn(2);
    IntFunction<ProxySettings> drawn = world.plan.settings;
    world.plan.settings = host -> persistent(drawn.apply(host));
    Cluster cluster = new Cluster(world, dice.of(1, 2, 2, 3));
    List<NumberedProgram> programs =
        world.hosts.stream().map(host -> new NumberedProgram(world, host)).toList();
    List<NumberedSide> sides = new ArrayList<>();
    settle(world, programs, sides);
    for (int left = dice.between(1, 4); left > 0; left--) {
      NumberedSide one = new NumberedSide(dice.of(programs), seen);
      sides.add(one);
      if (!dice.oneIn(8)) {
        one.peer = new NumberedSide(dice.of(programs), seen);
        one.peer.peer = one;
        sides.add(one.peer);
      }
    }
    settle(world, programs, sides);
    world.chaos.start();
    sides.forEach(NumberedSide::begin);
    settle(world, programs, sides);
    cluster.recover();

    List<NumberedSide> survivors =
        sides.stream()
            .filter(side -> side.program.isAlive() && side.peer.program.isAlive())
            .toList();
    survivors.forEach(NumberedSide::end);
    settle(world, programs, sides);
    survivors.forEach(NumberedSide::begin);
    settle(world, programs, sides);
    survivors.forEach(side -> Violation.unless(side.hasSucceeded(), side, "it has not recovered"));

    programs.forEach(NumberedProgram::hangUp);
    cluster.finish();
    programs.forEach(NumberedProgram::recycle);
  }

  /** With retries enough that no lost message excuses a failure once a connection has stood. */
  private static ProxySettings persistent(ProxySettings drawn) {
    return new ProxySettings(
        drawn.txDepth(),
        drawn.rxDepth(),
        drawn.segmentBytes(),
        drawn.requestTimeoutMs(),
        drawn.replyTimeoutMs(),
        16,
        false);
  }

  private static void settle(
      World world, List<NumberedProgram> programs, List<NumberedSide> sides) {
    world.runUntilNone(
        () ->
            Stream.concat(
                    programs.stream().filter(NumberedProgram::isBusy),
                    sides.stream().filter(side -> !side.isFinished()))
                .findFirst());
  }
}
