package io.mpxyd.test.links;

import static io.mpxyd.test.system.SystemTestBase.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.Disconnect;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.test.soak.Conversation;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Both sides of a checked conversation, driven by the test's thread. */
final class Duet {
  private static final Duration GLANCE = Duration.ofMillis(1);

  final Side dialler;
  final Side acceptor;
  private long rounds;

  /** The daemon is the address by which the first adapter's daemon reaches the second's. */
  Duet(Adapter from, String daemon, Adapter to) {
    dialler = new Side(from, true);
    acceptor = new Side(to, false);
    try (Listener listener = to.listen(0)) {
      Address address = Address.parse(daemon + "/" + listener.address().port());
      dialler.endpoint = from.startConnect(address, PATIENCE, EndpointOptions.defaults());
      acceptor.endpoint = listener.accept(PATIENCE);
    }
    await(() -> dialler.connected, dialler::drain);
    dialler.conversation.begin(dialler.endpoint, acceptor.conversation.granted());
    acceptor.conversation.begin(acceptor.endpoint, dialler.conversation.granted());
  }

  /** Adds rounds, and leaves the first of them in flight. */
  Duet start(int more) {
    rounds += more;
    dialler.conversation.advance(rounds);
    acceptor.conversation.advance(rounds);
    return this;
  }

  /** Carries on until the condition holds. The connection must stand. */
  void playUntil(BooleanSupplier condition) {
    await(
        condition,
        () -> {
          for (Side side : List.of(dialler, acceptor)) {
            side.drain();
            assertThat(side.end).as("the end of %s", side.conversation).isNull();
            side.conversation.advance(rounds);
          }
        });
  }

  void finish() {
    playUntil(() -> dialler.conversation.hasDone(rounds) && acceptor.conversation.hasDone(rounds));
  }

  private void await(BooleanSupplier condition, Runnable step) {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0) {
        throw new AssertionError("stuck: " + dialler.conversation + "; " + acceptor.conversation);
      }
      step.run();
    }
  }

  final class Side implements CompletionHandler {
    final Conversation conversation;
    private Endpoint endpoint;
    private boolean connected;
    private Disconnect end;

    private Side(Adapter adapter, boolean dialled) {
      conversation =
          new Conversation(
              adapter,
              dialled,
              (kind, what) -> {
                throw new AssertionError(kind + ": " + what);
              });
    }

    /** The peer is lost for that reason, and every request has ended. */
    void assertBreaks(String reason) {
      await(() -> end != null, this::drain);
      assertThat(end.cause()).hasMessageContaining(reason);
      assertThat(end.cause().code()).isEqualTo(ErrorCode.PEER_LOST);
      conversation.checkAllEnded();
      assertThat(conversation.hasDone(rounds)).as("all succeeded").isFalse();
    }

    @Override
    public void onCompletion(Completion completion) {
      conversation.check(completion);
    }

    @Override
    public void onConnect(Endpoint ours) {
      connected = true;
    }

    @Override
    public void onDisconnect(Endpoint ours, Disconnect how) {
      end = how;
    }

    private void drain() {
      endpoint.completions().await(this, GLANCE);
    }
  }
}
