package io.mpxyd.test.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** rdma-core's own tests, as Debian's python3-pyverbs has them. */
@Tag("slow")
@Timeout(PythonSuiteTest.SECONDS)
class PythonSuiteTest extends SystemTestBase {
  static final int SECONDS = 240;

  private static final Path TESTS = Path.of("/usr/share/doc/rdma-core/tests");

  /** What an accepted skip names: the features and devices that mpxy0 does not claim to have. */
  private static final String LACKING =
      "(?i).*(mlx5|efa|cuda|dmabuf|odp|device memory|xrc|\\buc\\b|raw"
          + "|\\bmw\\b|_mw\\b|memory window|multicast|ethernet|roce|parent domain|rereg|huge pages"
          + "|tag_matching|real time|importing|atomic_write|gid indices|net interface).*";

  private static final String NAME_THE_INTERFACE =
      "mount -t tmpfs none /sys/class && mkdir -p /sys/class/infiniband/mpxy0/device/net/wire"
          + " && exec \"$@\"";

  private static final TwoNetworks HOSTS = new TwoNetworks();
  private static OrdinaryUser user;

  @BeforeAll
  static void start(@TempDir Path folder) throws Exception {
    need(Files.exists(TESTS), "python3-pyverbs");
    user = new OrdinaryUser(folder);
    String unpack = "cp -r \"$0\" \"$1\" && gunzip -r \"$1\"/tests && chmod -R a+rX \"$1\"";
    try (Program copy = Program.start("sh", "-c", unpack, TESTS, user.home)) {
      copy.exits(0);
    }
    HOSTS.start();
  }

  @AfterAll
  static void stop() throws Exception {
    HOSTS.close();
  }

  @Test
  void eachPassesOrSkipsForWhatWeDoNotClaim() throws Exception {
    String report = run(List.of(), "");

    List<String> skips =
        Stream.of(report.split("\n(?=test_)"))
            .map(test -> test.replace('\n', ' '))
            .filter(test -> test.contains("... skipped"))
            .toList();
    assertThat(skips).isNotEmpty().allMatch(skip -> skip.matches(LACKING));
    assertThat(report.lines().filter(line -> line.endsWith("... ok"))).hasSizeGreaterThan(40);
  }

  /** They skip unless sysfs names an interface. */
  @Test
  void thoseOfRdmaCmPass() throws Exception {
    String tests =
        "-k rdmacm_sync -k rdmacm_async_read -k rdmacm_async_write -k rdmacm_async_reject"
            + " -k *rdmacm_async_traffic -k *rdmacm_async_traffic_external_qp -k rdmacm_async_udp";

    assertThat(run(List.of("unshare", "--mount", "sh", "-c", NAME_THE_INTERFACE, "sh"), tests))
        .contains("Ran 7 tests")
        .endsWith("\nOK\n");
  }

  private String run(List<String> wrapper, String tests) throws Exception {
    List<String> prefix = new ArrayList<>(HOSTS.networks.inside(1));
    prefix.addAll(wrapper);
    String words =
        "run --socket %s /usr/bin/python3 tests/run_tests.py --dev mpxy0 -v %s"
            .formatted(HOSTS.daemon(1).socket, tests);
    Program suite = closeLater(user.mpxy(prefix, (Object[]) words.split(" ")));
    Program.soon().atMost(Duration.ofSeconds(SECONDS)).until(() -> !suite.isAlive());
    System.out.println(suite.exits(0).err());
    return suite.err();
  }
}
