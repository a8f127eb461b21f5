package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.test.system.Journal.Entry;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BackPressureTest extends FabricTestBase {
  private static final RemoteRegion NOWHERE = new RemoteRegion(0, 0, 0);

  @Test
  void aFullSendQueueSaysNoTimesOutOrWaitsAndLosesNothing() {
    connect(PLAIN.sendDepth(3), PLAIN);
    for (int i = 0; i < 3; i++) {
      assertThat(client.tryPost(request.send(i).immediate(i))).isTrue();
    }

    assertThat(client.tryPost(request.send(-1))).isFalse();
    long start = System.nanoTime();
    assertThat(client.post(request.send(-1), MOMENT)).isFalse();
    assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(MOMENT.toNanos());
    Background<Object> waiting =
        Background.run(
                () -> {
                  client.post(new Request().send(3).immediate(3));
                  assertThat(client.post(new Request().send(4).immediate(4), PATIENCE)).isTrue();
                })
            .asleep();

    for (int i = 0; i < 5; i++) {
      server.post(request.receive(i));
    }
    waiting.result();
    assertThat(seen(client).successes(5)).isEqualTo(ids(5));
    assertThat(seen(server).next(5)).extracting(Entry::immediate).containsExactly(0, 1, 2, 3, 4);
  }

  @Test
  void postsToADeepQueueGoOnThoughOnlyAFewSlotsAreEverFreed() {
    int depth = 2048;
    connect(PLAIN.sendDepth(depth), PLAIN);
    // With another thread known to drain the queue, a blocked post never looks again unasked.
    client.completions().poll(seen(client));
    for (int i = 0; i < depth; i++) {
      client.post(request.send(i).unsignalled());
    }

    for (int round = 0; round < 20; round++) {
      Runnable post = () -> client.post(new Request().send(0).unsignalled());
      List<Background<Object>> waiting =
          List.of(Background.run(post::run).asleep(), Background.run(post::run).asleep());
      server.post(request.receive(0));
      server.post(request.receive(1));
      waiting.forEach(Background::result);
    }

    assertThat(seen(server).next(40)).hasSize(40);
    assertThat(client.tryPost(request.send(-1))).isFalse();
  }

  @Test
  void aPostBlockedOnlyByItsOwnUnpolledCompletionsFailsAndNoneIsLost() {
    connect(PLAIN.sendDepth(4).completions(near.createCompletionQueue(4)), PLAIN);
    for (boolean drainedBefore : new boolean[] {false, true}) {
      AtomicInteger posted = new AtomicInteger();

      assertFails(
          ErrorCode.UNPOLLED_COMPLETIONS,
          () -> {
            for (; posted.get() < 100; posted.incrementAndGet()) {
              client.post(request.write(posted.get(), NOWHERE, 0));
            }
          },
          "drain it");

      assertThat(seen(client).successes(posted.get()))
          .as("drained before: %s", drainedBefore)
          .isEqualTo(ids(posted.get()));
    }
  }

  @Test
  void aPostWaitsForAFullCompletionQueueThatAnotherThreadDrains() {
    CompletionQueue tiny = near.createCompletionQueue(1);
    connect(PLAIN.sendDepth(2).completions(tiny), PLAIN);
    tiny.poll(seen(tiny));

    Background<Object> poster =
        Background.run(
                () -> {
                  for (int i = 0; i < 500; i++) {
                    client.post(request.write(i, NOWHERE, 0));
                  }
                })
            .asleep();

    assertThat(seen(tiny).successes(500)).isEqualTo(ids(500));
    poster.result();
  }

  @Test
  void theDaemonMovesDataWhileNeitherProgramPollsAndAFullCompletionQueueLosesNothing() {
    int count = 200;
    connect(
        PLAIN.completions(near.createCompletionQueue(2)),
        PLAIN.completions(far.createCompletionQueue(2)));
    Region target = far.allocate(count);
    for (int i = 0; i < count; i++) {
      server.postReceive(i, target, i, 1);
      client.postSend(i, new byte[] {7});
    }

    Contents.awaitByte(target.buffer(), count - 1, 7);

    Contents.assertAll(target.buffer(), 7);
    assertThat(seen(server).successes(count)).isEqualTo(ids(count));
    assertThat(seen(client).successes(count)).isEqualTo(ids(count));
  }

  @Test
  void aSendWithoutAReceiveBlocksNeitherOtherEndpointsNorTheOtherDirection() {
    Pair other = connect();
    connect();
    Region source = Contents.scrambled(near, 4 * MIB);
    Region target = far.allocate(4 * MIB);
    client.postSend(0, source, 0, 4 * MIB);

    assertWorks(other);
    client.post(request.receive(1));
    server.postSend(2, EMPTY);
    server.postRead(3, target, 0, 8, grantAll(source), 0);
    assertThat(seen(server).successes(2)).containsExactly(2L, 3L);
    assertThat(seen(client).successes(1)).containsExactly(1L);
    assertFails(
        ErrorCode.TIMED_OUT,
        () -> client.completions().take(seen(client), MOMENT),
        "Nothing was cancelled");
    assertThat(client.completions().await(seen(client), MOMENT)).isZero();

    server.postReceive(0, target, 0, 4 * MIB);
    assertThat(seen(server).successes(1)).containsExactly(0L);
    assertThat(seen(client).successes(1)).containsExactly(0L);
    Contents.assertSame(target.buffer(), source.buffer());
  }

  @Test
  void receivesBeyondTheDepthAreRefusedUntilOneEnds() {
    connect(PLAIN, PLAIN.receiveDepth(3));
    for (int i = 0; i < 3; i++) {
      server.post(request.receive(i));
    }

    assertFails(ErrorCode.QUEUE_FULL, () -> server.post(request.receive(3)), "receiveDepth");
    assertThat(server.tryPost(request)).isFalse();

    client.postSend(0, EMPTY);
    seen(server).successes(1);
    assertThat(server.tryPost(request)).isTrue();
  }

  @Test
  void aBatchIsPostedWholeAndInOrderOrNotAtAll() {
    connect(PLAIN.sendDepth(4), PLAIN);
    Region closed = near.allocate(1);
    Request faulty = new Request().send(-1).buffer(closed, 0, 1);
    closed.close();
    Request good = new Request().send(-1).immediate(-1);

    assertFails(ErrorCode.CLOSED, () -> client.post(List.of(good, faulty)));
    assertFails(
        ErrorCode.INVALID_ARGUMENT,
        () -> client.post(List.of(good, new Request().receive(0))),
        "mix");
    assertFails(
        ErrorCode.INVALID_ARGUMENT, () -> client.post(Collections.nCopies(5, good)), "batch");
    client.post(List.of());
    client.post(sends(0, 3));
    Background<Object> second = Background.run(() -> client.post(sends(3, 7))).asleep();
    server.post(ids(7).stream().map(id -> new Request().receive(id)).toList());

    second.result();
    assertThat(seen(client).successes(7)).isEqualTo(ids(7));
    assertThat(seen(server).next(7))
        .extracting(Entry::immediate)
        .containsExactly(0, 1, 2, 3, 4, 5, 6);
  }

  @Test
  void longStreamsThroughTinyUnequalRingsAndSegmentsLoseNothing() throws Exception {
    Fabric.Hosts tiny =
        closeLater(
            fabric.start(
                new String[] {"proxy_tx_depth 4", "proxy_rx_depth 16", "buffer_segment_size 4096"},
                new String[] {
                  "proxy_tx_depth 8", "proxy_rx_depth 2", "buffer_segment_size 16384"
                }));
    Adapter left = open(tiny.near());
    Adapter right = open(tiny.far());
    Pair pair =
        connect(
            left, PLAIN.sendDepth(5).receiveDepth(2), right, PLAIN.sendDepth(1).receiveDepth(7));

    stream(right, pair.server(), left, pair.client(), 2);
    stream(left, pair.client(), right, pair.server(), 7);
  }

  /** Inline and segmented sends take turns, and each is checked in a buffer that is then reused. */
  private void stream(Adapter from, Endpoint sender, Adapter to, Endpoint receiver, int buffers) {
    int count = 600;
    int room = 40_000;
    Region source = Contents.scrambled(from, room + count);
    Region target = to.allocate((long) buffers * room);
    IntFunction<ByteBuffer> message = i -> source.buffer(i, i % 2 == 0 ? i % 257 : i * 61 % room);
    Background<Object> sending =
        Background.run(
            () -> {
              Request send = new Request();
              for (int i = 0; i < count; i++) {
                ByteBuffer bytes = message.apply(i);
                send.send(i).unsignalled();
                sender.post(
                    i % 2 == 0 ? send.inline(bytes) : send.buffer(source, i, bytes.capacity()));
              }
            });
    for (int i = 0; i < count + buffers; i++) {
      int at = i % buffers * room;
      if (i >= buffers) {
        Contents.assertSame(
            target.buffer(at, seen(receiver).next().length()), message.apply(i - buffers));
      }
      if (i < count) {
        receiver.postReceive(i, target, at, room);
      }
    }
    sending.result();
  }

  private static List<Request> sends(int from, int to) {
    return IntStream.range(from, to).mapToObj(i -> new Request().send(i).immediate(i)).toList();
  }
}
