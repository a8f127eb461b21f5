package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Completion.Status;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.ReceiveQueue;
import io.mpxyd.provider.Region;
import io.mpxyd.test.system.Journal.Entry;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StandingReceivesTest extends FabricTestBase {
  private static final EndpointOptions STANDING = PLAIN.standingReceives();

  /** Checks that message after message, of 8 to 15 bytes, has its number and the next buffer. */
  private static final class InTurn implements CompletionHandler {
    static final int BYTES = 16;

    final Region region;
    final int receives;
    long arrived;

    InTurn(Region region, int receives) {
      this.region = region;
      this.receives = receives;
    }

    @Override
    public void onCompletion(Completion message) {
      message.requireSuccess();
      assertThat(message.id()).isEqualTo(arrived % receives);
      assertThat(message.length()).isEqualTo(8 + arrived % 8);
      assertThat(region.buffer(message.id() * BYTES, 8).getLong()).isEqualTo(arrived++);
    }
  }

  @ParameterizedTest(name = "{1} in a depth of {0}, registered: {2}")
  @CsvSource({
    "1,1,false",
    "512,512,false",
    "512,511,false",
    "512,3,false",
    "300,300,false",
    "8,8,true",
    "8,5,true"
  })
  void eachTakesMessageAfterMessage(int depth, int receives, boolean registered) {
    int messages = Math.min(50 * receives, 3000);
    Pair pair = connect(PLAIN.sendDepth(messages), STANDING.receiveDepth(depth));
    int bytes = receives * InTurn.BYTES;
    Region region =
        registered ? far.register(ByteBuffer.allocateDirect(bytes)) : far.allocate(bytes);
    InTurn handler = post(pair, region, receives);

    sendNumbers(pair, messages);

    while (handler.arrived < messages) {
      server.completions().take(handler, PATIENCE);
    }
  }

  @Test
  void endpointsThatShareACompletionQueueEachGetTheirsBack() {
    CompletionQueue queue = far.createCompletionQueue(16);
    List<InTurn> handlers = new ArrayList<>();
    for (int receives = 1; receives <= 3; receives++) {
      Pair pair = connect(PLAIN, STANDING.completions(queue));
      handlers.add(post(pair, far.allocate(4096), receives));
      server.attach(handlers.get(receives - 1));
      sendNumbers(pair, 100);
    }

    while (handlers.stream().anyMatch(handler -> handler.arrived < 100)) {
      queue.take(each -> ((InTurn) each.endpoint().attachment()).onCompletion(each), PATIENCE);
    }
  }

  @ParameterizedTest(name = "{0} receives")
  @CsvSource({"2,0", "15,0", "64,8"})
  void aHandlerThatWaitsKeepsItsOwnBufferAndAtMostAnEighthOfTheOthers(int receives, int kept) {
    Pair pair = connect(PLAIN, STANDING.receiveDepth(receives));
    InTurn inTurn = post(pair, far.allocate(4096), receives);
    ids(2L * receives).forEach(number -> client.postSend(number, numbered(number)));
    Journal sent = seen(client);
    sent.successes(receives);

    CompletionHandler waitsForThePeer =
        message -> {
          long mustLand = receives + Math.min(inTurn.arrived - kept, receives);
          sent.until(() -> sent.entries.size() >= mustLand);
          inTurn.onCompletion(message);
        };

    while (inTurn.arrived < 2L * receives) {
      server.completions().take(waitsForThePeer, PATIENCE);
    }
  }

  @Test
  void oneWhoseHandlerThrowsStandsAllTheSame() {
    connect(PLAIN, STANDING.receiveDepth(1));
    server.post(request.receive(7));
    client.post(request.send(0).unsignalled());
    client.post(request.send(0).immediate(2).unsignalled());
    CompletionHandler faulty =
        message -> {
          throw new IllegalStateException("the program's own fault");
        };

    assertThatThrownBy(() -> server.completions().take(faulty, PATIENCE))
        .hasMessageContaining("own fault");

    assertThat(seen(server).next()).extracting(Entry::id, Entry::immediate).containsExactly(7L, 2);
  }

  @Test
  void oneMayBeAddedLaterAndEachIsFlushedOnceAtTheEnd() {
    connect(PLAIN, STANDING.receiveDepth(4));
    ids(3).forEach(id -> server.post(request.receive(id)));
    ids(4).forEach(id -> client.post(request.send(id).unsignalled()));
    assertThat(seen(server).successes(4)).containsExactly(0L, 1L, 2L, 0L);
    server.post(request.receive(3));

    client.close();

    List<Entry> rest = seen(server).restOf(server);
    assertThat(rest).extracting(Entry::id).containsExactly(1L, 2L, 0L, 3L);
    assertThat(rest).extracting(Entry::status).containsOnly(Status.FLUSHED);
  }

  @Test
  void whatCannotStandIsRefused() {
    connect(PLAIN, STANDING.receiveDepth(1));
    Region region = far.allocate(4096);
    ReceiveQueue shared = far.createReceiveQueue(1, far.createCompletionQueue(1));

    assertFails(
        ErrorCode.INVALID_ARGUMENT,
        () -> server.post(request.receive(0).buffer(region, 0, 8).buffer(region, 8, 8)),
        "one buffer");
    assertFails(
        ErrorCode.INVALID_ARGUMENT,
        () -> far.connect(far.listen(0).address(), PATIENCE, STANDING.receives(shared)),
        "shared queue");

    server.post(request.receive(0));
    client.post(request.send(0).unsignalled());
    CompletionHandler postsAgain = message -> server.post(request.receive(0));
    assertFails(
        ErrorCode.QUEUE_FULL,
        () -> server.completions().take(postsAgain, PATIENCE),
        "post each standing receive once");
  }

  private static InTurn post(Pair pair, Region region, int receives) {
    for (long id = 0; id < receives; id++) {
      pair.server().postReceive(id, region, id * InTurn.BYTES, InTurn.BYTES);
    }
    return new InTurn(region, receives);
  }

  private void sendNumbers(Pair pair, int messages) {
    for (long number = 0; number < messages; number++) {
      pair.client().post(request.send(0).inline(ByteBuffer.wrap(numbered(number))).unsignalled());
    }
  }

  private static byte[] numbered(long number) {
    return ByteBuffer.allocate(8 + (int) (number % 8)).putLong(number).array();
  }
}
