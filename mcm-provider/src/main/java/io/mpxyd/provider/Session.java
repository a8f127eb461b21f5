package io.mpxyd.provider;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.DaemonSocket;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.protocol.Text;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.protocol.mix.MixText;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The socket to the daemon, and the thread that watches it. That thread only reads: the daemon
 * stops reading from a client that does not, so a watcher that waited to write would deadlock.
 */
final class Session {
  /** What the watcher reports. Neither may block. */
  interface Events {
    void onEvent(MixOp op, ByteBuffer event);

    void onLost(Failure why);
  }

  private record Call(CompletableFuture<ByteBuffer> response, Consumer<ByteBuffer> onSuccess) {}

  /** Time is counted in slices, so that a pause of this program uses up only one of them. */
  private static final long SLICE_MS = 20;

  private final Path path;
  private final int socket;
  private final long patienceMs;
  private final Object writing = new Object();
  private final UnixTransfer output = new UnixTransfer();
  private final ConcurrentLinkedQueue<Call> calls = new ConcurrentLinkedQueue<>();
  private final AtomicReference<@Nullable Failure> lost = new AtomicReference<>();
  private final CompletableFuture<Void> finished = new CompletableFuture<>();

  /**
   * Done once all that callers gave up waiting for has been freed again. Later frees queue behind
   * it, as the daemon keeps a queue that an endpoint still uses. Guarded by writing.
   */
  private CompletableFuture<?> undoing = CompletableFuture.completedFuture(null);

  // These are the watcher's.
  private final UnixTransfer input = new UnixTransfer();
  private @Nullable Failure explanation;
  private int descriptor = UnixTransfer.NO_DESCRIPTOR;

  Session(DaemonSocket daemon, Duration timeout) {
    path = daemon.path();
    socket = daemon.fd();
    patienceMs = Deadlines.nanos(timeout) / 1_000_000;
  }

  void start(Events events) {
    try {
      Threads.start("mpxyd-watcher", () -> watch(events));
    } catch (ProxyException noThread) {
      C.close(socket);
      throw noThread;
    }
  }

  /** Why the session is over, or null. */
  @Nullable Failure lost() {
    return lost.get();
  }

  void requireAlive() {
    Failure why = lost.get();
    if (why != null) {
      throw why.exception();
    }
  }

  /** Hangs up, and waits until the watcher has told everything so. */
  void end(Failure why) {
    hangUp(why);
    finished.join();
  }

  /** For the watcher only: the descriptor that came with the response in hand. */
  int takeDescriptor() {
    int taken = descriptor;
    descriptor = UnixTransfer.NO_DESCRIPTOR;
    return taken;
  }

  /** For the watcher only: the daemon's words for the failed message in hand. */
  Failure takeExplanation() {
    Failure taken = explanation;
    explanation = null;
    return taken != null
        ? taken
        : new Failure(ErrorCode.PROTOCOL_ERROR, "the daemon refused a request");
  }

  /** Sends a request that has no response. Nothing happens if the session is over. */
  void send(ByteBuffer request) {
    synchronized (writing) {
      write(request, UnixTransfer.NO_DESCRIPTOR);
    }
  }

  /** Sends a request. The watcher runs onSuccess before it reads anything later. */
  CompletableFuture<ByteBuffer> submit(
      ByteBuffer request, int passed, Consumer<ByteBuffer> onSuccess) {
    Call call = new Call(new CompletableFuture<>(), onSuccess);
    synchronized (writing) {
      Failure why = lost.get();
      if (why != null) {
        return CompletableFuture.failedFuture(why.exception());
      }
      calls.add(call);
      write(request, passed);
    }
    return call.response();
  }

  CompletableFuture<ByteBuffer> submit(ByteBuffer request) {
    return submit(request, UnixTransfer.NO_DESCRIPTOR, response -> {});
  }

  /** Frees something without waiting. The watcher runs freed once the daemon has let go of it. */
  void free(ByteBuffer request, Runnable freed) {
    synchronized (writing) {
      if (undoing.isDone()) {
        submitFree(request, freed);
      } else {
        undoing = undoing.thenRunAsync(() -> submitFree(request, freed));
      }
    }
  }

  private void submitFree(ByteBuffer request, Runnable freed) {
    var unused = submit(request, UnixTransfer.NO_DESCRIPTOR, response -> freed.run());
  }

  /** Frees something, and waits whatever happens. A daemon that has gone holds nothing. */
  void freeAndWait(ByteBuffer request) {
    try {
      await(submit(request), 0);
    } catch (ProxyException failure) {
      if (lost.get() == null) {
        throw failure;
      }
    }
  }

  ByteBuffer create(ByteBuffer request, long deadline, Function<ByteBuffer, ByteBuffer> undo) {
    return create(request, deadline, undo, () -> {});
  }

  /**
   * Makes something. If the caller stops waiting, undo gives the request that frees it again.
   * Unmade runs once the daemon has refused it or freed it.
   */
  ByteBuffer create(
      ByteBuffer request, long deadline, Function<ByteBuffer, ByteBuffer> undo, Runnable unmade) {
    CompletableFuture<ByteBuffer> response = submit(request);
    var unusedCleanUp =
        response.exceptionally(
            refusal -> {
              unmade.run();
              return request;
            });
    return await(
        response,
        0,
        deadline,
        () -> {
          synchronized (writing) {
            undoing =
                response
                    .thenAcceptBothAsync(
                        undoing, (made, earlier) -> submitFree(undo.apply(made), unmade))
                    .exceptionally(refusal -> null);
          }
        });
  }

