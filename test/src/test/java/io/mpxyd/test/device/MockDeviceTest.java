package io.mpxyd.test.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Daemons on adapters that are slow, down, several, or particular about their paths. */
@Tag("slow")
class MockDeviceTest extends SystemTestBase {
  private static final String AUTO = "verbs_device auto";
  private static final String QUEUE_PAIRS = "ibv_modify_qp";

  private static Path library;

  @TempDir private Path folder;
  private MockNetwork network;
  private Host near;
  private Host far;

  @BeforeAll
  static void compile(@TempDir Path into) throws Exception {
    library = MockNetwork.compile(into);
  }

  @BeforeEach
  void makeNetwork() {
    network = new MockNetwork(library, folder);
  }

  @Test
  void theDaemonServesWhileItLooksForAPeerAndThenSaysWhyItUsesTcp() throws Exception {
    network.begin("hold-ibv_create_ah");
    launch("a up roce 1", "a up roce 2");
    Adapter from = open(near);
    Listener listener = open(far).listen(0);

    Endpoint waiting = from.startConnect(listener.address(), PATIENCE, PLAIN);
    near.process().awaitErr("ibv_create_ah");
    assertWorks(connect(from, PLAIN, from, PLAIN));

    network.begin("absent");
    network.end("hold-ibv_create_ah");
    assertWorks(new Pair(waiting, listener.accept(PATIENCE)));
    assertThat(near.process().awaitErr("using tcp with (.*)"))
        .contains("GID ::ffff:127.0.0.2", "timed out", "Nothing answers there");
    assertThat(near.process().err()).containsOnlyOnce("ibv_create_ah");
  }

  @Test
  void theDaemonServesWhileAQueuePairConnectsAndItsRefusalEndsOnlyThatConnection()
      throws Exception {
    network.begin("hold-" + QUEUE_PAIRS);
    launch("a up roce 1", "a up roce 2");
    Adapter from = open(near);
    Adapter to = open(far);
    Listener listener = to.listen(0);
    from.startConnect(listener.address(), PATIENCE, PLAIN);
    Endpoint aborted = listener.awaitRequest(PATIENCE).orElseThrow().startAccept(PLAIN);
    far.process().awaitErr(QUEUE_PAIRS);
    aborted.abort();
    from.startConnect(listener.address(), PATIENCE, PLAIN);
    Endpoint refused = listener.awaitRequest(PATIENCE).orElseThrow().startAccept(PLAIN);

    assertWorks(connect(to, PLAIN, to, PLAIN));

    assertThat(near.process().err()).as("a REP has come too soon").doesNotContain(QUEUE_PAIRS);
    network.begin("absent");
    network.end("hold-" + QUEUE_PAIRS);
    assertEnds(refused, Reason.LOST, ErrorCode.UNREACHABLE, "Nothing answers there");
    network.end("absent");
    connect(from, PLAIN, to, PLAIN);
    near.process().awaitErr(QUEUE_PAIRS);
  }

  @Test
  void autoPrefersThePortThatHoldsTheListeningAddressAndWaitsForIt() throws Exception {
    network.setPorts("near", "a up roce 7", "b up roce 1");
    network.setPorts("far", "a up roce 8", "b down roce 1");
    near = closeLater(network.launch("near", AUTO));
    far = closeLater(network.launch("far", AUTO));

    assertThat(near.process().awaitErr("using (\\S+) for verbs")).isEqualTo("b:1");
    assertThat(far.ready().process().err())
        .contains("until the RDMA port comes up", "b:1 (down)")
        .doesNotContain("for verbs");
  }

  @Test
  void whicheverPortComesUpIsUsedAndDoctorSaysWhenOneIsDown() throws Exception {
    launch("a down ib 3\nb down ib 1", "a up ib 2");
    Adapter from = open(near);
    Adapter to = open(far);
    assertWorks(connect(to, PLAIN, from, PLAIN));
    far.process().awaitErr("using tcp with .* its RDMA port is down");
    assertThat(doctor(0))
        .contains("b:1 is down", "subnet manager")
        .doesNotContain("no RDMA device");

    network.setPorts("near", "a down ib 3", "b up ib 1");
    near.process().awaitErr("using b:1 for verbs");
    connect(from, PLAIN, to, PLAIN);
    connect(to, PLAIN, from, PLAIN);

    Stream.of(near, far).forEach(host -> host.process().awaitErr("using verbs with"));
    network.setPorts("near", "a down ib 3", "b down ib 1");
    assertThat(doctor(1)).containsPattern("FAIL +fabric verbs .* b:1 is down");
  }

