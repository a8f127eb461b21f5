package io.mpxyd.test.verbs;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.protocol.stat.Row;
import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An all-to-all on four daemons, of 8 ranks and of 32. It would starve a test beside it. */
@EnabledIfSystemProperty(named = "mpi.full", matches = "true")
@Tag("slow")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class MpiScaleTest extends SystemTestBase {
  private static final int HOSTS = 4;
  private static final int SHARE_BYTES = 16 << 10;

  /** The memory is the daemons' own, and all that the ranks share with them. */
  private record Cost(long ends, long bytes, long millis) {}

  @ParameterizedTest
  @EnumSource(names = {"DEBIAN_OPEN_MPI", "CONDA_OPEN_MPI"})
  void memoryAndTimeGrowNoFasterThanTheConnections(Mpi mpi, @TempDir Path folder) throws Exception {
    Nodes nodes = closeLater(new Nodes(folder)).start(HOSTS, "");

    Cost few = allToAll(nodes, mpi, 2);
    Cost many = allToAll(nodes, mpi, 8);

    System.out.printf("%s: 8 ranks %s, 32 ranks %s%n", mpi, few, many);
    assertThat(many.bytes() / many.ends()).isLessThanOrEqualTo(few.bytes() / few.ends());
    assertThat(many.millis() * few.ends()).isLessThanOrEqualTo(few.millis() * many.ends());
  }

  private Cost allToAll(Nodes nodes, Mpi mpi, int ranksEach) throws Exception {
    String command = mpi.job(nodes, HOSTS, ranksEach, "all-to-all");
    command = command.replace(" -n ", " --bind-to none -n "); // There are more ranks than cores.
    long before = nodes.bytesBetweenHosts();
    long start = System.nanoTime();
    Program job = closeLater(nodes.run(1, command));
    soon().atMost(Nodes.LONGEST_JOB).until(() -> !job.isAlive() || job.err().contains("exchanged"));
    long millis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
    long ends = 0;
    long bytes = 0;
    for (int host = 1; host <= HOSTS; host++) {
      ends +=
          nodes.hosts.rows(host, Row.Endpoint.class).stream()
              .filter(row -> row.peer().startsWith("192."))
              .count();
      bytes +=
          nodes.hosts.rows(host, Row.Budget.class).stream()
              .filter(row -> row.resource().matches("heap_bytes|address_bytes"))
              .mapToLong(Row.Budget::used)
              .sum();
    }
    Path go = Files.createFile(nodes.user.home.resolve("go"));
    assertThat(Nodes.finish(job)).contains("all is right");
    Files.delete(go);
    nodes.awaitEmptyDaemons();
    long pairs = (long) HOSTS * ranksEach * (HOSTS - 1) * ranksEach;
    assertThat(ends).isGreaterThanOrEqualTo(pairs);
    assertThat(nodes.bytesBetweenHosts() - before).isGreaterThanOrEqualTo(pairs * SHARE_BYTES);
    return new Cost(ends, bytes, millis);
  }
}
