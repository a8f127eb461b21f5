package io.mpxyd.test.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.mpxyd.conformance.raw.Pair;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion.Status;
import io.mpxyd.provider.Disconnect;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Daemons on the devices that are processes of their own, and so can be limited and killed. */
@OnSoftRoce
@Timeout(value = 12, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class VerbsProcessesTest extends SystemTestBase {
  private static final Duration EMULATED = Duration.ofMinutes(10);
  private static final List<String> WITHOUT_THE_RIGHT_TO_LOCK =
      List.of("setpriv", "--bounding-set=-ipc_lock", "--inh-caps=-ipc_lock");

  @Test
  void theDemoCopiesTwentyMegabytesAndNamesItsDevices(@TempDir Path folder) throws Exception {
    byte[] data = new byte[20_000_000];
    new Random(1).nextBytes(data);
    Path file = Files.write(folder.resolve("file"), data);
    Path copy = folder.resolve("copy");

    try (Program demo = Program.mpxy("demo", "--fabric", "verbs", file, "--out", copy)) {
      await().atMost(EMULATED).until(() -> !demo.isAlive());
      assertThat(demo.exits(0).out()).contains("rxe0:1 and rxe1:1");
    }
    assertThat(Files.mismatch(file, copy)).isEqualTo(-1);
  }

  @Test
  void aLimitOnLockedMemoryIsNamedAndAKilledPeerEndsEachRequest() throws Exception {
    Host near = closeLater(on("rxe0").launch(WITHOUT_THE_RIGHT_TO_LOCK));
    Adapter to = open(closeLater(on("rxe1").embed()));
    await().atMost(EMULATED).until(() -> near.process().err().contains("ready for clients"));
    Adapter from = open(near);
    Pair refused = connect(from, PLAIN, to, PLAIN);
    Pair orphaned = connect(from, PLAIN, to, PLAIN);
    assertWorks(refused);
    try (Program prlimit =
        Program.start("prlimit", "--pid", near.process().pid(), "--memlock=4096:")) {
      prlimit.exits(0);
    }

    refused.server().postReceive(1, to.allocate(1 << 20), 0, 1 << 20);
    refused.client().postSend(1, from.allocate(1 << 20), 0, 1 << 20);
    assertThat(refused.client().disconnect(PATIENCE).cause())
        .hasMessageContainingAll("RLIMIT_MEMLOCK", "LimitMEMLOCK", "--ulimit");
    Address listening = to.listen(0).address();
    assertThatThrownBy(() -> from.connect(listening, PATIENCE))
        .hasMessageContainingAll("no room for a connection", "RLIMIT_MEMLOCK", "proxy_rx_depth");

    orphaned.server().postSend(2, new byte[1]);
    near.process().signal("KILL");
    Disconnect end = orphaned.server().disconnect(EMULATED);
    assertThat(end.reason()).isEqualTo(Reason.LOST);
    assertThat(end.cause().code()).isEqualTo(ErrorCode.PEER_LOST);
    assertThat(seen(orphaned.server()).next().status()).isEqualTo(Status.FLUSHED);
  }

  private static Host on(String device) throws IOException {
    return Host.networked("verbs_device " + device, "fabric_timeout_ms 25000");
  }
}
