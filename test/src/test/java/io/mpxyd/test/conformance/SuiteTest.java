package io.mpxyd.test.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.conformance.Catalogue;
import io.mpxyd.conformance.OwnDaemon;
import io.mpxyd.conformance.codec.OwnCodec;
import io.mpxyd.conformance.run.Need;
import io.mpxyd.conformance.run.Subject;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.catalogue.Structures;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Document;

/** bin/mpxy-conformance, as an implementer runs it. */
@Timeout(SuiteTest.SECONDS)
class SuiteTest {
  /** For hundreds of cases, on a busy machine. Each has a deadline of its own. */
  static final int SECONDS = 240;

  static final Path SUITE = Program.ROOT.resolve("bin/mpxy-conformance");

  @TempDir Path folder;

  @Test
  @Tag("slow")
  void ourDaemonPassesEveryCaseAndTheReportSaysSo() throws Exception {
    Path report = folder.resolve("report.xml");
    long cases =
        Catalogue.all().stream()
            .filter(each -> each.role() == Need.SOCKET || each.role() == Need.PEER)
            .count();

    assertThat(cases).isGreaterThanOrEqualTo(150);
    assertThat(run(0, "--junit", report)).endsWith("\n\n" + cases + " passed, 0 failed\n");
    Document xml = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(report.toFile());
    assertThat((long) xml.getElementsByTagName("testcase").getLength()).isEqualTo(cases);
    assertThat(xml.getElementsByTagName("failure").getLength()).isZero();
  }

  @Test
  void aRunningDaemonIsTestedAtItsSocketAndAtItsPort() throws Exception {
    try (OwnDaemon daemon = OwnDaemon.start()) {
      Subject subject = daemon.subject();
      Path key =
          Files.writeString(
              folder.resolve("key"), "# the cluster\r\n" + subject.peer().key() + "\r\n");
      String peer = IpAddresses.format(subject.peer().address());

      assertThat(run(0, "--socket", subject.socket(), "mix-10")).endsWith("3 passed, 0 failed\n");
      assertThat(run(0, "--peer", peer, "--key", key, "LINK-6", "LINK-8"))
          .contains("(needs --socket too)")
          .endsWith("4 skipped\n5 passed, 0 failed\n");
    }
  }

  @Test
  @Tag("slow")
  void ourProviderPassesAsAClient() throws Exception {
    String classPath =
        Program.ROOT + "/examples/target/classes:" + Program.ROOT + "/examples/target/lib/*";

    assertThat(run(0, "--client", java(classPath, "io.mpxyd.examples.Scenario")))
        .endsWith("\n\n9 passed, 0 failed\n");
  }

  @Test
  void aClientThatDoesNothingFailsEveryCase() throws Exception {
    assertThat(run(1, "--client", "echo no such luck; exit 1"))
        .contains("no such luck")
        .endsWith("0 passed, 9 failed\n");
  }

  @Test
  @Tag("slow")
  void ourCodecPassesAndOneThatChangesADigitDoesNot() throws Exception {
    String codec = java(System.getProperty("java.class.path"), OwnCodec.class.getName());
    Path report = folder.resolve("report.xml");

    assertThat(run(0, "--codec", codec))
        .contains("mcm_wr_rx", "mcm_wc_rx")
        .endsWith("\n\n" + Structures.ALL.size() + " passed, 0 failed\n");
    assertThat(run(1, "--codec", codec + " | sed s/^05/06/", "--junit", report))
        .contains("FAIL  VEC-1", "expected: 05 ", "seen: 06 ");
    assertThat(report).content().contains("<failure");
  }

  @Test
  void casesAreListedAndABadSelectionIsRefused() throws Exception {
    assertThat(run(0, "--list").lines()).hasSameSizeAs(Catalogue.all());
    try (Program suite = Program.start(SUITE, "--list", "LINK-999").exits(2)) {
      assertThat(suite.err()).contains("no case for this subject checks LINK-999");
    }
  }

  static String run(int status, Object... arguments) throws IOException, InterruptedException {
    Object[] command = Stream.concat(Stream.of(SUITE), Stream.of(arguments)).toArray();
    try (Program suite = Program.start(command)) {
      Program.soon().atMost(Duration.ofSeconds(SECONDS)).until(() -> !suite.isAlive());
      assertThat(suite.out().contains("FAIL  ")).as(suite.out()).isEqualTo(status == 1);
      return suite.exits(status).out();
    }
  }

  private static String java(String classPath, String main) {
    return "'%s/bin/java' -XX:TieredStopAtLevel=1 -XX:+UseSerialGC --enable-native-access=ALL-UNNAMED -cp '%s' %s"
        .formatted(System.getProperty("java.home"), classPath, main);
  }
}
