package io.mpxyd.test.system;

import static io.mpxyd.daemon.stats.Counter.BYTES_IN;
import static io.mpxyd.daemon.stats.Counter.BYTES_OUT;
import static io.mpxyd.daemon.stats.Counter.CONNECTIONS_RESUMED;
import static io.mpxyd.daemon.stats.Counter.MCM_MX_SEND;
import static io.mpxyd.daemon.stats.Counter.MCM_MX_WRITE;
import static io.mpxyd.daemon.stats.Counter.MCM_QP_READ;
import static io.mpxyd.daemon.stats.Counter.MCM_QP_RECV;
import static io.mpxyd.daemon.stats.Counter.RECEIVE_STALLS;
import static io.mpxyd.daemon.stats.Counter.REQUESTS_DONE;
import static io.mpxyd.daemon.stats.Counter.REQUESTS_REFUSED;
import static io.mpxyd.daemon.stats.Counter.REWINDS;
import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the counters, and each endpoint's bytes, to the traffic that there has been. */
class CountersTest extends SystemTestBase {
  private static final int EACH = 20;
  private static final int SMALL = 64;
  private static final int LARGE = MIB + 4096;

  private Host nearHost;
  private Host farHost;

  @ParameterizedTest(name = "{0}, registered: {1}")
  @CsvSource({"LOCAL, false", "LOCAL, true", "TCP, false", "TCP, true"})
  void eachRequestAndEachByteCountsOnce(Fabric fabric, boolean registered) throws Exception {
    start(fabric);
    Adapter near = open(nearHost, registered);
    Adapter far = open(farHost, registered);

    exchange(near, far, connect(near, PLAIN, far, PLAIN), () -> {});
  }

  @ParameterizedTest(name = "registered: {0}")
  @ValueSource(booleans = {false, true})
  void whatGoesAgainAfterACutCountsOnce(boolean registered) throws Exception {
    Relay relay = closeLater(new Relay());
    nearHost = closeLater(Host.networked("fabric_timeout_ms 40000").embed());
    String alias = "fabric_alias " + relay.address();
    String peers = "fabric_peers " + relay.address();
    farHost = closeLater(Host.networked("fabric_timeout_ms 40000", alias, peers).embed());
    relay.leadTo(farHost.daemonPort());
    Adapter near = open(nearHost, registered);
    Adapter far = open(farHost, registered);
    Listener listener = far.listen(0);
    Pair pair = connect(near, PLAIN, relay.addressOf(listener), listener, PLAIN);

    exchange(near, far, pair, () -> relay.cutAfter(5 * MIB / 2));

    assertThat(nearHost.count(CONNECTIONS_RESUMED)).isGreaterThanOrEqualTo(3);
  }

  @ParameterizedTest
  @EnumSource(names = {"LOCAL", "TCP"})
  void aSendThatWaitsForItsReceiveIsOneStallAndOneRewind(Fabric fabric) throws Exception {
    start(fabric);
    Adapter far = open(farHost);
    Pair pair = connect(open(nearHost), PLAIN, far, PLAIN);

    pair.client().postSend(0, new byte[SMALL]);
    soon().until(() -> nearHost.count(REWINDS) > 0);
    pair.server().postReceive(0, far.allocate(SMALL), 0, SMALL);
    seen(pair.client()).successes(1);

    assertCounts(nearHost, Map.of(REWINDS, 1L, MCM_MX_SEND, 1L, BYTES_OUT, (long) SMALL));
    assertCounts(farHost, Map.of(RECEIVE_STALLS, 1L, MCM_QP_RECV, 1L, BYTES_IN, (long) SMALL));
  }

  @ParameterizedTest
  @EnumSource(names = {"LOCAL", "TCP"})
  void aRefusedReadCountsNoBytes(Fabric fabric) throws Exception {
    start(fabric);
    Adapter near = open(nearHost);
    Adapter far = open(farHost);
    Pair pair = connect(near, PLAIN, far, PLAIN);
    RemoteRegion writeOnly = far.allocate(SMALL).grant(Access.WRITE).handle();

    pair.client().postRead(0, near.allocate(SMALL), 0, SMALL, writeOnly, 0);
    seen(pair.client()).disconnectOf(pair.client());

    assertCounts(nearHost, Map.of(MCM_QP_READ, 1L, REQUESTS_DONE, 0L, BYTES_IN, 0L));
    assertCounts(farHost, Map.of(REQUESTS_REFUSED, 1L, BYTES_OUT, 0L));
  }

  private void exchange(Adapter near, Adapter far, Pair pair, Runnable beforeEachKind) {
    Region local = near.allocate(LARGE);
    Region remote = far.allocate(LARGE);
    RemoteRegion handle = FabricTestBase.grantAll(remote);
    List<Supplier<Request>> kinds =
        List.of(
            () -> request.send(0).buffer(local, 0, SMALL),
            () -> request.send(0).buffer(local, 0, LARGE),
            () -> request.write(0, handle, 0).buffer(local, 0, LARGE),
            () -> request.write(0, handle, 0).buffer(local, 0, SMALL).immediate(1),
            () -> request.read(0, handle, 0).buffer(local, 0, LARGE),
            () -> request.read(0, handle, 0).buffer(local, 0, 8).buffer(local, 64, 8),
            () -> request.fetchAndAdd(0, handle, 0, 1));
    ids(3 * EACH).forEach(id -> pair.server().postReceive(id, remote, 0, LARGE));

    for (Supplier<Request> kind : kinds) {
      beforeEachKind.run();
      ids(EACH).forEach(id -> pair.client().post(kind.get()));
      seen(pair.client()).successes(EACH);
    }

    long there = 2L * EACH * (SMALL + LARGE);
    long back = (long) EACH * (LARGE + 16);
    boolean oneHost = nearHost == farHost;
    long nearOut = oneHost ? there + back : there;
    long nearIn = oneHost ? there + back : back;
    assertCounts(
        nearHost,
        Map.of(
            MCM_MX_SEND, 2L * EACH,
            MCM_MX_WRITE, 2L * EACH,
            MCM_QP_READ, 2L * EACH,
            REQUESTS_DONE, 7L * EACH,
            BYTES_OUT, nearOut,
            BYTES_IN, nearIn));
    assertCounts(farHost, Map.of(MCM_QP_RECV, 3L * EACH, BYTES_OUT, nearIn, BYTES_IN, nearOut));
    assertThat(Stream.of(nearHost, farHost).distinct().flatMap(CountersTest::endpoints))
        .extracting(Row.Endpoint::sentBytes, Row.Endpoint::receivedBytes)
        .containsExactly(tuple(there, back), tuple(back, there));
  }

  private void start(Fabric fabric) throws Exception {
    Fabric.Hosts hosts = closeLater(fabric.start(new String[0], new String[0]));
    nearHost = hosts.near();
    farHost = hosts.far();
  }

  private Adapter open(Host host, boolean registered) {
    return registered ? Registering.insteadOfAllocating(open(host)) : open(host);
  }

  private static Stream<Row.Endpoint> endpoints(Host host) {
    return host.snapshot().all(Row.Endpoint.class).stream();
  }

  private static void assertCounts(Host host, Map<Counter, Long> expected) {
    expected.forEach(
        (counter, value) -> assertThat(host.count(counter)).as("%s", counter).isEqualTo(value));
  }
}
