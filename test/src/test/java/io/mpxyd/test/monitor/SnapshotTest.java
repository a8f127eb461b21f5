package io.mpxyd.test.monitor;

import static io.mpxyd.test.monitor.Node.WAIT;
import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.mpxyd.daemon.metrics.MetricsServer;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.protocol.stat.Snapshot;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.tools.monitor.Observer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnapshotTest {
  private static final EndpointOptions USUAL = EndpointOptions.defaults();

  private Node near;
  private Node far;
  private Adapter sender;
  private Adapter receiver;
  private Listener listener;

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    near = new Node(folder, "near", "key");
    far = new Node(folder, "far", "key", "proxy_rx_depth 128");
    sender = near.open("sender");
    receiver = far.open("receiver");
    listener = receiver.listen(7000);
  }

  @AfterEach
  void stop() {
    near.close();
    far.close();
    sender.close();
    receiver.close();
  }

  private Endpoint dial(EndpointOptions options) {
    return sender.startConnect(listener.address(), WAIT, options);
  }

  private static Map<String, Long> counters(Snapshot snapshot) {
    return snapshot.all(Row.Count.class).stream()
        .collect(Collectors.toMap(Row.Count::name, Row.Count::value));
  }

  private static void awaitStall(Node node, String reason) {
    soon()
        .untilAsserted(
            () ->
                assertThat(node.endpoints())
                    .extracting(Row.Endpoint::stall)
                    .containsExactly(reason));
  }

  @Test
  void bothDaemonsShowAConnectionUnderOneIdWithItsBytesAndDepths() {
    Endpoint out = dial(USUAL);
    Endpoint in = listener.accept(WAIT);
    Region source = sender.allocate(4096);
    Region target = receiver.allocate(1 << 20);
    RemoteRegion remote = target.grant(Access.READ, Access.WRITE).handle();
    IntStream.range(0, 5).forEach(id -> in.postReceive(id, target, 0, 100));
    out.postSend(1, source, 0, 100);
    out.postWrite(2, source, 0, 2000, remote, 0);
    out.postRead(3, source, 0, 30, remote, 0);
    soon().until(() -> counters(near.snapshot()).get("REQUESTS_DONE") == 3);

    Snapshot here = near.snapshot();
    Snapshot there = far.snapshot();
    int port = in.peer().port();
    assertThat(here.all(Row.Endpoint.class))
        .containsExactly(
            new Row.Endpoint(
                1, out.id(), "connected", port, far.host(), 7000, 0, 0, 4, 2100, 30, "", 0));
    assertThat(there.all(Row.Endpoint.class))
        .containsExactly(
            new Row.Endpoint(
                1, out.id(), "connected", 7000, near.host(), port, 0, 4, 0, 30, 2100, "", 0));
    assertThat(here.all(Row.Link.class))
        .extracting(
            Row.Link::peer,
            Row.Link::fabric,
            Row.Link::state,
            Row.Link::endpoints,
            Row.Link::credits)
        .containsExactly(tuple(far.host(), "tcp", "up", 1L, 4L));
    assertThat(there.all(Row.Listener.class)).extracting(Row.Listener::port).containsExactly(7000L);
    assertThat(there.all(Row.Client.class))
        .extracting(Row.Client::name, Row.Client::pid, Row.Client::endpoints)
        .containsExactly(tuple("receiver", ProcessHandle.current().pid(), 1L));
    assertThat(counters(here))
        .containsAllEntriesOf(Map.of("MCM_MX_SEND", 1L, "MCM_MX_WRITE", 1L, "MCM_QP_READ", 1L));
    assertThat(counters(there)).containsEntry("MCM_QP_RECV", 1L);

    long mapped = there.all(Row.Client.class).get(0).memoryBytes();
    out.abort();
    soon()
        .untilAsserted(
            () ->
                assertThat(far.snapshot().all(Row.Disconnect.class))
                    .extracting(
                        Row.Disconnect::connection,
                        Row.Disconnect::clientName,
                        Row.Disconnect::cause)
                    .containsExactly(tuple(out.id(), "receiver", "aborted")));
    target.close();
    assertThat(far.snapshot().all(Row.Client.class).get(0).memoryBytes())
        .isEqualTo(mapped - (1 << 20));
  }

  @Test
  void aSendWithoutAReceiveShowsOnBothSidesUntilOneIsPosted() {
    dial(USUAL).postSend(1, new byte[8]);
    Endpoint in = listener.accept(WAIT);
    awaitStall(near, "no_peer_receive");
    awaitStall(far, "no_receive");

    Snapshot first = near.snapshot();
    Snapshot second = near.snapshot();
    Row.Endpoint stalled = second.all(Row.Endpoint.class).get(0);
    assertThat(stalled.queuedSends()).isOne();
    assertThat(stalled.stalledNanos()).isLessThan(second.daemon().uptimeNanos());
    assertThat(stalled.stalledNanos() - first.all(Row.Endpoint.class).get(0).stalledNanos())
        .isEqualTo(second.daemon().uptimeNanos() - first.daemon().uptimeNanos());

    in.postReceive(1, receiver.allocate(8), 0, 8);
    awaitStall(near, "");
    awaitStall(far, "");
  }

  @Test
  void aFullCompletionQueueShowsUntilItIsPolled() {
    CompletionQueue completions = receiver.createCompletionQueue(4);
    Endpoint out = dial(USUAL);
    Endpoint in = listener.accept(WAIT, USUAL.completions(completions));
    Region target = receiver.allocate(8);
    for (int id = 0; id < 100; id++) {
      in.postReceive(id, target, 0, 8);
      out.postSend(id, new byte[8]);
    }
    awaitStall(far, "completion_queue_full");

    soon()
        .until(
            () ->
                completions.poll(completion -> {}) == 0
                    && far.endpoints().get(0).stall().isEmpty());
  }

  @Test
  void aPeerThatDoesNotAnswerShowsAsAFullRing() throws InterruptedException {
    writeToAHeldPeer(8);
    awaitStall(near, "wr_ring_full");
    assertThat(counters(near.snapshot())).containsEntry("MCM_MX_WR_STALL", 1L);

    far.releaseEngine();
    awaitStall(near, "");
  }

  @Test
  void aPeerThatDoesNotReadShowsAsAFullLink() throws InterruptedException {
    writeToAHeldPeer(1 << 20);
    awaitStall(near, "link_full");

    far.releaseEngine();
    soon().until(() -> near.endpoints().get(0).queuedSends() == 0);
    awaitStall(near, "");
  }

  private void writeToAHeldPeer(int bytes) throws InterruptedException {
    Endpoint out = dial(USUAL);
    listener.accept(WAIT);
    Region source = sender.allocate(bytes);
    RemoteRegion remote = receiver.allocate(bytes).grant(Access.WRITE).handle();
    far.holdEngine();
    IntStream.range(0, 200).forEach(id -> out.postWrite(id, source, 0, bytes, remote, 0));
  }

  @Test
  @Tag("slow")
  void tenThousandEndpointsArriveWholeAndAskingAgainWaitsInProportion() {
    EndpointOptions small =
        USUAL.sendDepth(1).receiveDepth(1).completions(sender.createCompletionQueue(1 << 15));
    // Refused connections are enough: an endpoint is listed until its program closes it.
    List<Endpoint> all =
        IntStream.range(0, 10_000)
            .mapToObj(i -> sender.startConnect(Address.local(9), WAIT, small))
            .toList();

    Snapshot first = near.snapshot();
    Snapshot second = near.snapshot();

    assertThat(first.all(Row.Endpoint.class).stream().map(Row.Endpoint::connection).toList())
        .isEqualTo(all.stream().map(Endpoint::id).toList());
    assertThat(second.all(Row.Disconnect.class)).hasSize(64);
    assertThat(Duration.ofNanos(second.daemon().uptimeNanos() - first.daemon().uptimeNanos()))
        .isGreaterThan(Duration.ofMillis(250));
  }

  @Test
  void aRepeatedErrorIsListedOnceWithItsCount(@TempDir Path folder) throws IOException {
    try (Node stranger = new Node(folder, "stranger", "key");
        Observer observer = Observer.open(near.socket, "test")) {
      for (int i = 0; i < 3; i++) {
        assertThat(observer.ping(Optional.of(stranger.daemon.listening().get(0))).failure())
            .contains(Cause.AUTHENTICATION_FAILED);
      }
      assertThat(observer.snapshot().all(Row.Fault.class))
          .singleElement()
          .satisfies(
              error -> {
                assertThat(error.count()).isEqualTo(3);
                assertThat(error.subject()).contains(stranger.host());
                assertThat(error.text()).contains("different cluster keys");
                assertThat(error.firstAgeNanos()).isGreaterThan(error.lastAgeNanos());
              });
    }
  }

  @Test
  @Tag("slow")
  void aStuckEngineIsReportedByStatByAPeersPingAndByTheMetrics() throws Exception {
    Optional<InetSocketAddress> target = Optional.of(far.daemon.listening().get(0));
    try (MetricsServer metrics =
            MetricsServer.start(new InetSocketAddress("127.0.0.1", 0), far.daemon::snapshot);
        Observer observer = Observer.open(near.socket, "test")) {
      URI page = URI.create("http://" + IpAddresses.format(metrics.address()) + "/metrics");
      HttpRequest request = HttpRequest.newBuilder(page).timeout(WAIT).build();
      HttpClient http = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
      assertThat(observer.ping(target).failure()).isEmpty();
      far.holdEngine();

      var scrape = http.sendAsync(request, HttpResponse.BodyHandlers.ofString());
      var pong = CompletableFuture.supplyAsync(() -> observer.ping(target));
      assertThatThrownBy(far::snapshot)
          .hasMessageContaining("is stuck: its engine has not answered");
      assertThat(scrape.get().statusCode()).isEqualTo(503);
      assertThat(scrape.get().body()).contains("is stuck");
      assertThat(pong.get().text()).contains("the link stands, but its daemon did not answer");

      far.releaseEngine();
      assertThat(observer.ping(target).failure()).isEmpty();
      assertThat(http.send(request, HttpResponse.BodyHandlers.ofString()).statusCode())
          .isEqualTo(200);
    }
  }
}
