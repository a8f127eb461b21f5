package io.mpxyd.test.verbs;

import static io.mpxyd.test.tools.Program.soon;
import static io.mpxyd.test.verbs.Nodes.finish;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Unchanged MPI jobs of four ranks on two hosts. */
@Tag("slow")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class MpiTest extends SystemTestBase {
  private static final int CUTS = 5;

  private static Nodes nodes;

  @BeforeAll
  static void start(@TempDir Path folder) throws Exception {
    nodes = new Nodes(folder);
    nodes.start(2, "");
  }

  @AfterEach
  void nothingIsLeftInADaemon() {
    nodes.awaitEmptyDaemons();
  }

  @AfterAll
  static void stop() throws Exception {
    if (nodes != null) {
      nodes.close();
    }
  }

  static List<Mpi> oneOrAll() {
    return Mpi.FULL ? List.of(Mpi.values()) : List.of(Mpi.DEBIAN_MPICH);
  }

  @ParameterizedTest
  @EnumSource
  void everyKindOfCallGivesTheRightResult(Mpi mpi) throws Exception {
    passes(mpi.job(nodes, 2, 2, "calls " + (64 << 20)));
  }

  /** Two ranks together use more buffers than one user may have regions. */
  @ParameterizedTest
  @MethodSource("oneOrAll")
  void thousandsOfBuffersThatComeAndGoFitTheDefaultLimits(Mpi mpi) throws Exception {
    long registered = nodes.count(Counter.MCM_MR_CREATE);
    int buffers = Mpi.FULL ? 17_000 : 2000;
    String job = mpi.job(nodes, 2, 2, "buffers " + buffers);
    String uncopied = "UCX_RNDV_THRESH=8k FI_OFI_RXM_BUFFER_SIZE=8192 FI_OFI_RXM_SAR_LIMIT=8192 ";

    passes(uncopied + job);

    assertThat(nodes.count(Counter.MCM_MR_CREATE) - registered).isGreaterThan(4L * buffers);
    assertThat(nodes.count(Counter.LIMITS_REACHED)).isZero();
  }

  @ParameterizedTest
  @MethodSource("oneOrAll")
  void ranksOfOneHostKeepTheirSharedMemory(Mpi mpi) throws Exception {
    long before = nodes.count(Counter.BYTES_IN);

    String said = finish(closeLater(nodes.run(1, mpi.job(nodes, 1, 2, "buffers 100"))));

    assertThat(nodes.count(Counter.BYTES_IN) - before).isLessThan(crossed(said) / 100);
  }

  @ParameterizedTest
  @EnumSource
  void aJobThatCannotUseTheDaemonsFailsInsteadOfUsingTcp(Mpi mpi) throws Exception {
    String job = mpi.job(nodes, 2, 1, "calls 1").replace(" ./", " env MPXYD_SOCKET=/none ./");

    Program run = closeLater(nodes.run(1, "! " + job));

    // Open MPI 5's launcher now and then stays, after it has reported the failure.
    soon().until(() -> !run.isAlive() || run.err().contains("prterun has exited due to"));
    if (!run.isAlive()) {
      run.exits(0);
    }
    assertThat(run.out() + run.err()).contains("/none").doesNotContain("all is right");
  }

  @Test
  void lammpsEndsWithTheSameBitsAsOverTcpAlsoIfTheLinkIsCutFiveTimes() throws Exception {
    OrdinaryUser.needs("lmp");
    Files.copy(Nodes.RESOURCES.resolve("argon.lammps"), nodes.user.home.resolve("argon"));
    String lammps = Mpi.DEBIAN_OPEN_MPI.command(2, 2, "lmp -in argon -log none -var result ");
    long before = nodes.bytesBetweenHosts();
    finish(closeLater(nodes.run(1, lammps.replace("mpxy run ", "") + "tcp")));
    assertThat(nodes.bytesBetweenHosts()).isEqualTo(before);
    Path expected = nodes.user.home.resolve("tcp");
    assertThat(Files.readAllLines(expected)).hasSizeGreaterThan(4000);

    finish(closeLater(nodes.run(1, lammps + "whole")));
    // In each step, four faces between the hosts each pass the positions of over 500 atoms.
    assertThat(nodes.bytesBetweenHosts() - before).isGreaterThan(400L * 4 * 500 * 3 * Double.BYTES);
    assertThat(nodes.user.home.resolve("whole")).hasSameBinaryContentAs(expected);

    runWithCuts(lammps + "cut");
    assertThat(nodes.user.home.resolve("cut")).hasSameBinaryContentAs(expected);
  }

  /** The job can send only so much before each cut, and so cannot finish ahead of them. */
  private void runWithCuts(String command) throws Exception {
    String renew =
        "nft add table ip cut ; delete table ip cut ; add table ip cut { chain out { type filter"
            + " hook output priority 0 ; ip length > 1000 quota over 3 mbytes reject with tcp"
            + " reset ; } ; }";
    long cuts = nodes.hosts.count(2, Counter.LINKS_CUT);
    long resumed = nodes.count(Counter.CONNECTIONS_RESUMED);
    Program job = null;
    try {
      for (int cut = 1; cut <= CUTS; cut++) {
        long arrived = nodes.hosts.count(1, Counter.BYTES_IN);
        nodes.hosts.networks.run(2, renew);
        job = job == null ? closeLater(nodes.run(1, command)) : job;
        soon().until(() -> nodes.hosts.count(1, Counter.BYTES_IN) > arrived + (1 << 20));
        long wanted = cuts + cut;
        soon().until(() -> nodes.hosts.count(2, Counter.LINKS_CUT) >= wanted);
      }
    } finally {
      nodes.hosts.networks.run(2, "nft delete table ip cut");
    }
    finish(job);
    assertThat(nodes.count(Counter.CONNECTIONS_RESUMED) - resumed).isGreaterThanOrEqualTo(CUTS);
  }

  private void passes(String job) throws Exception {
    long before = nodes.bytesBetweenHosts();

    Program run = closeLater(nodes.run(1, job));

    long payload = crossed(finish(run));
    assertThat(run.out() + run.err()).doesNotContainPattern("UCX +(WARN|ERROR)|mpxy0: ");
    assertThat(nodes.bytesBetweenHosts() - before).isGreaterThanOrEqualTo(payload);
  }

  static long crossed(String output) {
    assertThat(output).contains("all is right");
    return Long.parseLong(output.replaceAll("(?s).*all is right, and (\\d+) bytes.*", "$1"));
  }
}
