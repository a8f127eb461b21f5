package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Completion.Operation;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.test.system.Journal.Entry;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ThreadsTest extends FabricTestBase {
  private static final RemoteRegion NOWHERE = new RemoteRegion(0, 0, 0);

  @Test
  void workersOfAPoolReplyOnTheEndpointThatOneThreadPolls() {
    int count = 5000;
    connect(PLAIN.receiveDepth(count), PLAIN.sendDepth(4).receiveDepth(count));
    Region answers = near.allocate(8 * count);
    for (int i = 0; i < count; i++) {
      server.post(request.receive(i));
      client.postReceive(i, answers, 8 * i, 8);
    }
    ExecutorService pool = Executors.newFixedThreadPool(4);
    closeLater(pool::shutdownNow);
    Background<Object> polling =
        Background.run(
            () -> {
              for (int handled = 0; handled < 2 * count; ) {
                handled +=
                    server
                        .completions()
                        .take(
                            completion -> {
                              completion.requireSuccess();
                              long question = completion.immediate();
                              if (completion.operation() == Operation.RECEIVE) {
                                pool.execute(
                                    () ->
                                        server.postSend(
                                            question,
                                            ByteBuffer.allocate(8).putLong(question).array()));
                              }
                            },
                            PATIENCE);
              }
            });

    for (int i = 0; i < count; i++) {
      client.post(request.send(i).immediate(i).unsignalled());
    }

    assertThat(seen(client).successes(count)).isEqualTo(ids(count));
    assertThat(
            IntStream.range(0, count)
                .mapToObj(i -> answers.buffer().getLong(8 * i))
                .sorted()
                .toList())
        .isEqualTo(ids(count));
    polling.result();
  }

  @Test
  void manyThreadsMakeUseAndCloseThingsOnOneAdapterAtOnce() {
    List<Background<Object>> threads = new ArrayList<>();
    for (int t = 0; t < 12; t++) {
      threads.add(
          Background.run(
              () -> {
                for (int round = 1; round <= 10; round++) {
                  Pair pair = connect(near, PLAIN.sendDepth(round * round), far, PLAIN);
                  try (Region source = Contents.scrambled(near, round * 1000);
                      Region target = far.allocate(source.size());
                      Endpoint ours = pair.client();
                      Endpoint theirs = pair.server()) {
                    ours.postWrite(0, source, 0, round * 1000, grantAll(target), 0);
                    seen(ours).successes(1);
                    Contents.assertSame(target.buffer(), source.buffer());
                  }
                }
              }));
    }

    threads.forEach(Background::result);
  }

  @Test
  void everyWaitEndsOnInterruptWhichStaysSetAndBreaksNothing() {
    Pair pair = connect(PLAIN.sendDepth(1), PLAIN);
    for (Runnable wait : waits()) {
      Background<Boolean> waiting =
          Background.call(
                  () -> {
                    assertFails(ErrorCode.INTERRUPTED, wait::run);
                    return Thread.currentThread().isInterrupted();
                  })
              .asleep();

      waiting.interrupt();

      assertThat(waiting.result()).isTrue();
    }
    server.post(request.receive(0));
    seen(server).successes(1);
    seen(client).successes(1);
    assertWorks(pair);
  }

  @Test
  void anInterruptedCloseAbortsAndStillFreesTheEndpoint() {
    connect();
    client.postSend(0, EMPTY);
    Background<Boolean> closing =
        Background.call(
                () -> {
                  client.close();
                  return Thread.currentThread().isInterrupted();
                })
            .asleep();

    closing.interrupt();

    assertThat(closing.result()).isTrue();
    assertEnds(server, Reason.ABORTED, ErrorCode.ABORTED, "the peer aborted it");
    assertFails(ErrorCode.CLOSED, () -> client.postSend(0, EMPTY));
  }

  @Test
  void everyWaitEndsWhenAnotherThreadClosesTheAdapter() {
    connect(PLAIN.sendDepth(1), PLAIN);
    List<Background<Object>> waiting =
        waits().stream().map(wait -> Background.run(wait).asleep()).toList();

    Background<Object> closing = Background.run(near::close).asleep();
    server.abort();

    closing.result();
    for (Background<Object> wait : waiting) {
      assertThat(catchThrowableOfType(ProxyException.class, wait::result).code())
          .isIn(ErrorCode.CLOSED, ErrorCode.DISCONNECTED);
    }
  }

  @Test
  void aWaitEndsWhenAnotherThreadClosesWhatItWaitsOn() {
    connect();
    Listener listener = near.listen(0);
    CompletionQueue queue = near.createCompletionQueue(1);
    Background<?> accepting = Background.run(() -> listener.accept(FOR_EVER)).asleep();
    Background<?> onShared = Background.run(() -> queue.take(seen(queue), FOR_EVER)).asleep();
    Background<?> onOwn =
        Background.run(() -> client.completions().take(seen(client), FOR_EVER)).asleep();

    listener.close();
    queue.close();
    client.close();

    assertFails(ErrorCode.CLOSED, accepting::result);
    assertFails(ErrorCode.CLOSED, onShared::result);
    assertThat(catchThrowableOfType(ProxyException.class, onOwn::result).code())
        .isIn(ErrorCode.CLOSED, ErrorCode.DISCONNECTED);
  }

  @Test
  void wakeupEndsTheCurrentWaitOrElseTheNextAndOnlyThatOne() {
    CompletionQueue queue = near.createCompletionQueue(1);
    Background<Integer> waiting = Background.call(() -> queue.take(seen(queue), FOR_EVER)).asleep();
    assertFails(ErrorCode.IN_USE, () -> queue.poll(seen(queue)), "one thread");

    queue.wakeup();
    assertThat(waiting.result()).isZero();
    queue.wakeup();
    assertThat(queue.await(seen(queue), Duration.ofSeconds(Long.MAX_VALUE))).isZero();

    assertFails(ErrorCode.TIMED_OUT, () -> queue.take(seen(queue), MOMENT));
  }

  @Test
  void noWakeUpIsLostWhateverThePauseBetweenMessages() {
    connect(PLAIN.singleThreaded(), PLAIN.singleThreaded());
    Random random = new Random(6868);
    for (int i = 0; i < 400; i++) {
      // Around the moments at which the daemon stops polling a ring and goes to sleep.
      assertThat(
              client
                  .completions()
                  .await(
                      seen(client),
                      Duration.ofNanos(random.nextInt(i % 8 == 0 ? 3_000_000 : 700_000))))
          .isZero();
      server.post(request.receive(i));
      client.postSend(i, EMPTY);

      assertThat(seen(server).successes(1)).containsExactly((long) i);
      assertThat(seen(client).successes(1)).containsExactly((long) i);
    }
  }

  @Test
  void aHandlerThatThrowsLosesOnlyItsOwnEntryAndALimitIsKept() {
    connect();
    client.post(ids(5).stream().map(id -> new Request().write(id, NOWHERE, 0)).toList());
    client.disconnect(PATIENCE);
    CompletionQueue queue = client.completions();

    assertFails(
        ErrorCode.IN_USE, () -> queue.poll(completion -> queue.poll(seen(queue))), "in a handler");

    assertThat(queue.poll(seen(queue), 3)).isEqualTo(3);
    assertThat(seen(queue).restOf(client)).extracting(Entry::id).containsExactly(1L, 2L, 3L, 4L);
  }

  @Test
  void aHandlerMayCloseItsEndpointItsQueueOrItsAdapterAndIsThenNotCalledAgain() {
    for (Runnable close :
        List.<Runnable>of(() -> client.close(), () -> client.completions().close(), near::close)) {
      connect();
      client.post(Collections.nCopies(50, request.write(0, NOWHERE, 0)));

      assertThat(client.completions().take(completion -> close.run(), PATIENCE)).isEqualTo(1);

      assertFails(ErrorCode.CLOSED, () -> client.completions().poll(seen(client)));
      assertEnds(server, Reason.ORDERLY, ErrorCode.DISCONNECTED);
    }
  }

  @Test
  void closingUnderThreadsThatPostAndDrainShowsThemNothingButTheirOwnCompletions() {
    for (int round = 0; round < 40; round++) {
      Adapter adapter = open(hosts.near());
      Endpoint endpoint = connect(adapter, PLAIN.sendDepth(16), far, PLAIN).client();
      CountDownLatch flowing = new CountDownLatch(round + 1);
      AtomicLong next = new AtomicLong(1);
      endpoint.completions().poll(Completion::requireSuccess);
      Background<Object> draining =
          untilEnded(
              () ->
                  endpoint
                      .completions()
                      .take(
                          completion -> {
                            assertThat(completion.id()).isEqualTo(next.getAndIncrement());
                            flowing.countDown();
                          },
                          PATIENCE));
      AtomicLong posted = new AtomicLong();
      Background<Object> posting =
          untilEnded(() -> endpoint.post(request.write(posted.incrementAndGet(), NOWHERE, 0)));
      Background.call(() -> flowing.await(1, TimeUnit.MINUTES)).result();

      (round % 2 == 0 ? (Runnable) endpoint::close : (Runnable) adapter::close).run();

      draining.result();
      posting.result();
    }
  }

  private static Background<Object> untilEnded(Runnable step) {
    return Background.run(
        () ->
            assertThat(
                    catchThrowableOfType(
                            ProxyException.class,
                            () -> {
                              while (true) {
                                step.run();
                              }
                            })
                        .code())
                .isIn(ErrorCode.CLOSED, ErrorCode.DISCONNECTED));
  }

  /** One of each kind of wait on the near adapter. The client's send depth must be 1. */
  private List<Runnable> waits() {
    Listener own = near.listen(0);
    Listener deaf = far.listen(0);
    CompletionQueue queue = near.createCompletionQueue(1);
    client.postSend(0, EMPTY);
    return List.of(
        () -> queue.take(seen(queue), FOR_EVER),
        () -> client.postSend(1, EMPTY),
        () -> client.post(new Request(), FOR_EVER),
        () -> own.accept(FOR_EVER),
        () -> near.connect(deaf.address(), FOR_EVER));
  }
}
