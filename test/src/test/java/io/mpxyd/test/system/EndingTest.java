package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Completion.Status;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Disconnect;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Grant;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.ReceiveQueue;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.provider.Zone;
import io.mpxyd.test.system.Journal.Entry;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EndingTest extends FabricTestBase {
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void eitherSidesCloseDeliversWhatWasPostedAndThenThePeersReceivesFlushOnce(boolean byClient) {
    connect();
    Endpoint closer = byClient ? client : server;
    Endpoint peer = byClient ? server : client;
    Region source = Contents.scrambled(byClient ? near : far, 8 * MIB);
    Region target = (byClient ? far : near).allocate(8 * MIB);
    for (int i = 0; i < 8; i++) {
      closer.post(request.send(i).buffer(source, i * MIB, MIB).unsignalled());
    }

    Background<Object> closing = Background.run(closer::close).asleep();
    peer.post(
        ids(12).stream()
            .map(i -> new Request().receive(i).buffer(target, i % 8 * MIB, MIB))
            .toList());
    closing.result();

    Contents.assertSame(target.buffer(), source.buffer());
    List<Entry> entries = seen(peer).restOf(peer);
    assertEachEndedOnce(entries, 12);
    assertThat(entries).filteredOn(entry -> entry.status() == Status.SUCCESS).hasSize(8);
    assertEnds(
        peer,
        Reason.ORDERLY,
        ErrorCode.DISCONNECTED,
        "the peer closed it",
        "%016x".formatted(peer.id()));
  }

  @Test
  void afterDisconnectTheLastCompletionsCanStillBeDrainedAndThenCallsThrowTheCause() {
    connect();
    Region source = Contents.scrambled(far, 4 * MIB);
    Region target = near.allocate(4 * MIB);
    client.postRead(0, target, 0, 4 * MIB, grantAll(source), 0);

    assertThat(client.disconnect(PATIENCE).reason()).isEqualTo(Reason.ORDERLY);

    Contents.assertSame(target.buffer(), source.buffer());
    assertFails(ErrorCode.DISCONNECTED, () -> client.postSend(1, EMPTY));
    assertThat(seen(client).restOf(client))
        .extracting(Entry::status)
        .containsExactly(Status.SUCCESS);
    assertFails(ErrorCode.DISCONNECTED, () -> client.completions().poll(seen(client)));
    assertFails(ErrorCode.DISCONNECTED, () -> client.completions().take(seen(client), FOR_EVER));
  }

  @Test
  void aDisconnectThatRunsOutOfTimeAborts() {
    connect();
    client.postSend(0, EMPTY);

    Disconnect how = client.disconnect(MOMENT);

    assertIs(how.cause(), ErrorCode.ABORTED, "not delivered in time");
    assertThat(seen(client).restOf(client))
        .extracting(Entry::status)
        .containsExactly(Status.FLUSHED);
    assertEnds(server, Reason.ABORTED, ErrorCode.ABORTED, "post receives");
  }

  @ParameterizedTest(name = "the short one first: {0}")
  @ValueSource(booleans = {true, false})
  void ofTwoDisconnectsTheEarlierDeadlineHolds(boolean shortFirst) {
    Pair bystander = connect();
    connect();
    client.postSend(0, EMPTY);
    Duration brief = Duration.ofMillis(500);
    Background<Disconnect> first =
        Background.call(() -> client.disconnect(shortFirst ? brief : FOR_EVER)).asleep();
    Background<Disconnect> second =
        Background.call(() -> client.disconnect(shortFirst ? FOR_EVER : brief));

    assertIs(first.result().cause(), ErrorCode.ABORTED, "not delivered in time");
    assertIs(second.result().cause(), ErrorCode.ABORTED, "not delivered in time");
    assertWorks(bystander);
  }

  @Test
  void aStartedCloseDeliversAndFreesAQueueOfItsOwnWithTheDisconnect() {
    connect();
    client.postSend(0, EMPTY);
    client.startClose(PATIENCE);
    assertFails(ErrorCode.DISCONNECTED, () -> client.postSend(1, EMPTY));
    server.post(request.receive(0));

    assertThat(seen(client).restOf(client))
        .extracting(Entry::status)
        .containsExactly(Status.SUCCESS);
    assertEnds(server, Reason.ORDERLY, ErrorCode.DISCONNECTED);
    assertFails(ErrorCode.CLOSED, () -> client.completions().poll(seen(client)));
  }

  @Test
  void anAbortFlushesBothSidesAndAFailureThatIsNotUnknownChangedNothing() {
    connect();
    int count = 64;
    Region source = near.allocate(MIB);
    Contents.fill(source.buffer(), 1);
    Region target = far.allocate(count * MIB);
    RemoteRegion handle = grantAll(target);
    server.postSend(0, EMPTY);
    client.post(
        ids(count).stream()
            .map(i -> new Request().write(i, handle, i * MIB).buffer(source, 0, MIB))
            .toList());

    client.abort();
    Contents.fill(source.buffer(), 2);

    assertEnds(server, Reason.ABORTED, ErrorCode.ABORTED, "the peer aborted");
    assertEachEndedOnce(seen(server).entries, 1);
    assertEnds(client, Reason.ABORTED, ErrorCode.ABORTED);
    assertEachEndedOnce(seen(client).entries, count);
    for (Entry entry : seen(client).entries) {
      ByteBuffer range = target.buffer(entry.id() * MIB, MIB);
      if (entry.deliveryUnknown()) {
        assertThat(range.get(MIB - 1)).as("a byte from after the abort").isNotEqualTo((byte) 2);
      } else {
        Contents.assertAll(range, entry.status() == Status.SUCCESS ? 1 : 0);
      }
    }
  }

  @Test
  void afterThePeerHasGonePostsAreFlushedUntilTheDisconnectIsHandledAndThenThrow() {
    Pair marker = connect();
    connect(PLAIN.sendDepth(2), PLAIN);
    server.close();
    assertWorks(marker);

    client.postSend(0, EMPTY);
    client.post(request.send(1).unsignalled());
    client.post(request.receive(0));
    assertFails(ErrorCode.DISCONNECTED, () -> client.postSend(2, EMPTY));

    List<Entry> flushed = seen(client).restOf(client);
    assertEachEndedOnce(outbound(flushed), 2);
    assertEachEndedOnce(receives(flushed), 1);
    assertThat(flushed)
        .allSatisfy(entry -> assertIs(entry.failure(), ErrorCode.DISCONNECTED, "not delivered"));
    assertFails(
        ErrorCode.DISCONNECTED, () -> client.post(request.receive(1)), "the peer closed it");
  }

  @Test
  void postsThatRaceWithTheEndEitherThrowOrEndExactlyOnce() {
    Random random = new Random(6868);
    RemoteRegion handle = grantAll(far.allocate(8));
    for (int round = 0; round < 60; round++) {
      Pair pair = connect(PLAIN.sendDepth(8), PLAIN);
      client.completions().poll(seen(client));
      Background<Long> poster =
          Background.call(
              () -> {
                long posted = 0;
                try {
                  for (Request add = new Request(); ; posted++) {
                    pair.client().post(add.fetchAndAdd(posted, handle, 0, 1));
                  }
                } catch (ProxyException ended) {
                  return posted;
                }
              });
      seen(client).next(random.nextInt(30));

      Endpoint ender = random.nextBoolean() ? client : server;
      if (random.nextBoolean()) {
        ender.abort();
      } else {
        assertThat(ender.disconnect(PATIENCE).reason()).isEqualTo(Reason.ORDERLY);
      }

      seen(client).disconnectOf(client);
      assertEachEndedOnce(seen(client).entries, poster.result());
    }
  }

  @Test
  void onceAbortReturnsOnePollFindsEverything() {
    for (int round = 0; round < 40; round++) {
      connect();
      client.post(request.receive(0));

      client.abort();

      assertThat(client.completions().poll(seen(client))).isEqualTo(1);
      assertThat(seen(client).disconnects).containsOnlyKeys(client);
    }
  }

  @Test
  void bothSidesMayCloseAtOnce() {
    for (int round = 0; round < 30; round++) {
      Pair pair = connect();
      Background<Disconnect> other = Background.call(() -> pair.server().disconnect(PATIENCE));

      assertThat(client.disconnect(PATIENCE).reason()).isEqualTo(Reason.ORDERLY);

      assertThat(other.result().reason()).isEqualTo(Reason.ORDERLY);
    }
  }

  @Test
  void closingTheAdapterDeliversWhatWasPosted() {
    connect();
    Region target = far.allocate(16 * MIB);
    Region source = near.allocate(16 * MIB);
    Contents.fill(source.buffer(), 1);
    client.postWrite(0, source, 0, 16 * MIB, grantAll(target), 0);

    near.close();

    Contents.assertAll(target.buffer(), 1);
    assertEnds(server, Reason.ORDERLY, ErrorCode.DISCONNECTED);
  }

  @Test
  void afterCloseCallsThrowAndOldViewsAreHarmless() {
    connect();
    Region region = Contents.scrambled(near, MIB);
    ByteBuffer view = region.buffer();
    Grant grant = region.grant(Access.READ);
    Listener listener = near.listen(0);
    CompletionQueue queue = near.createCompletionQueue(1);
    ReceiveQueue receives = near.createReceiveQueue(1, queue);
    Region open = near.allocate(1);

    region.close();
    assertFails(ErrorCode.CLOSED, () -> client.postSend(0, region, 0, 1), "region");
    for (int twice = 0; twice < 2; twice++) {
      List.<Runnable>of(
              region::close,
              grant::close,
              client::close,
              client::abort,
              listener::close,
              receives::close,
              queue::close,
              queue::wakeup)
          .forEach(Runnable::run);
    }

    assertAllClosed(
        region::buffer,
        region::address,
        () -> region.grant(Access.READ),
        () -> client.postSend(0, EMPTY),
        () -> client.postReceive(0, open, 0, 1),
        () -> client.tryPost(request),
        () -> client.completions().poll(seen(client)),
        () -> listener.accept(FOR_EVER),
        () -> receives.postReceive(0, open, 0, 1),
        () -> queue.take(seen(queue), FOR_EVER),
        () -> near.createReceiveQueue(1, queue),
        () -> near.startConnect(listener.address(), PATIENCE, PLAIN.completions(queue)));
    Contents.assertAll(view, 0);
    Contents.fill(view, 1);
  }

  @Test
  void afterTheAdapterClosesAllThatItMadeIsClosed() {
    connect();
    Region region = Contents.scrambled(near, MIB);
    ByteBuffer view = region.buffer();
    Grant grant = region.grant(Access.READ);
    Zone zone = near.createZone();
    Listener listener = near.listen(0);
    CompletionQueue queue = near.createCompletionQueue(1);
    ReceiveQueue receives = near.createReceiveQueue(1, queue);

    near.close();

    assertAllClosed(
        region::buffer,
        () -> client.postSend(0, EMPTY),
        () -> client.completions().poll(seen(client)),
        () -> listener.accept(FOR_EVER),
        () -> receives.post(request.receive(0)),
        () -> queue.take(seen(queue), FOR_EVER),
        () -> near.allocate(1),
        near::createZone,
        () -> near.createCompletionQueue(1),
        () -> near.listen(0),
        () -> near.connect(listener.address(), PATIENCE));
    List.<Runnable>of(
            grant::close,
            region::close,
            zone::close,
            client::close,
            listener::close,
            receives::close,
            queue::close,
            near::close)
        .forEach(Runnable::run);
    System.gc();
    Contents.assertAll(view, 0);
    Contents.fill(view, 1);
  }

  @Test
  void aPostWithBadArgumentsThrowsAndPostsNothing() {
    Pair pair = connect();
    Region own = near.allocate(8);
    RemoteRegion remote = grantAll(far.allocate(4));

    for (ThrowingCallable call :
        List.<ThrowingCallable>of(
            () -> client.postSend(0, far.allocate(8), 0, 8),
            () -> client.postSend(0, own, 1, 8),
            () -> client.postSend(0, own, -1, 1),
            () -> client.postSend(0, own, Long.MAX_VALUE, 8),
            () -> client.postReceive(0, own, 0, -1),
            () -> client.postSend(0, new byte[257]),
            () -> client.postWrite(0, own, 0, 8, remote, 0),
            () -> client.postRead(0, own, 0, 1, remote, -1),
            () -> near.allocate(-1),
            () -> near.listen(65536),
            () -> own.grant(),
            () -> own.grant(1, 8, Access.READ),
            () -> near.createReceiveQueue(1, client.completions()))) {
      assertFails(ErrorCode.INVALID_ARGUMENT, call);
    }

    assertFails(ErrorCode.NO_RESOURCES, () -> near.allocate(1L << 50), "Ask for less");
    assertThat(near.allocate(0).buffer().capacity()).isZero();
    assertThat(own.address() % 4096).isZero();
    assertWorks(pair);
  }

  private static void assertAllClosed(ThrowingCallable... calls) {
    for (ThrowingCallable call : calls) {
      assertFails(ErrorCode.CLOSED, call);
    }
  }
}
