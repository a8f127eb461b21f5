package io.mpxyd.test.verbs;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The two libraries' own test programs, Debian's and conda-forge's, between two hosts. */
@Tag("slow")
class UcxAndLibfabricTest extends SystemTestBase {
  private static final String CONDA = Mpi.CONDA + "mpich/";
  private static final int COUNT = 100;

  private static Nodes nodes;
  private static int nextPort = 21000;

  @BeforeAll
  static void start(@TempDir Path folder) throws Exception {
    need(Files.isDirectory(Path.of(CONDA)), CONDA);
    nodes = new Nodes(folder);
    nodes.start(2, "");
  }

  @AfterAll
  static void stop() throws Exception {
    if (nodes != null) {
      nodes.close();
    }
  }

  static List<StockProgram> cases() {
    List<StockProgram> all = new ArrayList<>();
    for (String folder : List.of("", CONDA + "bin/")) {
      String program = "mpxy run " + folder + "ucx_perftest -p PORT";
      for (String test :
          List.of(
              "tag_bw -s 64",
              "tag_bw -s 262144",
              "ucp_put_bw -s 65536",
              "ucp_get -s 65536",
              "ucp_fadd -s 8",
              "fadd -d mpxy0:1 -x rc_verbs -s 8",
              "cswap -d mpxy0:1 -x rc_verbs -s 8")) {
        if (!Mpi.FULL && !folder.isEmpty() && test.startsWith("ucp_fadd")) {
          continue; // It takes milliseconds for each, also over TCP.
        }
        long bytes = COUNT * Long.parseLong(test.replaceAll(".* ", ""));
        String both = "%s -f -w 10 -n %d -t %s".formatted(program, COUNT, test);
        all.add(new StockProgram(both, both + " node1", bytes, " " + COUNT + " +[0-9]"));
      }
    }
    // conda-forge has libfabric without its programs.
    for (String library : List.of("", "LD_PRELOAD=" + CONDA + "lib/libfabric.so.1 ")) {
      for (String provider : List.of("verbs -e msg", "'verbs;ofi_rxm' -e rdm")) {
        String both = "%smpxy run fi_pingpong -c -S 65536 -I %d -p %s";
        both = both.formatted(library, COUNT, provider);
        all.add(
            new StockProgram(
                both + " -B PORT", both + " -P PORT node1", 2 * COUNT * 65536, "64k +100 +=100"));
      }
    }
    return all;
  }

  @ParameterizedTest
  @MethodSource("cases")
  void itPassesAndItsPayloadGoesThroughTheDaemons(StockProgram program) throws Exception {
    int port = nextPort++;
    long bytes = nodes.bytesBetweenHosts();
    long requests = nodes.hosts.count(2, Counter.REQUESTS_DONE);

    Program server = closeLater(nodes.run(1, program.server().replace("PORT", "" + port)));
    soon().until(() -> !server.isAlive() || nodes.hosts.listens(1, port));
    Program client = closeLater(nodes.run(2, program.client().replace("PORT", "" + port)));

    assertThat(client.exits(0).out()).containsPattern(program.success());
    assertThat(server.exits(0).out() + server.err() + client.out() + client.err())
        .doesNotContainPattern("UCX +(WARN|ERROR)|error|mpxy0: ");
    if (program.client().matches(".*(fadd|cswap).*")) { // These count as requests, not as bytes.
      assertThat(nodes.hosts.count(2, Counter.REQUESTS_DONE) - requests).isGreaterThan(COUNT);
    } else {
      assertThat(nodes.bytesBetweenHosts() - bytes).isGreaterThanOrEqualTo(program.payloadBytes());
    }
  }
}
