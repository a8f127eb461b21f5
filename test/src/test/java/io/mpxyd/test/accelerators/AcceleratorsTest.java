package io.mpxyd.test.accelerators;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.Relay;
import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs mcm-verbs/test/accel and examples/cuda, with no GPU. */
@Tag("slow")
class AcceleratorsTest extends SystemTestBase {
  private static final Path SOURCES = Program.ROOT.resolve("mcm-verbs/src");
  private static final Path NVCC = Path.of("/opt/mpxyd-tests/cuda/bin/nvcc");
  private static final String ALLOWED = "limit_watched_rings 6";

  /** Longer than the tests wait, so nothing that they see is the time-out's doing. */
  private static final String NO_TIMEOUT = "fabric_timeout_ms 100000";

  private static final int WORKERS = 3;
  private static final int CUTS = 10;

  @TempDir static Path built;

  private Relay relay;
  private Host near;
  private Host far;
  private Program dialler;
  private Program acceptor;

  @BeforeAll
  static void build() throws Exception {
    assumeTrue(System.getenv("CI") != null || Files.exists(Path.of("/usr/bin/cc")), "needs cc");
    run(Program.ROOT.resolve("mcm-verbs/build"), built, "accel");
    compile("confined", "confined", "-L" + built, "-lmpxy-accel", "-Wl,-rpath," + built);
    compile("contention", "contention", "-fsanitize=thread");
  }

  @Test
  void confinedProcessesLoseRepeatAndReorderNothingWhileLinksAreCut() throws Exception {
    startAcrossTwoDaemons(false);
    Random random = new Random(6868);

    for (int cut = 0; cut < CUTS; cut++) {
      relay.cutAfter(20_000 + random.nextInt(200_000));
      Program.soon().until(() -> !relay.isCutDue() || !dialler.isAlive() || !acceptor.isAlive());
    }
    dialler.signal("USR1");
    acceptor.signal("USR1");

    assertWorkersEnd(dialler, "finished");
    assertWorkersEnd(acceptor, "finished");
    assertThat(tally(dialler, "sent")).isPositive().isEqualTo(tally(acceptor, "checked"));
    assertThat(tally(acceptor, "sent")).isPositive().isEqualTo(tally(dialler, "checked"));
    assertThat(near.count(Counter.LINKS_CUT)).isGreaterThanOrEqualTo(CUTS / 2);
    dialler.signal("USR2");
    assertThat(dialler.awaitErr("close: (.*)")).isEqualTo("Success");
  }

  @Test
  void aKilledDaemonEndsTheWaitsOnBothSides() throws Exception {
    startAcrossTwoDaemons(true);
    Program.soon().until(() -> relay.carried() > 200_000);

    far.process().signal("KILL");

    assertWorkersEnd(acceptor, "daemon gone");
    far.launch();
    assertWorkersEnd(dialler, "disconnected");
    assertThat(dialler.awaitErr("(restarted)")).isNotEmpty();
  }

  @Test
  void statShowsTheRingsAndTheHostsCloseEndsTheWaitsOnBothSides() throws Exception {
    Host host = closeLater(Host.configured(ALLOWED)).embed();
    acceptor = confined(host);
    String port = acceptor.awaitErr("listening on (\\d+)");
    assertThat(run(Program.ROOT.resolve("bin/mpxy"), "stat", "--json", "--socket", host.socket))
        .contains("\"watched_rings\":3");
    dialler = confined(host, port);
    dialler.awaitErr("working");
    acceptor.awaitErr("working");

    dialler.signal("USR2");

    assertWorkersEnd(dialler, "closed");
    assertWorkersEnd(acceptor, "disconnected");
  }

