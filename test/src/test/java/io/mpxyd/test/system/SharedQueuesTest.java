package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Completion.Operation;
import io.mpxyd.provider.Completion.Status;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Disconnect;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.ListenOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ReceiveQueue;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.Request;
import io.mpxyd.test.system.Journal.Entry;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class SharedQueuesTest extends FabricTestBase {
  @Test
  void oneThreadServesRequestsCompletionsAndDisconnectsOfManyPeersFromOneQueue() {
    int peers = 500;
    CompletionQueue queue = far.createCompletionQueue(8);
    ReceiveQueue receives = far.createReceiveQueue(4, queue);
    Listener listener = far.listen(0, ListenOptions.defaults().completions(queue));
    ids(4).forEach(id -> receives.post(request.receive(id)));
    Background<Object> serving =
        Background.run(
            () -> {
              AtomicInteger left = new AtomicInteger(peers);
              CompletionHandler echo =
                  new CompletionHandler() {
                    @Override
                    public void onConnectionRequest(ConnectionRequest asked) {
                      asked.startAccept(
                          PLAIN
                              .sendDepth(1)
                              .receives(receives)
                              .attachment(ByteBuffer.wrap(asked.privateData()).getInt()));
                    }

                    @Override
                    public void onCompletion(Completion completion) {
                      if (completion.operation() == Operation.RECEIVE) {
                        Endpoint peer = completion.endpoint();
                        peer.post(
                            new Request()
                                .send(0)
                                .immediate(completion.immediate() + (int) peer.attachment())
                                .unsignalled());
                        receives.post(new Request().receive(completion.id()));
                      }
                    }

                    @Override
                    public void onDisconnect(Endpoint peer, Disconnect how) {
                      peer.close();
                      left.decrementAndGet();
                    }
                  };
              while (left.get() > 0) {
                queue.await(echo, PATIENCE);
              }
            });

    CompletionQueue answers = near.createCompletionQueue(16);
    for (int i = 0; i < peers; i++) {
      EndpointOptions options =
          PLAIN
              .sendDepth(1)
              .receiveDepth(1)
              .completions(answers)
              .privateData(ByteBuffer.allocate(4).putInt(i).array());
      Endpoint peer = near.startConnect(listener.address(), PATIENCE, options);
      peer.post(request.receive(i));
      peer.post(request.send(i).immediate(1000 * i).unsignalled());
    }

    assertThat(seen(answers).next(peers))
        .allSatisfy(entry -> assertThat(entry.immediate()).isEqualTo(1001 * (int) entry.id()));
    answers.close();
    serving.result();
  }

  @Test
  void aGreedyPeerCannotStarveTheOthersOfSharedReceives() {
    CompletionQueue queue = far.createCompletionQueue(16);
    ReceiveQueue receives = far.createReceiveQueue(1, queue);
    Pair greedy = connect(PLAIN, PLAIN.receives(receives));
    Pair modest = connect(PLAIN, PLAIN.receives(receives));
    Pair marker = connect();
    greedy.client().post(Collections.nCopies(256, request.send(0)));
    assertWorks(marker);
    modest.client().post(Collections.nCopies(30, request.send(0)));
    assertWorks(marker);

    for (int i = 0; i < 40; i++) {
      receives.post(request.receive(i));
      seen(queue).successes(1);
      // The served peer's next message gets here first, so the scheduler does not decide.
      assertWorks(marker);
    }

    assertThat(seen(queue).entries)
        .filteredOn(entry -> entry.endpoint() == modest.server())
        .hasSizeBetween(15, 25);
  }

  @Test
  void aMessageTakesTheOldestSharedReceiveAndOnePeersFailureLeavesTheRestToOthers() {
    CompletionQueue queue = far.createCompletionQueue(16);
    ReceiveQueue receives = far.createReceiveQueue(3, queue);
    Region buffers = far.allocate(12);
    for (int i = 0; i < 3; i++) {
      receives.postReceive(i, buffers, 4 * i, 4);
    }
    assertFails(ErrorCode.QUEUE_FULL, () -> receives.postReceive(3, buffers, 0, 4), "depth of 3");
    Pair clumsy = connect(PLAIN, PLAIN.receives(receives));
    connect(PLAIN, PLAIN.receives(receives));
    assertFails(ErrorCode.INVALID_ARGUMENT, () -> server.postReceive(0, buffers, 0, 4), "shared");

    clumsy.client().postSend(0, new byte[5]);
    seen(queue).disconnectOf(clumsy.server());
    client.postSend(0, new byte[] {1, 1, 1, 1});
    seen(client).successes(1);
    receives.close();

    assertThat(seen(queue).next(3))
        .extracting(Entry::id, Entry::status, Entry::endpoint)
        .containsExactly(
            tuple(0L, Status.RECEIVE_TOO_SMALL, clumsy.server()),
            tuple(1L, Status.SUCCESS, server),
            tuple(2L, Status.FLUSHED, null));
    Contents.assertAll(buffers.buffer(4, 4), 1);
    Contents.assertOnlyTouched(buffers, 4, 4);
    assertEnds(client, Reason.ORDERLY, ErrorCode.DISCONNECTED);
    assertThat(queue.poll(seen(queue))).isZero();
  }

  @Test
  void aSharedQueueStillReportsAClosedEndpointsLastCompletionsAndServesTheNext() {
    CompletionQueue queue = near.createCompletionQueue(2);
    List<Endpoint> closed = new ArrayList<>();
    for (int i = 0; i < 5; i++) {
      connect(PLAIN.completions(queue), PLAIN);
      client.post(ids(10).stream().map(id -> new Request().receive(id)).toList());
      client.close();
      closed.add(client);
    }

    for (Endpoint endpoint : closed) {
      assertEnds(endpoint, Reason.ORDERLY, ErrorCode.DISCONNECTED);
      assertEachEndedOnce(
          seen(queue).entries.stream().filter(entry -> entry.endpoint() == endpoint).toList(), 10);
    }
    seen(queue).next(50);
    assertWorks(connect(PLAIN.completions(queue), PLAIN));
  }

  @Test
  void closingAQueueClosesAllThatReportsToIt() {
    CompletionQueue queue = far.createCompletionQueue(2);
    ReceiveQueue receives = far.createReceiveQueue(2, queue);
    Listener listener = far.listen(0, ListenOptions.defaults().completions(queue));
    connect(PLAIN, PLAIN.receives(receives));

    queue.close();

    assertEnds(client, Reason.ORDERLY, ErrorCode.DISCONNECTED);
    assertFails(ErrorCode.NO_LISTENER, () -> near.connect(listener.address(), PATIENCE));
    assertFails(ErrorCode.CLOSED, () -> server.postSend(0, EMPTY));
    assertFails(ErrorCode.CLOSED, () -> receives.post(request.receive(0)));
  }
}
