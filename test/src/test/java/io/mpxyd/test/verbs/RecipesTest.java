package io.mpxyd.test.verbs;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the commands of docs/recipes.md. */
@Tag("slow")
class RecipesTest extends SystemTestBase {
  private static Nodes nodes;

  @BeforeAll
  static void start(@TempDir Path folder) throws Exception {
    nodes = new Nodes(folder);
    nodes.start(2, "");
  }

  @AfterAll
  static void stop() throws Exception {
    if (nodes != null) {
      nodes.close();
    }
  }

  @Test
  void anMpiJobOnTwoHosts() throws Exception {
    Path home = nodes.user.home;
    Mpi.DEBIAN_OPEN_MPI.job(nodes, 2, 2, "");
    Files.createSymbolicLink(home.resolve("job"), home.resolve(Mpi.DEBIAN_OPEN_MPI.name()));
    long before = nodes.bytesBetweenHosts();

    String said = run(1, quoted("(mpxy run mpirun .*)") + " buffers 10");

    assertThat(nodes.bytesBetweenHosts() - before).isGreaterThanOrEqualTo(MpiTest.crossed(said));
  }

  @Test
  void aContainerWithNoNetwork() throws Exception {
    Files.copy(Nodes.RESOURCES.resolve("docker"), nodes.user.home.resolve("docker"));
    long before = nodes.bytesBetweenHosts();
    Program server = closeLater(nodes.run(1, quoted("`(mpxy run rping .*?)`")));
    soon().until(() -> !server.isAlive() || nodes.hosts.listens(1, 7174));

    assertThat(run(2, quoted("(?s)(mpxy run --env.*?)```"))).contains("rdma-ping-2:");

    assertThat(nodes.bytesBetweenHosts() - before).isGreaterThanOrEqualTo(2 * 3 * 64);
  }

  @Test
  void rdmaTestsInAHostedCiJob() throws Exception {
    Files.writeString(
        nodes.user.home.resolve("Makefile"),
        "test:\n\tibv_rc_pingpong -c & until ibv_rc_pingpong -c 127.0.0.1;"
            + " do kill -0 $$! || exit; sleep 0.1; done; wait $$!\n");

    assertThat(run(1, quoted("- run: (mpxy .*)"))).contains("1000 iters in");
  }

  private String run(int host, String command) throws Exception {
    return closeLater(nodes.run(host, command)).exits(0).out();
  }

  private static String quoted(String regex) throws IOException {
    Matcher match =
        Pattern.compile(regex).matcher(Files.readString(Program.ROOT.resolve("docs/recipes.md")));
    assertThat(match.find()).as(regex).isTrue();
    return match.group(1);
  }
}
