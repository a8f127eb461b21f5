package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.ListenOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RejectedException;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.test.system.Journal.Entry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ConnectingTest extends FabricTestBase {
  @Test
  void privateDataGoesBothWaysAndBothSidesKnowTheConnectionByOneId() {
    Region region = far.allocate(8);
    RemoteRegion handle = grantAll(region);
    for (int size : new int[] {0, 1, 64}) {
      byte[] data = new byte[size];
      new Random(size).nextBytes(data);

      connect(PLAIN.privateData(data).attachment("near"), PLAIN.privateData(handle.toBytes()));

      assertThat(server.peerPrivateData()).isEqualTo(data);
      assertThat(RemoteRegion.fromBytes(client.peerPrivateData())).isEqualTo(handle);
      assertThat(client.id()).isNotZero().isEqualTo(server.id());
      client.postWrite(0, near.allocate(8), 0, 8, handle, 0);
      assertThat(seen(client).next().endpoint().attachment()).isEqualTo("near");
    }
  }

  @Test
  void aRequestNamesItsListenerAndAnAddressOfTheRequestersDaemon() {
    Listener listener = far.listen(0);
    Address dialled = Address.parse(listener.address().toString());
    Endpoint started = near.startConnect(dialled, PATIENCE, PLAIN);

    ConnectionRequest asked = listener.awaitRequest(PATIENCE).orElseThrow();

    Address own = near.listen(0).address();
    assertThat(asked.listener()).isSameAs(listener);
    assertThat(asked.peer())
        .extracting(Address::host, Address::daemonPort)
        .containsExactly(own.host(), own.daemonPort());
    assertThat(asked.accept(PLAIN).peer()).isEqualTo(asked.peer());
    assertThat(started.peer()).isEqualTo(dialled);
  }

  @Test
  void aRejectReachesTheRequesterWithItsData() {
    Listener listener = far.listen(0);
    for (int size : new int[] {0, 64}) {
      byte[] data = new byte[size];
      new Random(size).nextBytes(data);
      Background<Endpoint> dial = Background.call(() -> near.connect(listener.address(), PATIENCE));
      ConnectionRequest asked = listener.awaitRequest(PATIENCE).orElseThrow();

      asked.reject(data);

      assertThat(((RejectedException) assertFails(ErrorCode.REJECTED, dial::result)).privateData())
          .isEqualTo(data);
      assertFails(ErrorCode.CLOSED, () -> asked.accept(PLAIN), "already been answered");
    }
  }

  @Test
  void anAcceptThatFailsRejects() {
    Listener listener = far.listen(0);
    Background<Endpoint> dial = Background.call(() -> near.connect(listener.address(), PATIENCE));

    assertFails(
        ErrorCode.INVALID_ARGUMENT, () -> listener.accept(PATIENCE, PLAIN.zone(near.createZone())));

    assertFails(ErrorCode.REJECTED, dial::result);
  }

  @Test
  void startedConnectsAndAcceptsTakePostsAtOnceAndAnnounceThemselvesFirst() {
    CompletionQueue queue = far.createCompletionQueue(16);
    Listener listener = far.listen(0, ListenOptions.defaults().completions(queue));
    client = near.startConnect(listener.address(), PATIENCE, PLAIN.privateData(new byte[] {5}));
    client.post(request.send(1).immediate(11));
    seen(queue).until(() -> !seen(queue).requests.isEmpty());
    ConnectionRequest asked = seen(queue).requests.get(0);

    server = asked.startAccept(PLAIN.completions(queue));
    server.post(request.receive(2));

    assertThat(asked.privateData()).containsExactly(5);
    assertThat(seen(queue).next().immediate()).isEqualTo(11);
    assertThat(seen(queue).connects).containsExactly(server);
    assertThat(seen(client).successes(1)).containsExactly(1L);
    assertThat(seen(client).connects).containsExactly(client);
    assertFails(ErrorCode.INVALID_ARGUMENT, () -> listener.accept(MOMENT), "completion queue");
  }

  @Test
  void aHandlerThatExpectsNoRequestsRejectsThem() {
    CompletionQueue queue = far.createCompletionQueue(1);
    Listener listener = far.listen(0, ListenOptions.defaults().completions(queue));
    client = near.startConnect(listener.address(), PATIENCE, PLAIN);

    assertThat(queue.await(Completion::requireSuccess, PATIENCE)).isZero();

    assertEnds(client, Reason.ABORTED, ErrorCode.REJECTED);
  }

  @Test
  void aCallThatThrowsLeavesNoEndpointToRaiseEventsOnASharedQueue() {
    CompletionQueue queue = far.createCompletionQueue(16);
    Listener listener = far.listen(0);
    client = near.startConnect(listener.address(), PATIENCE, PLAIN);
    ConnectionRequest asked = listener.awaitRequest(PATIENCE).orElseThrow();
    server = asked.startAccept(PLAIN.completions(queue));

    assertFails(ErrorCode.CLOSED, () -> asked.startAccept(PLAIN.completions(queue)));
    assertFails(
        ErrorCode.TIMED_OUT,
        () -> far.connect(listener.address(), MOMENT, PLAIN.completions(queue)));

    client.abort();
    seen(queue).disconnectOf(server);
    assertThat(seen(queue).disconnects).containsOnlyKeys(server);
  }

  @Test
  void whenAConnectFailsAllThatWasPostedOnItIsFlushedOnce() {
    Listener listener = far.listen(0);
    client = near.startConnect(listener.address(), PATIENCE, PLAIN.sendDepth(3));
    for (int i = 0; i < 3; i++) {
      client.post(request.send(i).unsignalled());
      client.post(request.receive(i));
    }
    Background<Object> blocked = Background.run(() -> client.postSend(3, EMPTY)).asleep();

    listener.awaitRequest(PATIENCE).orElseThrow().reject(EMPTY);

    boolean taken = catchThrowableOfType(ProxyException.class, blocked::result) == null;
    List<Entry> flushed = seen(client).restOf(client);
    assertEachEndedOnce(outbound(flushed), taken ? 4 : 3);
    assertEachEndedOnce(receives(flushed), 3);
    assertThat(flushed)
        .allSatisfy(entry -> assertIs(entry.failure(), ErrorCode.REJECTED, "not delivered"));
    assertThat(seen(client).connects).isEmpty();
  }

  @Test
  void aConnectThatIsNotAcceptedTimesOutAndALateAcceptPassesOverIt() {
    Listener listener = far.listen(0);
    client = near.startConnect(listener.address(), PATIENCE, PLAIN);
    ConnectionRequest held = listener.awaitRequest(PATIENCE).orElseThrow();
    assertFails(
        ErrorCode.TIMED_OUT, () -> near.connect(listener.address(), MOMENT), "calling accept");
    assertEnds(
        near.startConnect(listener.address(), MOMENT, PLAIN), Reason.LOST, ErrorCode.TIMED_OUT);
    client.abort();

    assertFails(ErrorCode.ABORTED, () -> held.accept(PLAIN), "left");
    assertWorks(connect(near, PLAIN, listener.address(), listener, PLAIN));
    assertFails(ErrorCode.TIMED_OUT, () -> listener.accept(MOMENT), "nobody connected");
    assertThat(listener.awaitRequest(Duration.ZERO)).isEmpty();
  }

  @Test
  void requestsBeyondTheBacklogAreRefusedUntilOneIsAnswered() {
    Listener listener = far.listen(0, ListenOptions.defaults().backlog(2));
    List<ConnectionRequest> held = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      near.startConnect(listener.address(), PATIENCE, PLAIN);
      held.add(listener.awaitRequest(PATIENCE).orElseThrow());
    }

    assertFails(
        ErrorCode.BACKLOG_FULL,
        () -> near.connect(listener.address(), PATIENCE),
        "raise its backlog");

    held.get(0).accept(PLAIN);
    assertWorks(connect(near, PLAIN, listener.address(), listener, PLAIN));
  }

  @Test
  void aPortStaysTakenUntilItsListenerClosesWhichRefusesOnlyUnansweredRequests() {
    Listener listener = far.listen(65535);
    Address address = listener.address();
    Adapter neighbour = open(hosts.far());
    Pair ended = connect(near, PLAIN, address, listener, PLAIN);
    ended.client().close();
    ended.server().close();
    assertFails(ErrorCode.IN_USE, () -> neighbour.listen(65535), "65535", "another port");
    Pair standing = connect(near, PLAIN, address, listener, PLAIN);
    client = near.startConnect(address, PATIENCE, PLAIN);
    listener.awaitRequest(PATIENCE).orElseThrow();

    listener.close();

    assertEnds(client, Reason.ABORTED, ErrorCode.NO_LISTENER);
    assertFails(
        ErrorCode.NO_LISTENER,
        () -> near.connect(address, PATIENCE),
        "nobody listens on port 65535",
        "start the listening program");
    assertWorks(standing);
    assertThat(neighbour.listen(65535).address()).isEqualTo(address);
  }
}
