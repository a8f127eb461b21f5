package io.mpxyd.test.isolation;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.SealedMemory;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixDoorbell;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Region;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.RawClient;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Past a limit comes a refusal that names its key, and whatever is freed can be used again. */
class LimitsTest extends IsolationTestBase {
  /** Makes one more thing, and returns what frees it. */
  private interface Use {
    AutoCloseable by(Adapter adapter);
  }

  @Test
  void regionsAreLimitedPerClientAndPerUser() throws Exception {
    assertLimited("limit_regions", "4/8", adapter -> adapter.allocate(1));
  }

  @Test
  void mappedBytesAreLimitedPerClientAndPerUser() throws Exception {
    assertLimited("limit_mapped_bytes", "4MiB/6MiB", adapter -> adapter.allocate(1 << 20));
  }

  @Test
  void queueBytesAreLimitedPerClientAndPerUser() throws Exception {
    assertLimited("limit_queue_bytes", "256k/400k", adapter -> adapter.createCompletionQueue(2048));
  }

  @Test
  void zonesAreLimitedPerClientAndPerUser() throws Exception {
    assertLimited("limit_handles", "6/12", Adapter::createZone);
  }

  @Test
  void grantsAreLimitedAndGoWithTheirRegion() throws Exception {
    assertLimited(
        "limit_handles",
        "6/12",
        adapter -> {
          Region region = adapter.allocate(1);
          region.grant(Access.READ);
          return region;
        });
  }

  @Test
  void listenersAreLimitedPerClientAndPerUser() throws Exception {
    assertLimited("limit_listeners", "3/5", adapter -> adapter.listen(0));
  }

  @Test
  void endpointsAreLimitedPerClientAndPerUser() throws Exception {
    Address silent = addressOf(silentPort());
    assertLimited(
        "limit_endpoints", "3/5", adapter -> adapter.startConnect(silent, PATIENCE, PLAIN));
  }

  @Test
  void aUsersClientsAreLimited() throws Exception {
    start("limit_clients 2");
    Adapter second = open(host);

    assertFails(ErrorCode.NO_RESOURCES, () -> open(host), "at most 2 clients", "limit_clients");
    assertCounted(Counter.CLIENTS_REFUSED, "limit_clients");

    second.close();
    soon().ignoreExceptionsInstanceOf(ProxyException.class).untilAsserted(() -> open(host));
  }

  @Test
  void aClientThatLeavesItsDoorbellUnreadCountsUntilItClosesItsSocket() throws Exception {
    start("limit_clients 2");
    try (RawClient deaf = new RawClient(host).open()) {
      ByteBuffer doorbell = Mix.message(MixOp.DOORBELL_OPEN);
      ByteBuffer ready = deaf.map(SealedMemory.create(1 << 16).descriptor(), 1 << 16);
      MixDoorbell.REGION_ID.put(doorbell, MixRegion.REGION_ID.get(ready));

      deaf.send(doorbell);
      deaf.send(Mix.message(MixOp.IA_OPEN));

      soon().until(() -> host.count(Counter.MCM_IA_CLOSE) == 1);
      assertFails(ErrorCode.NO_RESOURCES, () -> open(host), "limit_clients");
    }
    soon().ignoreExceptionsInstanceOf(ProxyException.class).untilAsserted(() -> open(host));
  }

  @Test
  void dialsAreLimitedAndConnectsToOneDaemonShareOne() throws Exception {
    start("limit_dials 1/2");
    Address first = addressOf(silentPort());
    Address second = addressOf(silentPort());
    Address third = addressOf(silentPort());
    List<Endpoint> waiting =
        List.of(
            good.startConnect(first, PATIENCE, PLAIN), good.startConnect(first, PATIENCE, PLAIN));

    assertFails(
        ErrorCode.NO_RESOURCES, () -> good.connect(second, PATIENCE), "a client", "limit_dials");
    open(host).startConnect(second, PATIENCE, PLAIN);
    assertFails(
        ErrorCode.NO_RESOURCES, () -> open(host).connect(third, PATIENCE), "a user", "limit_dials");

    waiting.forEach(Endpoint::abort);
    assertFails(ErrorCode.TIMED_OUT, () -> good.connect(third, Duration.ofMillis(20)));
    assertThat(count(Counter.LIMITS_REACHED)).isEqualTo(2);
  }

  @Test
  void pendingRequestsAreLimitedOverAllOfAClientsListeners() throws Exception {
    start("limit_pending_requests 1");
    Listener first = good.listen(0);
    Listener second = good.listen(0);
    good.startConnect(first.address(), PATIENCE, PLAIN);
    first.awaitRequest(PATIENCE).orElseThrow();

    assertFails(
        ErrorCode.BACKLOG_FULL,
        () -> good.connect(second.address(), PATIENCE),
        "limit_pending_requests");

    first.close();
    assertWorks(connect(good, PLAIN, second.address(), second, PLAIN));
  }

  @Test
  void whenDescriptorsRunOutTheNewcomerIsToldAndThoseAttachedGoOn() throws Exception {
    startWith(
        closeLater(
            Host.networked().launch(List.of("sh", "-c", "ulimit -n 800 && exec \"$@\"", "-"))));
    RawClient early = raw().open();
    List<RawClient> crowd = new ArrayList<>();
    try {
      RawClient newest;
      do {
        newest = new RawClient(host);
        crowd.add(newest);
        assertThat(crowd).hasSizeLessThan(800);
        // If it has been turned away already, this fails and its words are waiting.
        new UnixTransfer().send(newest.descriptor(), Mix.framed(Mix.message(MixOp.IA_OPEN)), -1);
      } while (newest.next().isPresent());

      assertFails(ErrorCode.NO_RESOURCES, () -> open(host), "open-file limit");
      BadDescriptors.passSurplus(early);
      assertThat(early.awaitHangUp()).contains("descriptors that no request uses");
      good.allocate(1);
      assertWorks(connect(open(closeLater(Host.networked().embed())), PLAIN, good, PLAIN));
    } finally {
      crowd.forEach(RawClient::close);
    }
    soon().ignoreExceptionsInstanceOf(ProxyException.class).untilAsserted(() -> open(host));
  }

  private void assertLimited(String key, String value, Use use) throws Exception {
    start(key + " " + value);
    Adapter first = open(host);
    Adapter second = open(host);

    List<AutoCloseable> held = useUp(first, use, "a client may", key);
    int others = useUp(second, use, "a user may", key).size();
    assertThat(count(Counter.LIMITS_REACHED)).isEqualTo(2);

    held.get(0).close();
    use.by(first);
    first.close();
    soon().until(() -> host.snapshot().all(Row.Client.class).size() == 2);
    assertThat(others + useUp(second, use, "a client may", key).size()).isEqualTo(held.size());
  }

  private static List<AutoCloseable> useUp(Adapter adapter, Use use, String... words) {
    List<AutoCloseable> held = new ArrayList<>();
    assertFails(
        ErrorCode.NO_RESOURCES,
        () -> {
          while (held.size() < 20) {
            held.add(use.by(adapter));
          }
        },
        words);
    return held;
  }

  private static Address addressOf(ServerSocket port) {
    return Address.parse("127.0.0.1:" + port.getLocalPort() + "/1");
  }
}
