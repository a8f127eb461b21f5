package io.mpxyd.test.tools;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.RejectedException;
import io.mpxyd.tools.perf.Mode;
import io.mpxyd.tools.perf.Op;
import io.mpxyd.tools.perf.PerfClient;
import io.mpxyd.tools.perf.PerfServer;
import io.mpxyd.tools.perf.Plan;
import io.mpxyd.tools.perf.Result;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

@ExtendWith(TwoHosts.Shared.class)
@Timeout(value = 90, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@Tag("slow")
class PerfTest {
  private static final Duration BRIEFLY = Duration.ofMillis(20);

  private final TwoHosts hosts;
  private final Adapter near;
  private final Adapter far;
  private final Listener listener;

  PerfTest(TwoHosts hosts) {
    this.hosts = hosts;
    near = hosts.openNear();
    far = hosts.openFar();
    listener = far.listen(0);
  }

  @AfterEach
  void detach() {
    near.close();
    far.close();
  }

  static List<Plan> plans() {
    List<Plan> plans = new ArrayList<>();
    for (Op op : Op.values()) {
      boolean atomic = op == Op.FETCH_ADD;
      plans.add(new Plan(Mode.LAT, op, atomic ? 8 : 67, true, false));
      plans.add(new Plan(Mode.RATE, op, atomic ? 8 : 3, true, false));
      plans.add(new Plan(Mode.RATE, op, atomic ? 8 : 70_001, true, true));
      plans.add(new Plan(Mode.RATE, op, atomic ? 8 : 0, false, false));
      if (!atomic) {
        plans.add(new Plan(Mode.BW, op, 2 * Samples.MIB + 1, true, false));
      }
    }
    return plans;
  }

  @ParameterizedTest
  @MethodSource("plans")
  void bothSidesFinishAnyPlanWithTheSameResult(Plan plan) throws Exception {
    Future<PerfServer.Run> served = serve();

    Result result = PerfClient.run(near, listener.address(), plan, BRIEFLY, BRIEFLY);

    assertThat(result.messages()).isPositive();
    assertThat(result.nanos()).isGreaterThanOrEqualTo(BRIEFLY.toNanos());
    assertThat(served.get()).isEqualTo(new PerfServer.Run(plan, result));
  }

  @ParameterizedTest
  @EnumSource(names = {"SEND", "WRITE", "WRITE_IMM"})
  void verifyingFindsDamagedDataAndBothSidesSaySo(Op op) {
    Future<PerfServer.Run> served = serve();
    Adapter faulty = FaultyAdapter.around(near);
    Plan plan = new Plan(Mode.BW, op, Samples.MIB, true, false);

    assertThatThrownBy(() -> PerfClient.run(faulty, listener.address(), plan, BRIEFLY, BRIEFLY))
        .hasMessageContaining("verification failed");
    assertThatThrownBy(served::get).hasMessageContaining("verification failed");
  }

  @Test
  void aloneItStartsItsOwnProcessesAndPrintsOneObject() throws Exception {
    try (Program perf =
        Program.mpxy(
            (Object[])
                "perf bw --op write --size 64k --topology one-daemon --warmup 0 --seconds .1 --json"
                    .split(" "))) {
      assertThat(perf.exits(0).out()).hasLineCount(1);
      JsonNode json = new ObjectMapper().readTree(perf.out());

      assertThat(json.get("op").asText()).isEqualTo("write");
      assertThat(json.get("size").asInt()).isEqualTo(65536);
      assertThat(json.get("bytes_per_second").asDouble())
          .isPositive()
          .isCloseTo(65536 * json.get("messages_per_second").asDouble(), withinPercentage(0.01))
          .isCloseTo(
              65536 * json.get("messages").asDouble() / json.get("seconds").asDouble(),
              withinPercentage(0.01));
      assertThat(perf.err()).startsWith(json.get("pinned").asBoolean() ? "pinned" : "not pinned");
    }
  }

  @Test
  void aListenerOutlastsAStrangerAndReportsHalfOfTheRoundTrips() throws Exception {
    try (Program perf = Program.mpxy("perf", "--listen", 0, "--json", "--socket", hosts.far())) {
      Address address = Address.parse(perf.awaitErr("listening on (\\S+)"));
      assertThatThrownBy(() -> near.connect(address, Program.DEADLINE))
          .isInstanceOf(RejectedException.class);

      Plan plan = new Plan(Mode.LAT, Op.SEND, 64, false, false);
      Result result = PerfClient.run(near, address, plan, BRIEFLY, BRIEFLY);

      JsonNode json = new ObjectMapper().readTree(perf.exits(0).out());
      assertThat(json.get("p50_us").asDouble()).isPositive().isEqualTo(result.p50Nanos() / 2000.0);
      assertThat(json.get("p99_us").asDouble()).isEqualTo(result.p99Nanos() / 2000.0);
    }
  }

  @Test
  void theDiallingSideFailsWhenTheListenerIsKilledInMidRun() throws Exception {
    try (Program perf = Program.mpxy("perf", "--listen", 0, "--socket", hosts.far())) {
      Address address = Address.parse(perf.awaitErr("listening on (\\S+)"));
      Plan plan = new Plan(Mode.LAT, Op.WRITE, 64, false, false);
      Future<Result> endless =
          TwoHosts.meanwhile(
              () -> PerfClient.run(near, address, plan, BRIEFLY, Duration.ofHours(1)));
      perf.awaitErr("serving");

      perf.signal("KILL");

      assertThatThrownBy(endless::get).hasCauseInstanceOf(ProxyException.class);
    }
  }

  private Future<PerfServer.Run> serve() {
    return TwoHosts.meanwhile(() -> PerfServer.serve(far, listener));
  }
}
