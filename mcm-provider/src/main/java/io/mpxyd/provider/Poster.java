package io.mpxyd.provider;

import io.mpxyd.protocol.mcm.Opcode;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Posts an endpoint's requests: the lock, the wait for room, and the refusal once it has ended. */
final class Poster {
  /**
   * How often a blocked post looks again unless another thread drains the completion queue. Nothing
   * wakes it when other endpoints fill that queue.
   */
  private static final long RECHECK_NANOS = 100_000_000;

  /** A post to a queue this deep lets up to half of it leave first, for so long at most. */
  private static final int PATIENT_DEPTH = 1024;

  private static final long PATIENT_NANOS = 10_000_000;

  final WorkRing sends;

  /** Null with a shared receive queue. */
  final @Nullable WorkRing receives;

  private final RingEndpoint endpoint;
  private final RingCompletionQueue completions;
  private final @Nullable ReentrantLock lock;
  private final Request scratch = new Request();
  private final LongPredicate mayStopWaiting = this::mayStopWaiting;
  private final AtomicInteger blockedPosts = new AtomicInteger();
  private volatile @Nullable Supplier<ProxyException> refusal;

  Poster(
      RingEndpoint endpoint,
      RingCompletionQueue completions,
      WorkRing sends,
      @Nullable WorkRing receives,
      @Nullable ReentrantLock lock) {
    this.endpoint = endpoint;
    this.completions = completions;
    this.sends = sends;
    this.receives = receives;
    this.lock = lock;
  }

  /** Runs while no post is under way. */
  void exclusively(Runnable change) {
    lock();
    try {
      change.run();
    } finally {
      unlock();
    }
  }

  /** Takes no new posts, though an earlier reason stands. Under the monitor's lock, as is close. */
  void refuse(Supplier<ProxyException> why) {
    if (refusal == null) {
      refusal = why;
    }
    wake();
  }

  void close() {
    refusal = () -> Checks.closed("endpoint");
  }

  void wake() {
    sends.placed.wake();
  }

  void forEachRing(Consumer<WorkRing> action) {
    action.accept(sends);
    if (receives != null) {
      action.accept(receives);
    }
  }

  void post(long id, int opcode, Region region, long offset, int length) {
    WorkRing ring = opcode == Opcode.RECEIVE ? ownReceives() : sends;
    acquire(ring, 1, Deadlines.NEVER_NANOS);
    try {
      ring.put(id, opcode, region, offset, length);
      ring.publish();
    } finally {
      unlock();
    }
  }

  void postInline(long id, byte[] message) {
    acquire(sends, 1, Deadlines.NEVER_NANOS);
    try {
      sends.put(id, scratch.send(id).inline(message, 0, message.length));
      sends.publish();
    } finally {
      unlock();
    }
  }

  void postRemote(
      boolean read,
      long id,
      Region region,
      long offset,
      int length,
      RemoteRegion remote,
      long remoteOffset) {
    acquire(sends, 1, Deadlines.NEVER_NANOS);
    try {
      Request request =
          read ? scratch.read(id, remote, remoteOffset) : scratch.write(id, remote, remoteOffset);
      sends.put(id, request.buffer(region, offset, length));
      sends.publish();
    } finally {
      unlock();
    }
  }

  /** A negative time-out means only try. */
  boolean post(Request request, long timeoutNanos) {
    WorkRing ring = ringFor(request);
    if (!acquire(ring, 1, timeoutNanos)) {
      return false;
    }
    try {
      ring.put(request.id, request);
      ring.publish();
      return true;
    } finally {
      unlock();
    }
  }

  void post(List<Request> batch) {
    WorkRing ring = batch.isEmpty() ? sends : ringFor(batch.get(0));
    for (int i = 1; i < batch.size(); i++) {
      if (ringFor(batch.get(i)) != ring) {
        throw Checks.invalid("a batch must not mix receives with other requests");
      }
    }
    acquire(
        ring,
        Checks.inRange("size of the batch", batch.size(), 0, ring.depth),
        Deadlines.NEVER_NANOS);
    try {
      ring.putAll(batch);
      ring.publish();
    } finally {
      unlock();
    }
  }

