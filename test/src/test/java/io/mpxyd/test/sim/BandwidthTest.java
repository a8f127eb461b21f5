package io.mpxyd.test.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.config.Allowance;
import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.daemon.fabric.tcp.LinkSizes;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.test.sim.core.Clock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.assertj.core.data.Percentage;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The bandwidth limit and the turns on a link, in simulated time. */
@Tag("slow")
class BandwidthTest extends SimulationTestBase {
  private static final long LIMIT = 100_000_000;
  private static final long NONE = Allowance.NONE;
  private static final Percentage TENTH = Percentage.withPercentage(10);

  private final World world = new World(1, new Coverage());
  private final List<Flood> floods = new ArrayList<>();
  private Cluster cluster;
  private Host near;
  private Host far;

  @BeforeEach
  void planBulk() {
    Plan plan = world.plan;
    plan.inRuns = false;
    plan.steadyLinks = true;
    plan.messageBytes = 32 << 10;
    plan.mostRequests = 0;
    plan.regionBytes = 12 << 20;
    plan.sendDepths = new int[] {64};
    plan.receiveDepths = new int[] {1};
    plan.socketBytes = 1 << 16;
    plan.latencyNanos = 100 * Clock.MICROSECOND;
    plan.settings = daemon -> ProxySettings.DEFAULTS;
    plan.linkSizes = () -> LinkSizes.DEFAULT;
    plan.requestBudget = 1 << 20;
  }

  @ParameterizedTest(name = "opcode {0}, {1} endpoints, {2} bytes")
  @CsvSource({"0, 1, 1048576", "4, 1, 1048576", "0, 1, 2000", "0, 100, 16384", "4, 100, 16384"})
  void aLimitOf100MbHoldsWithinATenthOverAnyTwoSeconds(int opcode, int endpoints, int bytes) {
    world.plan.messageBytes = bytes;
    startDaemons();
    Administrator.limit(near, LIMIT, NONE);
    flood(program(near, 1), program(far, 9), endpoints, opcode);
    world.runFor(5 * Clock.SECOND); // An idle time must earn no burst.

    start();

    assertThat(ratesOver(2000)[0]).isCloseTo(LIMIT, TENTH);
    assertThat(ratesOver(2000)[0]).isCloseTo(LIMIT, TENTH);
  }

  @ParameterizedTest
  @ValueSource(ints = {Opcode.WRITE, Opcode.READ})
  void itHoldsOnVerbs(int opcode) {
    world.plan.verbs = true;
    world.plan.messageBytes = 8192;
    startDaemons();
    Administrator.limit(near, 1_000_000, 1_000_000);
    flood(program(near, 1), program(far, 9), 3, opcode);

    start();

    assertThat(world.coverage.of(Sight.VERBS_CONNECTION)).isEqualTo(3);
    assertThat(ratesOver(2000)[0]).isCloseTo(1_000_000, TENTH);
  }

  @Test
  void aUsersClientsShareItsLimitAndEachChangeAppliesUnderTraffic() {
    startDaemons();
    Program server = program(far, 9);
    flood(program(near, 1), server, 1, Opcode.WRITE);
    flood(program(near, 1), server, 1, Opcode.READ);
    flood(program(near, 2), server, 1, Opcode.WRITE);
    start();

    for (long[] limit :
        new long[][] {{20_000_000, 30_000_000}, {1_000_000, NONE}, {NONE, 10_000_000}}) {
      Administrator.limit(near, limit[0], limit[1]);
      ratesOver(50);
      double[] rates = ratesOver(1000);
      assertThat(rates[0]).isCloseTo(Math.min(limit[0], limit[1] / 2), TENTH);
      assertThat(rates[1]).isCloseTo(Math.min(limit[0], limit[1] / 2), TENTH);
      assertThat(rates[2]).isCloseTo(Math.min(limit[0], limit[1]), TENTH);
    }
    Administrator.limit(near, 1024, 1024);
    ratesOver(50);
    Administrator.limit(near, NONE, NONE);
    assertThat(Arrays.stream(ratesOver(50)).min().orElseThrow()).isGreaterThan(50_000_000);
  }