  /** Waits through interrupts for what the daemon owes within its usual time plus extraMs. */
  <T> T await(CompletableFuture<T> outcome, long extraMs) {
    return await(outcome, extraMs, Deadlines.never(), null);
  }

  /** As above, but with giveUp, which then runs, an interrupt or the deadline ends the wait. */
  <T> T await(
      CompletableFuture<T> outcome, long extraMs, long deadline, @Nullable Runnable giveUp) {
    boolean interrupted = false;
    try {
      for (long waitedMs = 0; ; ) {
        try {
          return outcome.get(SLICE_MS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException interrupt) {
          interrupted = true;
        } catch (TimeoutException notYet) {
          waitedMs += SLICE_MS;
        } catch (ExecutionException failed) {
          throw Failure.of((ProxyException) Objects.requireNonNull(failed.getCause())).exception();
        }
        if (giveUp != null && (interrupted || Deadlines.nanosLeft(deadline) <= 0)) {
          giveUp.run();
          throw interrupted ? Checks.interrupted() : unanswered(ErrorCode.TIMED_OUT).exception();
        }
        if (waitedMs > patienceMs + extraMs) {
          hangUp(unanswered(ErrorCode.DAEMON_LOST));
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private Failure unanswered(ErrorCode code) {
    return new Failure(
        code, this + " did not answer in time: check that it is not stopped or overloaded");
  }

  @Override
  public String toString() {
    return "the daemon at " + Text.printable(path.toString());
  }

  void hangUp(Failure why) {
    // The watcher closes the descriptor under the same lock, and only after lost is set.
    synchronized (lost) {
      if (lost.compareAndSet(null, why)) {
        UnixSockets.hangUp(socket);
      }
    }
  }

  private void write(ByteBuffer request, int passed) {
    ByteBuffer bytes = Mix.framed(request);
    for (long waitedMs = 0; bytes.hasRemaining() && lost.get() == null; ) {
      int sent =
          output.send(socket, bytes, bytes.position() == 0 ? passed : UnixTransfer.NO_DESCRIPTOR);
      if (sent < 0) {
        return; // The watcher is about to read why.
      }
      if (sent == 0) {
        UnixSockets.awaitWritable(socket, (int) SLICE_MS);
        waitedMs += SLICE_MS;
        if (waitedMs > patienceMs) {
          hangUp(unanswered(ErrorCode.DAEMON_LOST));
        }
      }
    }
  }

  private void watch(Events events) {
    try {
      read(events);
      hangUp(farewell());
    } catch (RuntimeException fault) {
      hangUp(
          new Failure(
              ErrorCode.PROTOCOL_ERROR, this + " is not a daemon that we can use: " + fault));
    }
    Failure why = Objects.requireNonNull(lost.get());
    synchronized (writing) {
      synchronized (lost) {
        C.close(socket);
      }
    }
    keep(UnixTransfer.NO_DESCRIPTOR);
    try {
      events.onLost(why);
    } finally {
      calls.forEach(call -> call.response().completeExceptionally(why.exception()));
      finished.complete(null);
    }
  }

  private Failure farewell() {
    if (explanation == null) {
      return new Failure(
          ErrorCode.DAEMON_LOST,
          this + " has gone, killed or crashed: see its log, start it, and open a new adapter");
    }
    return explanation.code() == ErrorCode.UNSUPPORTED
            || explanation.code() == ErrorCode.NO_RESOURCES
        ? explanation
        : new Failure(ErrorCode.DAEMON_LOST, explanation.text());
  }

  private void read(Events events) {
    ByteBuffer inbox = ByteBuffer.allocate(4 * Mix.MAX_MESSAGE_BYTES);
    do {
      inbox.flip();
      for (Optional<ByteBuffer> next = Mix.unframe(inbox);
          next.isPresent();
          next = Mix.unframe(inbox)) {
        onMessage(next.get(), events);
      }
      inbox.compact();
      UnixSockets.awaitReadable(socket, -1);
    } while (input.receive(socket, inbox, this::keep) >= 0);
  }

  private void keep(int received) {
    if (descriptor != UnixTransfer.NO_DESCRIPTOR) {
      C.close(descriptor);
    }
    descriptor = received;
  }

  private void onMessage(ByteBuffer message, Events events) {
    int status = MixHdr.STATUS.get(message);
    if (MixHdr.FLAGS.get(message) == Mix.RESPONSE) {
      Call call = calls.element();
      if (status == MixStatus.SUCCESS) {
        call.onSuccess().accept(message);
        call.response().complete(message);
      } else {
        call.response().completeExceptionally(takeExplanation().exception());
      }
      calls.remove();
    } else if (MixHdr.OP.get(message) == MixOp.ERROR_TEXT.code) {
      explanation = Failure.ofStatus(status, MixText.TEXT.get(message, 0));
    } else {
      MixOp.of(MixHdr.OP.get(message)).ifPresent(op -> events.onEvent(op, message));
    }
  }
}
