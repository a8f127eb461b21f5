package io.mpxyd.provider;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The pieces of a {@link MessageChannel}'s messages, for one sending and one receiving thread.
 *
 * <p>Each is a send whose immediate is the length of its whole message. One is posted only when the
 * peer is known to have a receive for it, so closing never waits for the peer's program. The peer
 * returns that credit in batches, as empty sends with a negative immediate; this also shows that
 * the outgoing buffers are free.
 */
final class Fragments implements CompletionHandler {
  private static final int BUFFERS = 128;
  private static final int BUFFER_BYTES = 8 << 10;
  private static final int CREDIT_BATCH = 8;
  private static final int CREDIT = -1;

  /** Beyond the data, all credit that can be on its way needs a receive. */
  private static final int RECEIVES = BUFFERS + BUFFERS / CREDIT_BATCH;

  static final long REGION_BYTES = (long) (RECEIVES + BUFFERS) * BUFFER_BYTES;

  private record Arrival(int buffer, int bytes, int messageBytes) {}

  private final Endpoint endpoint;
  private final Region region;
  private final ByteBuffer memory;

  // The sending thread's.
  private final Request fragment = new Request();
  private long sent;

  // The receiving thread's.
  private final Request credit = new Request().send(0).immediate(CREDIT).unsignalled();
  private long taken;

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition changed = lock.newCondition();
  private final Queue<Arrival> arrivals = new ArrayDeque<>();
  private long allowed = BUFFERS;
  private boolean draining;
  private @Nullable ProxyException ending;

  private Fragments(Endpoint endpoint, Region region) {
    this.endpoint = endpoint;
    this.region = region;
    memory = region.buffer();
  }

  static Fragments open(Endpoint endpoint, Region region) {
    Fragments fragments = new Fragments(endpoint, region);
    for (int buffer = 0; buffer < RECEIVES; buffer++) {
      fragments.postReceive(buffer);
    }
    return fragments;
  }

  /**
   * Without this look, sends to a peer that has left would seem to succeed until credit ran out.
   */
  void requireConnected() throws InterruptedException {
    await(() -> false, 0);
  }

  /** Sends the fragment that starts at that offset, and returns its length. */
  int send(byte[] message, int offset) throws InterruptedException {
    if (!await(this::hasCredit, 0)) {
      awaitCredit();
    }
    int bytes = Math.min(BUFFER_BYTES, message.length - offset);
    int at = (RECEIVES + (int) (sent % BUFFERS)) * BUFFER_BYTES;
    memory.put(at, message, offset, bytes);
    endpoint.post(
        fragment.send(0).buffer(region, at, bytes).immediate(message.length).unsignalled());
    sent++;
    return bytes;
  }

  private boolean hasCredit() {
    return sent < allowed;
  }

  /** The daemon sees no request that waits, so it is told. */
  private void awaitCredit() throws InterruptedException {
    setStarved(true);
    try {
      await(this::hasCredit, Long.MAX_VALUE);
    } finally {
      setStarved(false);
    }
  }

  private void setStarved(boolean starved) {
    if (endpoint instanceof RingEndpoint ours) {
      ours.setStarved(starved);
    }
  }

  /** False on time-out. Fragments that arrived before the connection ended still count. */
  boolean awaitArrival(long nanos) throws InterruptedException {
    return await(() -> !arrivals.isEmpty(), nanos);
  }

  /** The length of the message that the oldest fragment belongs to. */
  int announcedBytes(int limitBytes) {
    lock.lock();
    try {
      int bytes = oldest().messageBytes();
      if (bytes > limitBytes) {
        throw violation("sent a message of " + bytes + " bytes, over the limit");
      }
      return bytes;
    } finally {
      lock.unlock();
    }
  }

  /** Copies the oldest fragment to that offset and frees its buffer. Returns its length. */
  int take(byte[] message, int offset) {
    Arrival arrival;
    lock.lock();
    try {
      arrival = oldest();
      if (arrival.messageBytes() != message.length || arrival.bytes() > message.length - offset) {
        throw violation("sent a fragment that does not fit its message");
      }
      // Under the lock, because close takes the contents away.
      memory.get(arrival.buffer() * BUFFER_BYTES, message, offset, arrival.bytes());
      arrivals.remove();
    } finally {
      lock.unlock();
    }
    postReceive(arrival.buffer());
    if (++taken % CREDIT_BATCH == 0) {
      postUnlessEnded(() -> endpoint.post(credit));
    }
    return arrival.bytes();
  }

  private Arrival oldest() {
    Arrival arrival = arrivals.peek();
    if (arrival == null) {
      throw Checks.closed("message channel");
    }
    return arrival;
  }

  private ProxyException violation(String deed) {
    arrivals.clear();
    ending =
        new ProxyException(
            ErrorCode.PROTOCOL_ERROR, "the message channel at " + endpoint.peer() + " " + deed);
    endpoint.startClose(Duration.ZERO);
    return ending;
  }

  private void postReceive(int buffer) {
    postUnlessEnded(
        () -> endpoint.postReceive(buffer, region, (long) buffer * BUFFER_BYTES, BUFFER_BYTES));
  }

  private static void postUnlessEnded(Runnable post) {
    try {
      post.run();
    } catch (ProxyException ended) {
      // What has arrived must stay readable. The wait that finds nothing more throws the cause.
    }
  }

  /** Whichever thread waits first drains the completion queue for both. */
  private boolean await(BooleanSupplier ready, long nanos) throws InterruptedException {
    long start = System.nanoTime();
    lock.lock();
    try {
      for (boolean looked = false; !ready.getAsBoolean(); looked = true) {
        if (ending != null) {
          throw new ProxyException(ending.code(), String.valueOf(ending.getMessage()));
        }
        long left = nanos <= 0 ? 0 : Math.max(0, nanos - (System.nanoTime() - start));
        if (left == 0 && looked) {
          return false;
        }
        if (draining) {
          changed.awaitNanos(left);
        } else {
          drain(left);
        }
      }
      return true;
    } finally {
      lock.unlock();
    }
  }

  private void drain(long nanos) {
    draining = true;
    lock.unlock();
    try {
      if (nanos == 0) {
        endpoint.completions().poll(this);
      } else {
        endpoint.completions().await(this, Duration.ofNanos(nanos));
      }
    } catch (ProxyException failure) {
      if (failure.code() == ErrorCode.INTERRUPTED) {
        throw failure;
      }
      end(failure);
    } finally {
      lock.lock();
      draining = false;
      changed.signalAll();
    }
  }

  // Sends are unsignalled, and the disconnect event explains any failure.
  @Override
  public void onCompletion(Completion completion) {
    if (!completion.succeeded()) {
      return;
    }
    int buffer = (int) completion.id();
    boolean isCredit = completion.immediate() < 0;
    if (isCredit) {
      postReceive(buffer);
    }
    lock.lock();
    try {
      if (isCredit) {
        allowed += CREDIT_BATCH;
      } else if (ending == null) {
        arrivals.add(new Arrival(buffer, completion.length(), completion.immediate()));
      }
    } finally {
      lock.unlock();
    }
  }

  @Override
  public void onDisconnect(Endpoint ended, Disconnect disconnect) {
    end(disconnect.cause());
  }

  private void end(ProxyException cause) {
    lock.lock();
    try {
      if (ending == null) {
        ending = cause;
      }
    } finally {
      lock.unlock();
    }
  }

  void close() {
    lock.lock();
    try {
      arrivals.clear();
      ending = Checks.closed("message channel");
      changed.signalAll();
    } finally {
      lock.unlock();
    }
    try (region) {
      endpoint.close();
    }
  }
}
