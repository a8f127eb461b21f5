package io.mpxyd.provider;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.LoggerFactory;

/**
 * The library's control path under a seeded scheduler. A failure names its run, which {@code
 * -Dcontrol.seed=N} repeats with the same order of threads.
 */
class ControlPathTest {
  private static final long SEED = Long.getLong("control.seed", 1);

  private static final Logger LOG = (Logger) LoggerFactory.getLogger("io.mpxyd.daemon");
  private static final Level LEVEL_BEFORE = LOG.getLevel();

  /** The trials read the daemon's counters, and what they plant would fill its log. */
  @BeforeAll
  static void silenceTheDaemon() {
    LOG.setLevel(Level.OFF);
  }

  @AfterAll
  static void restoreItsLog() {
    LOG.setLevel(LEVEL_BEFORE);
  }

  @ParameterizedTest
  @EnumSource
  void aMishapAtSomeStepsEndsEveryCallInTimeAndLeavesNothingBehind(Script script) {
    for (Mishap mishap : EnumSet.complementOf(EnumSet.of(Mishap.NONE))) {
      long seed = SEED + mishap.ordinal();
      long steps = run(script, Mishap.NONE, seed, 0);
      new SplittableRandom(seed)
          .longs(2, 1, steps)
          .forEach(step -> run(script, mishap, seed, step));
    }
  }

  @EnabledIfSystemProperty(named = "control.everyStep", matches = "true")
  @ParameterizedTest
  @EnumSource
  void soDoesEachMishapAtEveryStep(Script script) {
    long runs = 0;
    for (Mishap mishap : EnumSet.complementOf(EnumSet.of(Mishap.NONE))) {
      long seed = SEED + mishap.ordinal();
      long steps = run(script, Mishap.NONE, seed, 0);
      for (long step = 1; step <= steps; step++, runs++) {
        run(script, mishap, seed, step);
      }
    }
    System.out.println(script + ": " + runs + " runs");
  }

  @Test
  @Tag("slow")
  void aSeedRepeatsItsRun() {
    List<Long> steps = stepsOfSeveralSeeds();

    assertThat(stepsOfSeveralSeeds()).isEqualTo(steps);
    assertThat(Set.copyOf(steps)).hasSizeGreaterThan(1);
  }

  private static List<Long> stepsOfSeveralSeeds() {
    return LongStream.range(0, 4)
        .mapToObj(seed -> run(Script.NEVER_WAIT, Mishap.PAUSE, seed, 20))
        .toList();
  }

  private static long run(Script script, Mishap mishap, long seed, long step) {
    try {
      return new ControlTrial(seed, mishap).run(script, step);
    } catch (Exception | AssertionError failure) {
      throw new AssertionError(
          "%s with %s at step %d of seed %d: %s".formatted(script, mishap, step, seed, failure),
          failure);
    }
  }
}