  @Test
  void byDefaultTheDaemonRefusesAndNamesTheKey() throws Exception {
    Host host = closeLater(Host.configured()).embed();

    assertThat(confined(host).exits(2).err()).contains("raise limit_watched_rings");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 16})
  void theThreadSanitizerFindsNoRaceAtThatDepth(int depth) throws Exception {
    Program contention = sanitized("contention", depth).exits(0);

    assertThat(contention.err()).isEmpty();
    assertThat(contention.out()).endsWith(" completed\n");
  }

  @Test
  void itFindsOneWhenTheHeadersAdditionsAreRelaxed() throws Exception {
    compile(
        "contention", "relaxed", "-fsanitize=thread", "-U__ATOMIC_ACQ_REL", "-D__ATOMIC_ACQ_REL=0");

    assertThat(sanitized("relaxed", 16).exits(66).err()).contains("data race");
  }

  @Test
  void theHeaderNeedsNoLibrary() throws Exception {
    Path object = built.resolve("freestanding.o");
    String flags = "-std=c11 -ffreestanding -nostdinc -isystem $(cc -print-file-name=include)";
    String command = "cc " + flags + " -O2 -fkeep-inline-functions -c -x c \"$0\" -o \"$1\"";

    run("sh", "-c", command, SOURCES.resolve("accel/device.h"), object);

    assertThat(run("nm", object))
        .contains("mpxy_post", "mpxy_poll")
        .doesNotContainPattern(" U (?!__aarch64_)");
  }

  @Test
  void nvccBuildsTheExampleWhichChecksItsData() throws Exception {
    assumeTrue(System.getenv("CI") != null || Files.exists(NVCC), "needs nvcc");

    assertThat(run("env", "NVCC=" + NVCC, Program.ROOT.resolve("examples/cuda/run"), 50))
        .contains("sent by the host", "sent by the kernel", "million a second")
        .endsWith("all data checked\n");
  }

  private void startAcrossTwoDaemons(boolean farIsAProcess) throws Exception {
    relay = closeLater(new Relay());
    near = closeLater(Host.networked(ALLOWED, NO_TIMEOUT)).embed();
    InetSocketAddress address = Host.freeAddress();
    far =
        closeLater(
            Host.configured(
                ALLOWED,
                NO_TIMEOUT,
                "fabric_listen " + IpAddresses.format(address),
                "fabric_alias " + relay.address(),
                "fabric_peers " + relay.address()));
    relay.leadTo(address);
    acceptor = confined(farIsAProcess ? far.launch() : far.embed());
    dialler = confined(near, acceptor.awaitErr("listening on (\\d+)"), "127.0.0.1", relay.port());
    dialler.awaitErr("working");
    acceptor.awaitErr("working");
  }

  private Program confined(Host host, Object... arguments) throws Exception {
    List<Object> command = new ArrayList<>(List.of("env", "MPXYD_SOCKET=" + host.ready().socket));
    command.add(built.resolve("confined"));
    command.addAll(List.of(arguments));
    return closeLater(Program.start(command.toArray()));
  }

  // The thread sanitizer cannot start where the kernel spreads mappings as widely as it now may.
  private Program sanitized(String name, int depth) throws Exception {
    String options = "TSAN_OPTIONS=atexit_sleep_ms=0:halt_on_error=1";
    return closeLater(Program.start("env", options, "setarch", "-R", built.resolve(name), depth));
  }

  private static void assertWorkersEnd(Program side, String end) {
    side.awaitErr("checked");
    assertThat(side.out()).as(side.err()).isEqualTo((end + "\n").repeat(WORKERS));
  }

  private static long tally(Program side, String what) {
    return Long.parseLong(side.awaitErr(what + " (\\d+)"));
  }

  private static void compile(String source, String name, String... flags) throws Exception {
    List<Object> command =
        new ArrayList<>(List.of("cc -std=c11 -D_GNU_SOURCE -O2 -g -Wall -Wextra".split(" ")));
    command.add(Program.ROOT.resolve("mcm-verbs/test/accel/" + source + ".c"));
    command.addAll(List.of("-Werror", "-pthread", "-I" + SOURCES, "-o", built.resolve(name)));
    command.addAll(List.of(flags));
    run(command.toArray());
  }

  private static String run(Object... command) throws Exception {
    try (Program program = Program.start(command)) {
      return program.exits(0).out();
    }
  }
}
