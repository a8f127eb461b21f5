package io.mpxyd.test.system;

import static io.mpxyd.provider.ErrorCode.CLOSED;
import static io.mpxyd.provider.ErrorCode.DAEMON_LOST;
import static io.mpxyd.provider.ErrorCode.INTERRUPTED;
import static io.mpxyd.provider.ErrorCode.TIMED_OUT;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Grant;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.MessageChannel;
import io.mpxyd.provider.ReceiveQueue;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.Zone;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Calls beside a daemon that SIGSTOP has paused. An adapter's patience outlasts each test, so a
 * call that returns has not just run out of that.
 */
class PausedDaemonTest extends SystemTestBase {
  private static final Duration SHORT = Duration.ofMillis(200);

  /** So deep that the library has to map more memory. */
  private static final EndpointOptions DEEP = PLAIN.receiveDepth(1 << 14);

  private static Host host;
  private Adapter adapter;
  private Adapter peer;
  private CompletionQueue queue;
  private EndpointOptions shared;
  private Pair bystander;
  private Address deaf;

  @BeforeAll
  static void startDaemon() throws IOException {
    host = Host.configured().launch();
  }

  @AfterAll
  static void stopDaemon() throws IOException {
    host.close();
  }

  @BeforeEach
  void attach() {
    adapter = open(host);
    peer = open(host);
    queue = adapter.createCompletionQueue(64);
    shared = PLAIN.completions(queue);
    bystander = connect(adapter, shared, peer, PLAIN);
    deaf = peer.listen(0).address();
  }

  @Test
  void aConnectOrAcceptThatIsGivenUpIsNeverSeenOnItsSharedQueue() throws Exception {
    Listener listener = adapter.listen(0);
    List<ConnectionRequest> asked = List.of(requestTo(listener), requestTo(listener));
    try (AutoCloseable paused = pause()) {
      assertInterrupted(() -> adapter.connect(deaf, FOR_EVER, shared));
      assertInterrupted(() -> asked.get(0).accept(shared));
      assertFails(TIMED_OUT, () -> adapter.connect(deaf, SHORT, shared), "not stopped");
      assertFails(TIMED_OUT, () -> asked.get(1).accept(shared, SHORT), "not stopped");
    }

    assertWorks(bystander);
    Endpoint accepted = asked.get(0).accept(shared);
    assertFails(CLOSED, () -> asked.get(1).accept(shared), "already been answered");
    Pair later = connect(adapter, shared, peer, PLAIN);
    assertWorks(later);
    later.server().close();
    assertEnds(later.client(), Reason.ORDERLY, ErrorCode.DISCONNECTED);
    assertThat(queue.await(seen(queue), MOMENT)).isZero();
    assertThat(seen(queue).disconnects).containsOnlyKeys(later.client());
    accepted.abort();
  }

  @Test
  @Tag("slow")
  void everyCallWithATimeOutKeepsItAndTheAdapterOutlivesThePause() throws Exception {
    Adapter hasty = closeLater(Adapter.open(host.options().timeout(Duration.ofSeconds(3))));
    Listener listener = hasty.listen(0);
    Listener other = hasty.listen(0);
    Endpoint endpoint = connect(hasty, PLAIN, peer, PLAIN).client();
    peer.startConnect(listener.address(), PATIENCE, PLAIN);
    peer.startConnect(other.address(), PATIENCE, PLAIN);
    other.awaitRequest(PATIENCE).orElseThrow(); // So the first has come too.

    try (AutoCloseable paused = pause()) {
      Stream.<Runnable>of(
              () -> hasty.connect(deaf, SHORT, DEEP),
              () -> hasty.connect(deaf, Duration.ofMillis(3500)),
              () -> hasty.startConnect(deaf, SHORT, DEEP),
              () -> MessageChannel.connect(hasty, deaf, SHORT),
              () -> listener.accept(SHORT, DEEP),
              () -> endpoint.disconnect(SHORT))
          .map(Background::run)
          .toList()
          .forEach(call -> assertFails(TIMED_OUT, call::result, "not stopped"));
    }

    assertEnds(endpoint, Reason.ORDERLY, ErrorCode.DISCONNECTED);
    assertWorks(connect(hasty, DEEP, peer, PLAIN));
  }

