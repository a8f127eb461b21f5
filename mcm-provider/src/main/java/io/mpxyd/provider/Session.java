package io.mpxyd.provider;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.protocol.Text;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatus;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The conversation with the daemon, and the thread that watches its socket. No request waits to be
 * written: the daemon stops reading from a client that does not read.
 */
final class Session {
  /** What the watcher reports, under the monitor's lock. */
  interface Events {
    void onEvent(MixOp op, ByteBuffer event);

    void onLost(Failure why);
  }

  final Monitor monitor;

  /** Known once the socket is closed, and everything has been told so. */
  final Outcome<Failure> over;

  private final Scheduler scheduler;
  private final Wire wire;
  private final Outbox outbox;
  private volatile @Nullable Failure lost;

  // These are the watcher's.
  private @Nullable Failure explanation;
  private int descriptor = UnixTransfer.NO_DESCRIPTOR;

  Session(Wire wire, Scheduler scheduler, Duration patience) {
    this.wire = wire;
    this.scheduler = scheduler;
    monitor =
        new Monitor(
            scheduler, Deadlines.nanos(patience), () -> hangUp(unanswered(ErrorCode.DAEMON_LOST)));
    over = monitor.outcome();
    outbox = new Outbox(wire, this::hangUp);
  }

  void start(Events events) {
    try {
      scheduler.start("mpxyd-watcher", () -> watch(events));
    } catch (ProxyException noThread) {
      wire.close();
      throw noThread;
    }
  }

  Path path() {
    return wire.path();
  }

  /** Why the session is over, or null. */
  @Nullable Failure lost() {
    return lost;
  }

  void requireAlive() {
    Failure why = lost;
    if (why != null) {
      throw why.exception();
    }
  }

  /**
   * Under the lock, before anything is made: what is listed then will hear of the session's end.
   */
  void requireOpen() {
    monitor.requireOpen();
    requireAlive();
  }

  void hangUp(Failure why) {
    monitor.run(
        () -> {
          if (lost == null) {
            lost = why;
            wire.hangUp();
          }
        });
  }

  /** For a deadline that passes while the daemon owes an answer. */
  Failure late() {
    return unanswered(ErrorCode.TIMED_OUT);
  }

  /** Queues a request. Under the lock, as are the next three. */
  Outcome<ByteBuffer> send(ByteBuffer request) {
    return sendWhen(() -> true, () -> request);
  }

  /** Keeps a request's turn until it is ready: see {@link Outbox.Order}. */
  Outcome<ByteBuffer> sendWhen(BooleanSupplier isReady, Supplier<@Nullable ByteBuffer> request) {
    return sendWhen(isReady, request, UnixTransfer.NO_DESCRIPTOR);
  }

  Outcome<ByteBuffer> sendWhen(
      BooleanSupplier isReady, Supplier<@Nullable ByteBuffer> request, int passed) {
    Outcome<ByteBuffer> response = monitor.outcome();
    outbox.add(new Outbox.Order(isReady, request, passed, response));
    return response;
  }

  /** Queues a request once all that it needs has succeeded, and fails if any of that fails. */
  Outcome<ByteBuffer> sendAfter(List<Outcome<?>> needs, Supplier<@Nullable ByteBuffer> request) {
    if (needs.isEmpty()) {
      return sendWhen(() -> true, request);
    }
    Outcome<ByteBuffer> response = monitor.outcome();
    needs.get(0).onFailure(response::fail);
    needs
        .get(0)
        .onSuccess(met -> response.follow(sendAfter(needs.subList(1, needs.size()), request)));
    return response;
  }

  /** Sends a request that makes nothing, and waits for its response. */
  ByteBuffer call(ByteBuffer request) {
    return monitor.take(monitor.get(() -> send(request)));
  }

  /** For the watcher: the descriptor that came with the message in hand. */
  int takeDescriptor() {
    int taken = descriptor;
    descriptor = UnixTransfer.NO_DESCRIPTOR;
    return taken;
  }

  /** For the watcher: ends the outcome with the message in hand, or with the daemon's words. */
  void settle(Outcome<ByteBuffer> outcome, ByteBuffer message) {
    if (MixHdr.STATUS.get(message) == MixStatus.SUCCESS) {
      outcome.succeed(message);
      return;
    }
    Failure why = explanation;
    explanation = null;
    outcome.fail(
        why != null ? why : new Failure(ErrorCode.PROTOCOL_ERROR, "the daemon refused a request"));
  }

  @Override
  public String toString() {
    return "the daemon at " + Text.printable(path().toString());
  }

  private Failure unanswered(ErrorCode code) {
    return new Failure(
        code, this + " did not answer in time: check that it is not stopped or overloaded");
  }

  private void watch(Events events) {
    ByteBuffer inbox = ByteBuffer.allocate(4 * Mix.MAX_MESSAGE_BYTES);
    try {
      wire.await(false);
      while (wire.receive(upToNextStart(inbox), this::keep) >= 0) {
        monitor.run(() -> serve(inbox, events));
        wire.await(outbox.isFull());
      }
      hangUp(farewell());
    } catch (RuntimeException fault) {
      hangUp(
          new Failure(
              ErrorCode.PROTOCOL_ERROR, this + " is not a daemon that we can use: " + fault));
    } catch (Error fault) {
      hangUp(new Failure(ErrorCode.DAEMON_LOST, "this adapter's thread failed with " + fault));
    }
    monitor.run(() -> finish(events, Objects.requireNonNull(lost)));
  }

  /** A descriptor is for the last message of its read, so one that was cut is finished alone. */
  private static ByteBuffer upToNextStart(ByteBuffer inbox) {
    int filled = inbox.position();
    return filled == 0
        ? inbox
        : inbox.limit(Mix.LENGTH_BYTES + (filled < Mix.LENGTH_BYTES ? 0 : inbox.getInt(0)));
  }

  private void serve(ByteBuffer inbox, Events events) {
    inbox.flip();
    for (Optional<ByteBuffer> next = Mix.unframe(inbox);
        next.isPresent();
        next = Mix.unframe(inbox)) {
      monitor.onHeard();
      onMessage(next.get(), events);
    }
    inbox.compact();
    outbox.flush();
  }

  private void onMessage(ByteBuffer message, Events events) {
    if (MixHdr.FLAGS.get(message) == Mix.RESPONSE) {
      settle(outbox.answered(), message);
    } else if (MixHdr.OP.get(message) == MixOp.ERROR_TEXT.code) {
      explanation = Failure.ofText(message);
    } else {
      MixOp.of(MixHdr.OP.get(message)).ifPresent(op -> events.onEvent(op, message));
    }
  }

  private void keep(int received) {
    if (descriptor != UnixTransfer.NO_DESCRIPTOR) {
      C.close(descriptor);
    }
    descriptor = received;
  }

  private Failure farewell() {
    if (explanation == null) {
      return new Failure(
          ErrorCode.DAEMON_LOST,
          this + " has gone, killed or crashed: see its log, start it, and open a new adapter");
    }
    return explanation.code() == ErrorCode.UNSUPPORTED
            || explanation.code() == ErrorCode.NO_RESOURCES
            || explanation.code() == ErrorCode.NOT_PERMITTED
        ? explanation
        : new Failure(ErrorCode.DAEMON_LOST, explanation.text());
  }

  private void finish(Events events, Failure why) {
    try {
      outbox.close(why);
      events.onLost(why);
    } finally {
      keep(UnixTransfer.NO_DESCRIPTOR);
      wire.close();
      over.succeed(why);
    }
  }
}
