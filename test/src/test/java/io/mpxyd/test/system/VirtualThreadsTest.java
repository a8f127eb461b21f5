package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.test.tools.Program;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** With one carrier, a single thread that pinned it would stop all the others. */
class VirtualThreadsTest extends SystemTestBase {
  @Test
  void waitingVirtualThreadsUnmountAndEveryWaitEnds() throws Exception {
    assertThat(run(200).count(Counter.NOTICES)).isPositive();
  }

  @Test
  @Tag("slow")
  void tenThousandWaitAtOnce() throws Exception {
    assertThat(run(10_000).count(Counter.NOTICES)).isGreaterThanOrEqualTo(10_000);
  }

  @Test
  @Tag("slow")
  void theyDoWithoutANotifierIfTheUserMayOpenNone() throws Exception {
    assertThat(run(200, "limit_clients 1").count(Counter.NOTIFIERS_OPENED)).isZero();
  }

  private interface Counts {
    long count(Counter counter);
  }

  private Counts run(int threads, String... configuration) throws Exception {
    Optional<Jvms.Jvm> java = Jvms.all().stream().filter(jvm -> jvm.version() >= 21).findFirst();
    need(java.isPresent(), "a Java with virtual threads beside this one");
    Host host = closeLater(Host.configured(configuration).embed());
    List<String> options =
        List.of(
            "--enable-native-access=ALL-UNNAMED",
            "-Djdk.virtualThreadScheduler.parallelism=1",
            "-Djdk.virtualThreadScheduler.maxPoolSize=1");
    Program program =
        closeLater(
            java.orElseThrow().run(List.of(), options, VirtualThreads.class, host.socket, threads));
    program.awaitErr("waiting for the daemon's death");
    Map<Counter, Long> counts = new EnumMap<>(Counter.class);
    List.of(Counter.NOTICES, Counter.NOTIFIERS_OPENED)
        .forEach(counter -> counts.put(counter, host.count(counter)));
    host.embedAgain();

    assertThat(program.exits(0).out().lines())
        .containsExactly(
            "messages 8",
            "woken " + threads,
            "posts 50",
            "ends [TIMED_OUT, INTERRUPTED, returned 0, CLOSED, DAEMON_LOST]");
    return counts::get;
  }
}