  @Test
  void everyCallEndsOnInterruptWhateverWaitsBeforeItAndIsUndone() throws Exception {
    Zone zone = adapter.createZone();
    List<Runnable> calls = callsOn(adapter, zone);
    Background<Listener> ahead;
    try (AutoCloseable paused = pause()) {
      ahead = Background.call(() -> adapter.listen(0)).asleep();
      calls.forEach(PausedDaemonTest::assertInterrupted);
    }

    zone.close();
    adapter.listen(7001).close();
    ahead.result().close();
    assertWorks(bystander);
    assertWorks(connect(adapter, DEEP, peer, PLAIN));
  }

  @Test
  void everyCallEndsAsSoonAsAnotherThreadBeginsToCloseTheAdapter() throws Exception {
    List<Runnable> calls = callsOn(adapter, adapter.createZone());
    Background<Object> closing;
    try (AutoCloseable paused = pause()) {
      List<Background<Object>> waiting =
          calls.stream().map(call -> Background.run(call).asleep()).toList();
      closing = Background.run(adapter::close);
      waiting.forEach(call -> assertFails(CLOSED, call::result));
    }
    closing.result();
  }

  @Test
  void anInterruptEndsTheCloseOfAnAdapter() throws Exception {
    try (AutoCloseable paused = pause()) {
      Background<Boolean> closing =
          Background.call(
                  () -> {
                    adapter.close();
                    return Thread.currentThread().isInterrupted();
                  })
              .asleep();
      closing.interrupt();
      assertThat(closing.result()).isTrue();
    }
  }

  @Test
  void everyCallAndEveryCloseEndsWhenTheDaemonIsKilled() throws Exception {
    Host victim = closeLater(Host.configured().launch());
    Adapter doomed = open(victim);
    List<Runnable> calls = callsOn(doomed, doomed.createZone());
    Pair pair = connect(doomed, PLAIN, doomed, PLAIN);
    List<Runnable> closes =
        List.of(
            pair.client()::close,
            pair.server()::abort,
            doomed.allocate(1)::close,
            doomed.allocate(1).grant(Access.READ)::close,
            doomed.createZone()::close,
            doomed.listen(0)::close);
    RegisteredMemoryTest.pause(victim.process());
    List<Background<Object>> waiting =
        Stream.concat(calls.stream(), closes.stream())
            .map(call -> Background.run(call).asleep())
            .toList();

    victim.process().signal("KILL");

    waiting.subList(0, calls.size()).forEach(call -> assertFails(DAEMON_LOST, call::result));
    waiting.subList(calls.size(), waiting.size()).forEach(Background::result);
  }

  @Test
  void aSecondCloserWaitsAsTheFirstDoes() throws Exception {
    Adapter other = open(host);
    connect(other, PLAIN, peer, PLAIN);
    Region region = adapter.allocate(8);
    Grant grant = region.grant(Access.WRITE);
    ReceiveQueue receives = adapter.createReceiveQueue(1, adapter.createCompletionQueue(1));
    connect(adapter, PLAIN.receives(receives), peer, PLAIN);
    Endpoint endpoint = connect(adapter, PLAIN, peer, PLAIN).client();
    List<Background<Object>> closers = new ArrayList<>();
    try (AutoCloseable paused = pause()) {
      for (Runnable close :
          List.<Runnable>of(
              other::close,
              queue::close,
              receives::close,
              endpoint::close,
              region::close,
              grant::close)) {
        closers.add(Background.run(close).asleep());
        closers.add(Background.run(close).asleep());
      }
      assertThat(closers).noneMatch(Background::isDone);
    }
    closers.forEach(Background::result);
  }

