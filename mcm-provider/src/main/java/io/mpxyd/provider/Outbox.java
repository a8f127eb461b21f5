package io.mpxyd.provider;

import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The requests on their way to the daemon, and those that it has yet to answer. They go strictly in
 * turn, so one that must wait for an earlier answer holds up all behind it. Under the monitor's
 * lock.
 */
final class Outbox {
  /**
   * A request that is written only when its turn has come.
   *
   * @param isReady may depend only on the answers to earlier orders
   * @param request gives null if it is no longer needed
   * @param response fails if the request is not sent. Without a response, sending is success
   */
  record Order(
      BooleanSupplier isReady,
      Supplier<@Nullable ByteBuffer> request,
      int descriptor,
      Outcome<ByteBuffer> response) {}

  private static final Failure UNSENT = new Failure(ErrorCode.CLOSED, "the request was withdrawn");

  private final Wire wire;
  private final Consumer<Failure> onBroken;
  private final Queue<Order> orders = new ArrayDeque<>();
  private final Queue<Outcome<ByteBuffer>> unanswered = new ArrayDeque<>();

  /** The rest of the first order's request, once it has been built. */
  private @Nullable ByteBuffer rest;

  private boolean flushing;
  private volatile boolean full;
  private @Nullable Failure closed;

  Outbox(Wire wire, Consumer<Failure> onBroken) {
    this.wire = wire;
    this.onBroken = onBroken;
  }

  /** Whether the socket had no room. Any thread may ask. */
  boolean isFull() {
    return full;
  }

  void add(Order order) {
    if (closed != null) {
      order.response().fail(closed);
    } else {
      orders.add(order);
      flush();
    }
  }

  /** What the next response belongs to. */
  Outcome<ByteBuffer> answered() {
    return unanswered.remove();
  }

  /** Writes what is ready and fits. A follower that adds an order leaves it to the running loop. */
  void flush() {
    if (!flushing) {
      flushing = true;
      try {
        for (boolean more = true; more; ) {
          more = !orders.isEmpty() && advance(orders.element());
        }
      } finally {
        flushing = false;
      }
    }
  }

  void close(Failure why) {
    closed = why;
    orders.forEach(order -> unanswered.add(order.response()));
    orders.clear();
    unanswered.forEach(response -> response.fail(why));
    unanswered.clear();
  }

  /** Returns whether it made any progress. */
  private boolean advance(Order order) {
    if (rest == null) {
      if (!order.isReady().getAsBoolean()) {
        return false;
      }
      ByteBuffer request = order.request().get();
      if (request == null) {
        finish().fail(UNSENT);
        return true;
      }
      rest = Mix.framed(request);
    }
    boolean passes = rest.position() == 0 && order.descriptor() != UnixTransfer.NO_DESCRIPTOR;
    try {
      return write(rest, passes ? order.descriptor() : UnixTransfer.NO_DESCRIPTOR);
    } catch (IOException refused) {
      full = false;
      String text = "a request cannot be sent to the daemon: " + refused.getMessage();
      if (passes) {
        finish().fail(new Failure(ErrorCode.NO_RESOURCES, text));
      } else {
        onBroken.accept(new Failure(ErrorCode.DAEMON_LOST, text + "; open a new adapter"));
      }
      return passes;
    }
  }

  /** If the daemon has hung up, the watcher is about to read why. */
  private boolean write(ByteBuffer bytes, int descriptor) throws IOException {
    int sent = wire.send(bytes, descriptor);
    boolean wasFull = full;
    full = sent == 0;
    if (full && !wasFull) {
      wire.wakeUp();
    }
    if (!bytes.hasRemaining()) {
      Outcome<ByteBuffer> response = finish();
      if (MixOp.of(MixHdr.OP.get(bytes, Mix.LENGTH_BYTES)).orElseThrow().hasResponse()) {
        unanswered.add(response);
      } else {
        response.succeed(bytes);
      }
    }
    return sent > 0;
  }

  private Outcome<ByteBuffer> finish() {
    rest = null;
    return orders.remove().response();
  }
}
