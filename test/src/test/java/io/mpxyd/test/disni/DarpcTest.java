package io.mpxyd.test.disni;

import static org.assertj.core.api.Assertions.assertThat;

import com.ibm.darpc.examples.client.DaRPCClient;
import com.ibm.darpc.examples.server.DaRPCServer;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.test.tools.Program;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** DaRPC's own example server and client, as they are published. */
class DarpcTest extends DisniTestBase {
  private static final int CALLS = 2000;

  @Timeout(value = 600, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  @ParameterizedTest(name = "server {0}")
  @ValueSource(strings = {"-p 2", "-p 1 -d -i 64"})
  @Tag("slow")
  void severalClientsAtOnceGetAllTheirAnswers(String serverOptions) throws Exception {
    startDaemons();
    Program server = serve(far, DaRPCServer.class, words(serverOptions));

    List<Program> clients = new ArrayList<>();
    for (String options :
        List.of("-m future-poll", "-m batch-stream-take -i 64", "-m stream-poll -n 2 -c 2")) {
      clients.add(run(near, DaRPCClient.class, words(options + " -t 30000 -k " + CALLS)));
    }

    // DaRPC's threads spin, so each call waits for time slices: only a standstill is a fault.
    while (clients.stream().anyMatch(Program::isAlive)) {
      long answers = near.count(Counter.MCM_QP_RECV);
      Program.soon()
          .pollInterval(Duration.ofMillis(200))
          .until(
              () ->
                  near.count(Counter.MCM_QP_RECV) > answers
                      || clients.stream().noneMatch(Program::isAlive));
    }
    for (Program client : clients) {
      assertThat(client.exits(0).out()).contains("throughput");
    }
    assertThat(server.err()).doesNotContain("Exception");
    assertThat(far.count(Counter.MCM_QP_RECV)).isEqualTo(4L * CALLS);
    assertThat(near.count(Counter.MCM_QP_RECV)).isEqualTo(4L * CALLS);
  }

  private static Object[] words(String options) {
    return ("-a " + FAR + " " + options).split(" ");
  }
}