  /** The other reads from the limited host, so the data of both crosses the link the same way. */
  @Test
  void anUnlimitedClientBesideItGetsAllTheRestOfTheLink() {
    startDaemons();
    Administrator.limit(near, LIMIT, LIMIT);
    Program limited = program(near, 1);
    flood(program(far, 2), program(near, 1), 1, Opcode.READ);
    Flood beside = new Flood(limited, program(far, 9), 10, Opcode.WRITE);
    start();
    double alone = ratesOver(300)[0];

    floods.add(beside);
    beside.start();
    beside.bytesPerSecond();
    double[] rates = ratesOver(500);

    assertThat(alone).isGreaterThan(3 * LIMIT);
    assertThat(rates[1]).isCloseTo(LIMIT, TENTH);
    assertThat(rates[0] + rates[1]).isGreaterThan(0.95 * alone);
  }

  @ParameterizedTest
  @ValueSource(ints = {Opcode.WRITE, Opcode.READ})
  void aUserGainsNothingByManyClients(int opcode) {
    world.plan.regionBytes = 2 << 20;
    startDaemons();
    Program server = program(far, 9);
    for (int client = 0; client <= 6; client++) {
      flood(program(near, Math.min(client, 1) + 1), server, 1, opcode);
    }
    start();

    double[] rates = ratesOver(300);

    assertThat(2 * rates[0]).isCloseTo(Arrays.stream(rates).sum(), TENTH);
  }

  @Test
  void readsTakeTheTurnsOfTheProgramThatAsksAndNotThoseOfTheOneThatIsRead() {
    startDaemons();
    Program server = program(far, 1);
    flood(program(near, 1), server, 1, Opcode.READ);
    flood(program(near, 1), server, 20, Opcode.READ);
    flood(server, program(near, 1), 1, Opcode.WRITE);
    start();

    double[] rates = ratesOver(300);

    assertThat(rates[1]).isCloseTo(rates[0], TENTH);
    assertThat(rates[2]).isCloseTo(rates[0], TENTH);
  }

  @Test
  void watchedRingsGetAnEqualTurn() {
    startDaemons();
    Program server = program(far, 9);
    flood(program(near, 1), server, 1, Opcode.WRITE);
    world.plan.watched = () -> true;
    flood(program(near, 2), server, 10, Opcode.WRITE);
    start();

    double[] rates = ratesOver(300);

    assertThat(near.count(Counter.WATCHED_LOOKS)).isPositive();
    assertThat(rates[1]).isPositive().isCloseTo(rates[0], TENTH);
  }

  @Test
  void idleWatchedRingsAreLookedAtLessAndLessOftenAndFreedOnesNever() {
    startDaemons();
    world.plan.watched = () -> true;
    Program program = new Program(world, near, ready -> {});

    assertThat(looksOver(20)).isGreaterThan(30);
    assertThat(looksOver(200)).isBetween(25L, 60L);
    looksOver(1000);
    assertThat(looksOver(1600)).isBetween(95L, 100L);
    program.leave();
    looksOver(100);
    assertThat(looksOver(1000)).isZero();
  }

  private long looksOver(long millis) {
    long before = near.count(Counter.WATCHED_LOOKS);
    world.runFor(millis * Clock.MILLISECOND);
    return near.count(Counter.WATCHED_LOOKS) - before;
  }

  private void startDaemons() {
    cluster = new Cluster(world, 2);
    near = world.hosts.get(0);
    far = world.hosts.get(1);
  }

  private Program program(Host host, int uid) {
    world.plan.users = number -> uid;
    Program program = new Program(world, host, ready -> {});
    cluster.settle();
    return program;
  }

  private void flood(Program from, Program to, int endpoints, int opcode) {
    floods.add(new Flood(from, to, endpoints, opcode));
  }

  private void start() {
    cluster.settle();
    floods.forEach(Flood::start);
    floods.forEach(Flood::bytesPerSecond);
  }

  private double[] ratesOver(long millis) {
    world.runFor(millis * Clock.MILLISECOND);
    return floods.stream().mapToDouble(Flood::bytesPerSecond).toArray();
  }
}
