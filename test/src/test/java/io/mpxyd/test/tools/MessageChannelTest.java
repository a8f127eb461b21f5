package io.mpxyd.test.tools;

import static io.mpxyd.test.tools.Program.DEADLINE;
import static io.mpxyd.test.tools.Samples.MIB;
import static io.mpxyd.test.tools.TwoHosts.meanwhile;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.ByteStream;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.MessageChannel;
import io.mpxyd.provider.ProxyException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(TwoHosts.Shared.class)
@Timeout(value = 90, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class MessageChannelTest {
  private static final int SERVER_LIMIT = 9 * MIB; // More than both ends' rings hold.

  private final Adapter near;
  private final Adapter far;
  private final Listener listener;
  private final MessageChannel client;
  private final MessageChannel server;

  MessageChannelTest(TwoHosts hosts) throws Exception {
    near = hosts.openNear();
    far = hosts.openFar();
    listener = far.listen(0);
    Future<MessageChannel> accepted = accept();
    client = MessageChannel.connect(near, listener.address(), DEADLINE);
    server = accepted.get();
  }

  @AfterEach
  void detach() {
    client.close();
    server.close();
    near.close();
    far.close();
  }

  @Test
  void oneThreadSendsMessagesOfAnySizeWhileAnotherReceivesTheirEchoes() throws Exception {
    List<byte[]> messages =
        IntStream.concat(
                IntStream.of(0, 1, 8191, 8192, 8193, SERVER_LIMIT, 0, MIB + 1),
                IntStream.range(0, 2000))
            .mapToObj(Samples::bytes)
            .toList();
    Future<?> echoed = run(() -> messages.forEach(any -> server.send(server.receive(DEADLINE))));
    Future<?> sent = run(() -> messages.forEach(client::send));

    for (byte[] message : messages) {
      assertThat(client.receive(Duration.ofSeconds(Long.MAX_VALUE))).isEqualTo(message);
    }
    sent.get();
    echoed.get();
  }

  @Test
  void timeOutsInMidMessageLoseNothing() throws Exception {
    byte[] message = Samples.bytes(SERVER_LIMIT);
    assertFails(ErrorCode.TIMED_OUT, () -> server.receive(Duration.ofMillis(1)));
    Future<?> sent = run(() -> client.send(message));

    byte[] received = null;
    while (received == null) {
      try {
        received = server.receive(Duration.ZERO);
      } catch (ProxyException e) {
        assertThat(e.code()).isEqualTo(ErrorCode.TIMED_OUT);
        Thread.yield();
      }
    }

    assertThat(received).isEqualTo(message);
    sent.get();
  }

  @Test
  void whatWasSentBeforeCloseIsAllReceivedAfterIt() {
    IntStream.range(0, 120).forEach(less -> client.send(Samples.bytes(8192 - less)));
    client.close();
    near.close();

    for (int less = 0; less < 120; less++) {
      assertThat(server.receive(DEADLINE)).isEqualTo(Samples.bytes(8192 - less));
    }
    assertFails(ErrorCode.DISCONNECTED, () -> server.receive(DEADLINE));
    assertFails(ErrorCode.DISCONNECTED, () -> server.receive(DEADLINE));
    Program.soon()
        .untilAsserted(() -> assertFails(ErrorCode.DISCONNECTED, () -> server.send(new byte[1])));
    assertFails(ErrorCode.CLOSED, () -> client.send(new byte[1]));
  }

  @Test
  void aMessageOverEitherEndsLimitIsRefusedAndTheChannelGoesOn() {
    assertThatThrownBy(() -> client.send(new byte[SERVER_LIMIT + 1]))
        .hasMessageContainingAll("9437185 bytes", "limit of 9437184 bytes");
    assertFails(ErrorCode.INVALID_ARGUMENT, () -> server.send(new byte[SERVER_LIMIT + 1]));

    client.send(new byte[] {42});

    assertThat(server.receive(DEADLINE)).containsExactly(42);
  }

  @Test
  void closeEndsTheWaitsOfOtherThreads() {
    Waiter receiver = new Waiter(() -> client.receive(DEADLINE));
    Waiter sender = new Waiter(() -> client.send(new byte[SERVER_LIMIT]));
    Program.soon().until(() -> receiver.waitsInChannel() && sender.waitsInChannel());

    client.close();

    assertThat(receiver.outcome.join()).isEqualTo(ErrorCode.CLOSED);
    assertThat(sender.outcome.join()).isEqualTo(ErrorCode.CLOSED);
  }

  @Test
  void aSendInterruptedInMidMessageIsNeverCompletedByALaterOne() {
    client.send(new byte[] {42});
    Waiter sender = new Waiter(() -> client.send(new byte[SERVER_LIMIT]));
    Program.soon().until(sender::waitsInChannel);

    sender.thread.interrupt();

    assertThat(sender.outcome.join()).isEqualTo(ErrorCode.INTERRUPTED);
    assertFails(ErrorCode.ABORTED, () -> client.send(new byte[1]));
    client.close();
    assertThat(server.receive(DEADLINE)).containsExactly(42);
    assertFails(ErrorCode.DISCONNECTED, () -> server.receive(DEADLINE));
  }

  @Test
  void anInterruptStopsACallThatWouldNotWait() {
    Thread.currentThread().interrupt();
    assertFails(ErrorCode.INTERRUPTED, () -> client.send(new byte[1]));
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void acceptPassesOverOtherProgramsUntilItsTimeIsUp() throws Exception {
    assertFails(ErrorCode.TIMED_OUT, () -> MessageChannel.accept(far, listener, Duration.ZERO));
    Future<MessageChannel> accepted = accept();

    assertFails(ErrorCode.REJECTED, () -> near.connect(listener.address(), DEADLINE));

    MessageChannel.connect(near, listener.address(), DEADLINE).send(new byte[] {42});
    assertThat(accepted.get().receive(DEADLINE)).containsExactly(42);
  }

  @Test
  void connectingToAnotherKindOfProgramIsAnError() {
    Future<?> accepted = meanwhile(() -> ByteStream.accept(listener, DEADLINE));
    assertFails(
        ErrorCode.PROTOCOL_ERROR, () -> MessageChannel.connect(near, listener.address(), DEADLINE));
    Program.soon().until(accepted::isDone);

    accepted = meanwhile(() -> listener.accept(DEADLINE));
    assertThatThrownBy(() -> MessageChannel.connect(near, listener.address(), DEADLINE))
        .hasFieldOrPropertyWithValue("code", ErrorCode.PROTOCOL_ERROR)
        .hasMessageContaining("upgrade the listening end");
    near.connect(listener.address(), DEADLINE);
    Program.soon().until(accepted::isDone);
  }

  @Test
  void aChannelOfTheFirstReleaseIsToldToUpgrade() throws Exception {
    byte[] greeting = ByteBuffer.allocate(12).putLong(0x6d7078796d736701L).putInt(100).array();
    Future<?> dial =
        meanwhile(
            () ->
                near.connect(
                    listener.address(),
                    DEADLINE,
                    EndpointOptions.defaults().privateData(greeting)));
    ConnectionRequest request = listener.awaitRequest(DEADLINE).orElseThrow();

    assertThatThrownBy(() -> MessageChannel.accept(far, request))
        .hasMessageContaining("upgrade the connecting end");
    assertThatThrownBy(dial::get).hasMessageContaining("upgrade the connecting end");
  }

  @Test
  void buffersAndHandlersGetMessagesOfAnySizeWhole() throws Exception {
    List<byte[]> messages =
        IntStream.concat(IntStream.range(0, 600), IntStream.of(8191, 70_001, 5 * MIB, 0, 3))
            .mapToObj(Samples::bytes)
            .toList();
    Future<?> sent =
        run(
            () ->
                List.of(0, 1)
                    .forEach(pass -> messages.forEach(each -> client.send(ByteBuffer.wrap(each)))));

    ByteBuffer target = ByteBuffer.allocateDirect(5 * MIB + 1);
    for (byte[] message : messages) {
      if (message.length > 0) {
        assertFails(
            ErrorCode.RECEIVE_TOO_SMALL,
            () -> server.receive(target.clear().limit(message.length - 1), DEADLINE));
      }
      assertThat(server.receive(target.clear().position(1), DEADLINE)).isEqualTo(message.length);
      assertThat(target.flip().position(1).equals(ByteBuffer.wrap(message))).isTrue();
    }
    Iterator<byte[]> expected = messages.iterator();
    while (expected.hasNext()) {
      server.receive(
          message ->
              assertThat(message.isReadOnly() && message.equals(ByteBuffer.wrap(expected.next())))
                  .isTrue(),
          DEADLINE);
    }
    sent.get();
    assertThat(server.id()).isEqualTo(client.id()).isNotZero();
    assertThat(client.peer()).isEqualTo(listener.address());
  }

  @Test
  void aSendThatFindsNoRoomInTimeSendsNothing() {
    int sent = 0;
    while (client.send(ByteBuffer.allocate(60_001).putInt(0, sent), Duration.ofMillis(200))) {
      sent++;
    }

    for (int i = 0; i < sent; i++) {
      assertThat(ByteBuffer.wrap(server.receive(DEADLINE)).getInt()).isEqualTo(i);
    }
    client.send(new byte[] {42});
    assertThat(server.receive(DEADLINE)).containsExactly(42);
  }

  private Future<MessageChannel> accept() {
    return meanwhile(() -> MessageChannel.accept(far, listener, DEADLINE, SERVER_LIMIT));
  }

  private static Future<?> run(Runnable work) {
    return meanwhile(Executors.callable(work));
  }

  private static void assertFails(ErrorCode code, ThrowingCallable call) {
    assertThatThrownBy(call)
        .isInstanceOfSatisfying(ProxyException.class, e -> assertThat(e.code()).isEqualTo(code));
  }

  /** A thread in a call that cannot finish by itself. */
  private static final class Waiter {
    final CompletableFuture<ErrorCode> outcome = new CompletableFuture<>();
    final Thread thread;

    Waiter(Runnable call) {
      thread =
          new Thread(
              () -> {
                try {
                  call.run();
                  outcome.completeExceptionally(new AssertionError("the call returned"));
                } catch (ProxyException e) {
                  outcome.complete(e.code());
                }
              });
      thread.setDaemon(true);
      thread.start();
    }

    /** The thread's state does not tell, because it may be asleep in native code. */
    boolean waitsInChannel() {
      List<String> calls =
          Arrays.stream(thread.getStackTrace()).map(StackTraceElement::getMethodName).toList();
      return calls.contains("awaitUntil")
          && (calls.contains("sendInPieces") || calls.contains("receive"));
    }
  }
}
