package io.mpxyd.provider;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Something that the daemon makes and keeps for us. It can be freed at any moment of its life:
 * before it has been asked for, while the answer is awaited, or after a refusal. Under the
 * monitor's lock, except for the waits.
 */
final class Handle {
  /** The daemon's description of it. */
  final Outcome<ByteBuffer> made;

  /** Succeeds once the daemon has let go of it, or will never have it. */
  final Outcome<Boolean> gone;

  private final Session session;
  private final String what;
  private final UnaryOperator<ByteBuffer> freeRequest;

  /** Whether its maker gets it. */
  private final Outcome<ByteBuffer> wanted;

  private boolean asked;
  private boolean freed;

  /** The request that frees it is made from its description. */
  Handle(Session session, String what, UnaryOperator<ByteBuffer> freeRequest) {
    this.session = session;
    this.what = what;
    this.freeRequest = freeRequest;
    made = session.monitor.outcome();
    gone = session.monitor.outcome();
    wanted = session.monitor.<ByteBuffer>outcome().follow(made);
  }

  /** Asks for it once all that it needs has succeeded. */
  Handle ask(Supplier<ByteBuffer> request, Outcome<?>... needs) {
    made.follow(session.sendAfter(List.of(needs), unlessWithdrawn(request)));
    return this;
  }

  /** For an order: only when that is built does the daemon come to know of this. */
  Supplier<@Nullable ByteBuffer> unlessWithdrawn(Supplier<ByteBuffer> request) {
    return () -> {
      asked = !made.isKnown();
      return asked ? request.get() : null;
    };
  }

  /** Does nothing if the daemon has been asked. */
  void withdraw(Failure why) {
    if (!asked) {
      made.fail(why);
    }
  }

  /** The undoing runs if the daemon refuses, or if the maker stops waiting. */
  Handle undoneBy(Runnable undo) {
    wanted.onFailure(why -> undo.run());
    return this;
  }

  /** All in one, for something that only the daemon need undo. The lock is not needed. */
  ByteBuffer make(Supplier<ByteBuffer> request) {
    session.monitor.run(
        () -> {
          session.requireOpen();
          ByteBuffer built = request.get();
          undoneBy(this::free).ask(() -> built);
        });
    return take();
  }

  ByteBuffer take() {
    return session.monitor.take(wanted);
  }

  /**
   * If the answer is still awaited, the free keeps its turn. So no later request finds the port
   * taken, the queue in use or a limit reached because of something that was given up.
   */
  void free() {
    if (freed) {
      return;
    }
    freed = true;
    withdraw(Failure.closed(what));
    if (made.failure() != null) {
      gone.succeed(true);
    } else {
      Outcome<ByteBuffer> response =
          session.sendWhen(
              made::isKnown, () -> made.value() == null ? null : freeRequest.apply(made.get()));
      made.onFailure(refused -> gone.succeed(true));
      response.onSuccess(answer -> gone.succeed(true));
      response.onFailure(gone::fail);
    }
    wanted.fail(Failure.closed(what));
  }
}
