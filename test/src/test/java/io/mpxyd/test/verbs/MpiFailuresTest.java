package io.mpxyd.test.verbs;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What the other ranks see of a rank that is killed, and of a host that is lost. */
@Tag("slow")
class MpiFailuresTest extends SystemTestBase {
  private static final Duration TIMEOUT = Duration.ofSeconds(6);

  /** For the error's way from the daemon through the rank and its launcher. */
  private static final Duration REPORTING = Duration.ofSeconds(2);

  private static final Pattern ERROR =
      Pattern.compile("UCX +ERROR|Fatal error|completion with error");

  private static Nodes nodes;

  @BeforeAll
  static void start(@TempDir Path folder) throws Exception {
    nodes = new Nodes(folder);
    nodes.start(2, "fabric_timeout_ms " + TIMEOUT.toMillis());
  }

  @AfterAll
  static void stop() throws Exception {
    if (nodes != null) {
      nodes.close();
    }
  }

  @ParameterizedTest
  @MethodSource("io.mpxyd.test.verbs.MpiTest#oneOrAll")
  void aKilledRankEndsTheJobAndLeavesNothing(Mpi mpi) throws Exception {
    Program job = closeLater(nodes.run(1, "! " + mpi.job(nodes, 2, 2, "for-ever")));
    long rank = Long.parseLong(job.awaitErr("rank 3 is process (\\d+)"));

    ProcessHandle.of(rank).orElseThrow().destroyForcibly();

    assertThat(job.awaitExit(TIMEOUT)).as("ended, after: %s", job.err()).isTrue();
    job.exits(0);
    nodes.awaitEmptyDaemons();
  }

  /** MPICH on libfabric is told too, but can go on waiting. The manual says so. */
  static Stream<Mpi> onUcx() {
    return MpiTest.oneOrAll().stream().filter(mpi -> mpi != Mpi.CONDA_MPICH_ON_LIBFABRIC);
  }

  /** The launcher's own connection is silent too, so only the daemon can tell the ranks. */
  @ParameterizedTest
  @MethodSource("onUcx")
  void aLostHostGivesItsPeersAnErrorAndLeavesNothing(Mpi mpi) throws Exception {
    Program job = closeLater(nodes.run(1, mpi.job(nodes, 2, 2, "for-ever")));
    job.awaitErr("rank 3 is process (\\d+)");
    assertThat(job.out() + job.err()).doesNotContainPattern(ERROR);

    nodes.hosts.networks.run(2, "ip link set wire down");
    try {
      soon()
          .atMost(TIMEOUT.plus(REPORTING))
          .untilAsserted(() -> assertThat(job.out() + job.err()).containsPattern(ERROR));
    } finally {
      nodes.endProcessesOn(1);
      nodes.endProcessesOn(2);
      nodes.awaitEmptyDaemons();
      nodes.hosts.networks.run(2, "ip link set wire up");
    }
  }
}
