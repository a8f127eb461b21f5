package io.mpxyd.test.isolation;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.mpxyd.channel.SealedMemory;
import io.mpxyd.channel.SocketPaths;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixCq;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPz;
import io.mpxyd.protocol.mix.MixQp;
import io.mpxyd.protocol.mix.MixQpAttr;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.RawClient;
import io.mpxyd.tools.monitor.Observer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Two users who take all that they are given leave a third enough to work with. */
@Tag("slow")
class BudgetsTest extends IsolationTestBase {
  private static final Path MAX_MAP_COUNT = Path.of("/proc/sys/vm/max_map_count");
  private static final List<Integer> GREEDY = List.of(ALICE, BOB);

  @BeforeEach
  void needRoot() {
    need(SocketPaths.ownUid() == 0, "root");
  }

  @Test
  void outgoingPorts() throws Exception {
    launch("-Xmx2g", "true", "limit_endpoints 70000", "fabric_timeout_ms 600000");
    Address silent = Address.parse("127.0.0.1:" + silentPort().getLocalPort() + "/1");

    for (int uid : GREEDY) {
      Intruder greedy = closeLater(new Intruder(rawOf(uid).open()));
      List<Integer> dialling = greedy.dialUntilRefused(silent);
      assertThat(dialling).hasSizeGreaterThan(uid == ALICE ? 32_768 : 10_000);
      assertThat(greedy.raw.explanation).contains("share of the daemon's ports for outgoing");
      long before = used("outgoing_ports");
      greedy.raw.send(Mix.message(MixOp.QP_FREE, dialling.get(4711)));
      greedy.awaitEnd();
      assertThat(used("outgoing_ports")).isEqualTo(before - 1);
    }

    assertAnotherUserWorks();
  }

  @Test
  void listeningPorts() throws Exception {
    launch("-Xmx256m", "true", "limit_listeners 70000");

    for (int uid : GREEDY) {
      RawClient greedy = rawOf(uid).open();
      assertThat(Intruder.repeatUntilRefused(greedy, listen(0))).isGreaterThan(10_000);
      assertThat(greedy.explanation).contains("share of the daemon's ports for listeners");
    }

    assertAnotherUserWorks();
  }

  @Test
  void heapInZonesOfSeveralClientsWhichIsAllReturnedWhenTheyLeave() throws Exception {
    launch("-Xmx48m", "true");
    List<RawClient> all = new ArrayList<>();

    for (int uid : GREEDY) {
      List<RawClient> clients = List.of(rawOf(uid).open(), rawOf(uid).open(), rawOf(uid).open());
      for (RawClient greedy : clients) {
        assertThat(Intruder.repeatUntilRefused(greedy, Mix.message(MixOp.PZ_CREATE))).isPositive();
        assertThat(greedy.explanation).contains("share of the daemon's heap", "-Xmx");
      }
      all.addAll(clients);
    }

    assertAnotherUserWorks();
    all.forEach(greedy -> greedy.send(Mix.message(MixOp.IA_OPEN)));
    soon().until(() -> used("heap_bytes") < 100_000);
  }

  @Test
  void heapInEndpoints() throws Exception {
    launch("-Xmx48m", "true", "fabric_timeout_ms 600000");
    Address silent = Address.parse("127.0.0.1:" + silentPort().getLocalPort() + "/1");

    for (int uid : GREEDY) {
      Intruder greedy = closeLater(new Intruder(rawOf(uid).open()));
      assertThat(greedy.dialUntilRefused(silent)).hasSizeGreaterThan(300);
      assertThat(greedy.raw.explanation).contains("share of the daemon's heap");
    }

    assertAnotherUserWorks();
  }

  /** The queue pairs of a client without rings each take a mapping, and private memory. */
  @ParameterizedTest
  @CsvSource({"1, -Xmx2g, mappings", "4096, -Xmx48m, heap"})
  void queuePairsWithoutRings(int depth, String heap, String resource) throws Exception {
    assumeTrue(
        depth > 1 || Long.parseLong(Files.readAllLines(MAX_MAP_COUNT).get(0)) <= 100_000,
        "this host has more mappings than endpoints can use up");
    launch(heap, "true", "limit_regions 70000", "limit_endpoints 70000");

    for (int uid : GREEDY) {
      RawClient greedy = rawOf(uid);
      greedy.call(Mix.message(MixOp.IA_OPEN));
      long zone = MixPz.IB_PD.getLong(greedy.call(Mix.message(MixOp.PZ_CREATE)));
      int queue = MixCq.CQ_ID.get(greedy.call(Mix.message(MixOp.CQ_CREATE)));
      ByteBuffer create = Mix.message(MixOp.QP_CREATE, (int) zone);
      MixQpAttr.SCQ_ID.put(create, MixQp.QP_T_AT, queue);
      MixQpAttr.RCQ_ID.put(create, MixQp.QP_R_AT, queue);
      MixQpAttr.MAX_SEND_WR.put(create, MixQp.QP_T_AT, depth);
      MixQpAttr.MAX_RECV_WR.put(create, MixQp.QP_R_AT, 1);
      assertThat(Intruder.repeatUntilRefused(greedy, create)).isPositive();
      assertThat(greedy.explanation).contains("share of the daemon's " + resource);
    }

    assertAnotherUserWorks();
  }

  @Test
  void descriptors() throws Exception {
    launch("-Xmx48m", "ulimit -n 1024");

    for (int uid : GREEDY) {
      RawClient newest;
      do {
        newest = rawOf(uid);
        // If it has been turned away already, this fails and its words are waiting.
        new UnixTransfer().send(newest.descriptor(), Mix.framed(Mix.message(MixOp.IA_OPEN)), -1);
      } while (newest.next().isPresent());
      assertThat(newest.explanation).contains("share of the daemon's descriptors", "ulimit -n");
    }

    assertAnotherUserWorks();
  }

  @Test
  void addressSpace() throws Exception {
    launch("-Xmx48m -XX:CompressedClassSpaceSize=64m", "ulimit -v 8000000");
    RawClient greedy = rawOf(ALICE).open();

    greedy.map(SealedMemory.create(4096).descriptor(), 6L << 30);

    assertThat(greedy.explanation).contains("share of the daemon's address space", "ulimit -v");
    assertAnotherUserWorks();
  }

  private void launch(String javaOptions, String command, String... lines) throws IOException {
    String[] all =
        Stream.concat(Stream.of("socket_mode 0666"), Stream.of(lines)).toArray(String[]::new);
    List<String> prefix =
        List.of(
            "env",
            "JAVA_TOOL_OPTIONS=" + javaOptions,
            "sh",
            "-c",
            command + " && exec \"$@\"",
            "-");
    host = closeLater(Host.networked(all).launch(prefix)).ready();
  }

  private void assertAnotherUserWorks() {
    try (Adapter first = Adapter.open(host.options());
        Adapter second = Adapter.open(host.options())) {
      first.allocate(1 << 20);
      assertWorks(connect(first, PLAIN, second, PLAIN));
    }
  }

  private long used(String resource) {
    try (Observer observer = Observer.open(host.socket, "test", PATIENCE)) {
      return observer.snapshot().all(Row.Budget.class).stream()
          .filter(budget -> budget.resource().equals(resource))
          .findFirst()
          .orElseThrow()
          .used();
    }
  }
}