  @Test
  void anEventLoopsCallsReturnAndTakeEffectOnceTheDaemonGoesOn() throws Exception {
    Listener listener = peer.listen(0);
    ConnectionRequest asked = requestTo(adapter.listen(0));
    Pair stuck = connect(adapter, shared.nonBlocking(), peer, PLAIN);
    EndpointOptions options = shared.nonBlocking().sendDepth(1 << 12);
    Endpoint delivering;
    Endpoint aborted;
    Endpoint accepted;
    try (AutoCloseable paused = pause()) {
      delivering = adapter.startConnect(listener.address(), PATIENCE, options);
      assertThat(delivering.tryPost(request.send(1).inline(new byte[] {7}, 0, 1))).isTrue();
      delivering.startClose(PATIENCE);
      aborted = adapter.startConnect(deaf, PATIENCE, options);
      aborted.postSend(2, new byte[1]);
      aborted.abort();
      accepted = asked.startAccept(options);
      stuck.client().postSend(3, new byte[1]);
      stuck.client().abort();
      stuck.client().startClose(Duration.ZERO);
      assertEnds(aborted, Reason.ABORTED, ErrorCode.ABORTED);
    }

    Region landed = peer.allocate(1);
    listener.accept(PATIENCE).postReceive(0, landed, 0, 1);
    assertEnds(delivering, Reason.ORDERLY, ErrorCode.DISCONNECTED);
    assertEnds(stuck.client(), Reason.ABORTED, ErrorCode.ABORTED);
    seen(queue).until(() -> seen(queue).connects.contains(accepted));
    assertThat(landed.buffer().get(0)).isEqualTo((byte) 7);
    assertThat(seen(queue).entries)
        .extracting(entry -> entry.id() + " " + entry.status())
        .containsExactlyInAnyOrder("1 SUCCESS", "2 FLUSHED", "3 FLUSHED");
  }

  @Test
  void moreRequestsThanTheSocketHoldsWaitInTheLibraryAndAllArrive() throws Exception {
    Listener listener = adapter.listen(0);
    CompletionQueue dialled = peer.createCompletionQueue(16);
    EndpointOptions small = PLAIN.sendDepth(1).receiveDepth(1).completions(dialled).nonBlocking();
    List<ConnectionRequest> asked = new ArrayList<>();
    for (int i = 0; i < 1000; i++) {
      peer.startConnect(listener.address(), PATIENCE, small);
    }
    while (asked.size() < 1000) {
      asked.add(listener.awaitRequest(PATIENCE).orElseThrow());
    }
    try (AutoCloseable paused = pause()) {
      asked.forEach(each -> each.reject(EMPTY));
    }

    seen(dialled).until(() -> seen(dialled).disconnects.size() == 1000);
    assertThat(seen(dialled).disconnects.values())
        .allMatch(how -> how.cause().code() == ErrorCode.REJECTED);
  }

  /** All that waits for the daemon and is not a close. */
  private List<Runnable> callsOn(Adapter caller, Zone zone) throws IOException {
    Region region = caller.allocate(1);
    CompletionQueue events = caller.createCompletionQueue(1);
    Listener listener = caller.listen(0);
    List<ConnectionRequest> asked = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      caller.startConnect(listener.address(), PATIENCE, PLAIN);
      asked.add(listener.awaitRequest(PATIENCE).orElseThrow());
    }
    Selector selector = closeLater(Selector.open());
    return List.of(
        () -> caller.connect(listener.address(), FOR_EVER, PLAIN.zone(zone).completions(events)),
        () -> caller.listen(7001),
        () -> region.grant(zone, 0, 1, Access.READ),
        () -> caller.allocate(1),
        () -> caller.register(ByteBuffer.allocateDirect(1)),
        caller::createZone,
        () -> caller.createCompletionQueue(1),
        () -> caller.createReceiveQueue(1, events),
        () -> events.register(selector),
        () -> caller.startConnect(listener.address(), FOR_EVER, DEEP),
        () -> MessageChannel.connect(caller, listener.address(), FOR_EVER),
        () -> asked.get(0).accept(PLAIN),
        () -> asked.get(1).accept(PLAIN, FOR_EVER),
        () -> asked.get(2).startAccept(PLAIN));
  }

  private ConnectionRequest requestTo(Listener listener) {
    peer.startConnect(listener.address(), PATIENCE, PLAIN);
    return listener.awaitRequest(PATIENCE).orElseThrow();
  }

  private static void assertInterrupted(Runnable call) {
    Background<Boolean> waiting =
        Background.call(
                () -> {
                  assertFails(INTERRUPTED, call::run);
                  return Thread.currentThread().isInterrupted();
                })
            .asleep();
    waiting.interrupt();
    assertThat(waiting.result()).isTrue();
  }

  private static AutoCloseable pause() throws Exception {
    RegisteredMemoryTest.pause(host.process());
    return () -> host.process().signal("CONT");
  }
}