  /** For the draining thread: as {@link WorkRing#repost}. */
  void repost() {
    if (receives == null || !receives.isStanding()) {
      return;
    }
    lock();
    try {
      // A receive that has failed is drained only after the end.
      if (refusal == null && endpoint.ended() == null) {
        receives.repost();
      }
    } finally {
      unlock();
    }
  }

  private WorkRing ringFor(Request request) {
    return request.opcode() == Opcode.RECEIVE ? ownReceives() : sends;
  }

  private WorkRing ownReceives() {
    if (receives == null) {
      throw Checks.invalid("this endpoint uses a shared receive queue: post receives there");
    }
    return receives;
  }

  /** Returns true with the lock held and room for count requests. */
  private boolean acquire(WorkRing ring, int count, long timeoutNanos) {
    lock();
    return (refusal == null && ring.hasRoom(count)) || acquireSlowly(ring, count, timeoutNanos);
  }

  private boolean acquireSlowly(WorkRing ring, int count, long timeoutNanos) {
    long deadline = timeoutNanos < 0 ? 0 : System.nanoTime() + timeoutNanos;
    do {
      long mustFinish = ring.produced() + count - ring.depth;
      unlock();
      requireNoEnd();
      if (timeoutNanos < 0 || !awaitRoom(ring, mustFinish, deadline)) {
        return false;
      }
      lock();
    } while (refusal != null || !ring.hasRoom(count));
    return true;
  }

  private void requireNoEnd() {
    Supplier<ProxyException> why = refusal;
    Ended ended = endpoint.ended();
    if (why != null || ended != null) {
      throw why != null ? why.get() : Objects.requireNonNull(ended).cause();
    }
  }

  private boolean awaitRoom(WorkRing ring, long mustFinish, long deadline) {
    if (ring != sends) {
      throw new ProxyException(
          ErrorCode.QUEUE_FULL,
          "the receive queue is at its depth of %d: %s, or raise receiveDepth"
              .formatted(
                  ring.depth,
                  ring.isStanding() ? "post each standing receive once" : "wait for completions"));
    }
    completions.releaseIfDraining();
    long now = System.nanoTime();
    long until =
        deadline - now > RECHECK_NANOS && !completions.isDrainedByAnother()
            ? now + RECHECK_NANOS
            : deadline;
    boolean stopped = awaitFinished(mustFinish, now, until);
    if (isStuck() && sends.finished() < mustFinish && refusal == null && endpoint.ended() == null) {
      throw new ProxyException(
          ErrorCode.UNPOLLED_COMPLETIONS,
          "the send queue is full of finished requests, because the completion queue is full too:"
              + " drain it, or post unsignalled");
    }
    return stopped || until != deadline;
  }

  /** False at the deadline. */
  private boolean awaitFinished(long mustFinish, long now, long deadline) {
    boolean alone = blockedPosts.incrementAndGet() == 1;
    try {
      return (alone && sends.depth >= PATIENT_DEPTH && awaitPatiently(mustFinish, now, deadline))
          || Waiter.await(sends.placed, mayStopWaiting, mustFinish, System.nanoTime(), deadline);
    } finally {
      blockedPosts.decrementAndGet();
    }
  }

  /** A wake-up for each batch that the daemon sends costs a tenth of the rate of many clients. */
  private boolean awaitPatiently(long mustFinish, long now, long deadline) {
    sends.placed.ring().setPatient(true);
    try {
      long until = now + Math.min(deadline - now, PATIENT_NANOS);
      return Waiter.await(sends.placed, mayStopWaiting, mustFinish, now, until);
    } finally {
      sends.placed.ring().setPatient(false);
      // Others may have missed a wake-up meanwhile: after a close, the ring's next users too.
      if (blockedPosts.get() > 1 || refusal != null) {
        wake();
      }
    }
  }

  private boolean mayStopWaiting(long mustFinish) {
    return sends.finished() >= mustFinish
        || refusal != null
        || endpoint.ended() != null
        || isStuck();
  }

  private boolean isStuck() {
    return sends.placed.ring().isBlocked() && completions.awaitsCaller();
  }

  private void lock() {
    if (lock != null) {
      lock.lock();
    }
  }

  private void unlock() {
    if (lock != null) {
      lock.unlock();
    }
  }
}
