package io.mpxyd.test.isolation;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Adapter;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.RawClient;
import io.mpxyd.test.system.SystemTestBase;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;

/** A daemon to misbehave at, and bystanders whose messages cross it from another daemon. */
abstract class IsolationTestBase extends SystemTestBase {
  Host host;
  Adapter good;
  Bystanders bystanders;

  /** The lines are added to the daemon's configuration. */
  void start(String... lines) throws Exception {
    startWith(closeLater(Host.networked(lines).embed()));
  }

  void startWith(Host started) throws Exception {
    host = started;
    good = open(host);
    Adapter remote = open(closeLater(Host.networked().embed()));
    bystanders = closeLater(new Bystanders(connect(remote, PLAIN, good, PLAIN), good));
  }

  RawClient raw() throws IOException {
    return closeLater(new RawClient(host));
  }

  Intruder intruder() throws IOException {
    return closeLater(new Intruder(raw().open()));
  }

  long count(Counter counter) {
    return host.snapshot().all(Row.Count.class).stream()
        .filter(row -> row.name().equals(counter.name()))
        .mapToLong(Row.Count::value)
        .sum();
  }

  void assertCounted(Counter counter, String reason) {
    soon()
        .untilAsserted(
            () ->
                assertThat(host.snapshot().all(Row.Fault.class))
                    .anyMatch(
                        fault ->
                            fault.counter().equals(counter.name())
                                && fault.text().contains(reason)));
  }

  void assertDropped(RawClient raw, String reason) {
    assertThat(raw.awaitHangUp()).contains(reason);
    assertCounted(Counter.CLIENTS_DROPPED, reason);
  }

  /** A port of our own at which streams connect and nothing answers. */
  ServerSocket silentPort() throws IOException {
    return closeLater(new ServerSocket(0, 64, InetAddress.getLoopbackAddress()));
  }
}