  @Test
  void byDefaultADeviceIsLeftAloneAndDoctorSaysWhatUsingItWouldMean() throws Exception {
    network.setPorts("near", "a up roce 1");
    near = closeLater(network.launch("near")).ready();

    assertThat(doctor(0)).contains("a:1", "does not use", "verbs_device sends payloads in clear");
    assertThat(near.process().err()).doesNotContain("for verbs");
  }

  @Test
  void bothPortsSendAGlobalHeaderIfOneRequiresIt() throws Exception {
    launch("a up ib 1", "a up ib-grh 2");

    connect(open(near), PLAIN, open(far), PLAIN);

    near.process().awaitErr("using verbs with");
    Stream.of(near, far).forEach(host -> host.process().awaitErr(QUEUE_PAIRS + " global=1"));
  }

  @Test
  void everyPathAndQueuePairHasTheServiceLevelTheTrafficClassAndThePartition() throws Exception {
    launch(
        "a up ib 1",
        "a up ib 2",
        "verbs_service_level 3",
        "verbs_traffic_class 106",
        "verbs_pkey 0x42");

    connect(open(near), PLAIN, open(far), PLAIN);

    for (Host host : new Host[] {near, far}) {
      host.process().awaitErr(QUEUE_PAIRS);
      assertThat(host.process().err().lines().filter(line -> line.matches(".*(pkey|sl)=.*")))
          .containsOnly(
              "pkey=8042",
              "ibv_create_ah global=1 sl=3 class=106",
              "ibv_modify_qp global=1 sl=3 class=106");
    }
  }

  @Test
  void aPartitionThatThePortIsNotInStopsTheStart() throws Exception {
    network.setPorts("near", "a up ib 1");
    near = closeLater(network.launch("near", "verbs_device a", "verbs_pkey 0x8077"));

    near.process().awaitErr("not in the partition 0x8077.*verbs_pkey");
    Program.soon().until(() -> !near.process().isAlive());
  }

  @Test
  void queuePairsUseNoLargerPacketsThanHaveGoneThereAndBack() throws Exception {
    network.begin("small-mtu");
    launch("a up roce 1", "a up roce 2");

    connect(open(near), PLAIN, open(far), PLAIN);

    assertThat(Stream.of(near, far).map(host -> host.process().awaitErr("path_mtu=(\\d+)")))
        .containsExactly("1024", "1024");
    near.process().awaitErr("packets of 1024 bytes .* loses those of 4096");
  }

  @Test
  void aDialToAnUpstreamPeerThatIsNotThereBlamesNoListener() throws Exception {
    network.setPorts("near", "a up roce 1");
    near = closeLater(network.launch("near", AUTO, "verbs_peers 2=::ffff:127.0.0.2"));
    Adapter from = open(near);
    Address nobody = Address.parse("mcm:mfo,lid=2,qpn=17/45248");

    network.begin("absent");
    assertFails(ErrorCode.UNREACHABLE, () -> from.connect(nobody, PATIENCE), "Nothing answers");
    network.end("absent");

    assertThat(assertFails(ErrorCode.TIMED_OUT, () -> from.connect(nobody, Duration.ofMillis(100))))
        .hasMessageContaining("nothing answered")
        .hasMessageNotContaining("accept");
  }

  private void launch(String nearPorts, String farPorts, String... lines) throws IOException {
    String[] all = Stream.concat(Stream.of(AUTO), Stream.of(lines)).toArray(String[]::new);
    network.setPorts("near", nearPorts);
    network.setPorts("far", farPorts);
    near = closeLater(network.launch("near", all));
    far = closeLater(network.launch("far", all));
  }

  private String doctor(int status) throws Exception {
    try (Program doctor = network.doctor("near", near.socket)) {
      return doctor.exits(status).out();
    }
  }
}
