package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.ListenOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Request;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One thread that waits only in a selector. */
class SelectorTest extends FabricTestBase {
  private Selector selector;
  private CompletionQueue queue;
  private SelectionKey key;

  @BeforeEach
  void register() throws IOException {
    selector = closeLater(Selector.open());
    queue = near.createCompletionQueue(16);
    key = queue.register(selector);
  }

  @Test
  void requestsConnectsCompletionsAndDisconnectsEachWakeASelectorThatSleeps() throws IOException {
    Journal journal = seen(queue);
    Listener listener = near.listen(0, ListenOptions.defaults().completions(queue));
    settle();
    Endpoint peer = far.startConnect(listener.address(), PATIENCE, PLAIN);
    serveUntil(() -> !journal.requests.isEmpty());
    settle();
    Endpoint ours = journal.requests.get(0).startAccept(PLAIN.completions(queue).nonBlocking());
    ours.post(request.receive(1));
    serveUntil(() -> journal.connects.contains(ours));
    settle();
    peer.postSend(0, EMPTY);
    serveUntil(() -> journal.entries.size() == 1);
    settle();
    peer.close();
    serveUntil(() -> journal.disconnects.containsKey(ours));
    settle();
    assertThat(hosts.near().count(Counter.NOTICES)).isPositive();
  }

  @Test
  void noWakeUpIsLostWhateverThePauseBetweenMessages() throws IOException {
    connect(PLAIN.completions(queue).receiveDepth(1000), PLAIN);
    ids(1000).forEach(id -> client.post(request.receive(id)));
    AtomicInteger handled = new AtomicInteger();
    Background<Object> sending =
        Background.run(
            () -> {
              Random random = new Random(6868);
              for (int sent = 0; sent < 1000; sent++) {
                // Around the moment at which the loop goes to sleep.
                LockSupport.parkNanos(random.nextInt(400_000));
                server.post(new Request().send(0).unsignalled());
                while (handled.get() <= sent) {
                  LockSupport.parkNanos(1000);
                }
              }
            });
    serveUntil(() -> handled.updateAndGet(last -> seen(queue).entries.size()) == 1000);
    sending.result();
  }

  @Test
  void whatALimitOrAThrowingHandlerLeavesKeepsTheKeySelected() throws IOException {
    connect(PLAIN.completions(queue), PLAIN);
    settle();
    ids(4).forEach(id -> client.post(request.receive(id)));
    client.abort();

    assertThat(selector.select(PATIENCE.toMillis())).isOne();
    assertFails(ErrorCode.ABORTED, () -> queue.poll(Completion::requireSuccess));
    for (int left = 3; left > 0; left--) {
      selector.selectedKeys().clear();
      assertThat(selector.selectNow()).isOne();
      assertThat(queue.poll(seen(queue), 1)).isOne();
    }
  }

  @Test
  void aRefusalOfAConnectThatDidNotWaitComesAsItsDisconnect() throws IOException {
    EndpointOptions options = PLAIN.completions(queue).nonBlocking();
    Endpoint unknown = near.startConnect(Address.parse("a..b/1"), PATIENCE, options);
    Endpoint unheard = near.startConnect(Address.local(9), PATIENCE, options);
    serveUntil(() -> seen(queue).disconnects.size() == 2);
    assertEnds(unknown, Reason.LOST, ErrorCode.UNREACHABLE, "does not resolve");
    assertEnds(unheard, Reason.ABORTED, ErrorCode.NO_LISTENER);
  }

  @Test
  void wakeupEndsASelectAndTheKeyGoesWithItsQueueOrItsSuccessor() throws IOException {
    settle();
    queue.wakeup();
    Background.call(selector::select).result();
    settle();

    SelectionKey next = queue.register(selector);
    assertThat(key.isValid()).isFalse();
    queue.close();
    assertThat(next.isValid()).isFalse();
    assertFails(ErrorCode.CLOSED, () -> queue.register(selector));
  }

  @Test
  void theLossOfTheDaemonWakesTheSelector() throws Exception {
    Host mortal = closeLater(Host.configured().embed());
    queue.close();
    queue = open(mortal).createCompletionQueue(1);
    key = queue.register(selector);
    settle();

    mortal.embedAgain();

    assertFails(ErrorCode.DAEMON_LOST, () -> serveUntil(() -> false));
  }

  /** Polls until the key is no longer selected, as an idle loop would before it slept. */
  private void settle() throws IOException {
    for (long start = System.nanoTime(); selector.selectNow(ready -> {}) > 0; ) {
      assertThat(System.nanoTime() - start).as("the time awake").isLessThan(PATIENCE.toNanos());
      queue.poll(seen(queue));
    }
  }

  private void serveUntil(BooleanSupplier done) throws IOException {
    while (!done.getAsBoolean()) {
      long start = System.nanoTime();
      selector.select(ready -> queue.poll(seen(queue)), PATIENCE.toMillis());
      assertThat(System.nanoTime() - start).as("a sleep").isLessThan(PATIENCE.toNanos() / 2);
    }
  }
}
