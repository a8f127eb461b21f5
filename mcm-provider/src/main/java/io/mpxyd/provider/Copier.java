package io.mpxyd.provider;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.channel.Ring;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixQueue;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Makes the copies that registered regions need: on a thread of its own, and on any thread that is
 * about to show the program their results.
 */
@SuppressWarnings("ThreadPriorityCheck") // Correctness never rests on a yield.
final class Copier {
  private static final int SLOTS = 16384;
  private static final long FIRST_STAGING_BYTES = 8 << 20;
  private static final long MOST_STAGING_BYTES = 256 << 20;

  /** After so much, the daemon is told, so that it works while we copy on. */
  private static final int BATCH_BYTES = 256 << 10;

  private final DaemonAdapter adapter;
  private final CopyOrders orders = new CopyOrders();

  /** Held for one batch. Waiting for a real lock would allocate. */
  private final AtomicBoolean copying = new AtomicBoolean();

  private volatile Rings.@Nullable Placed placed;
  private volatile long done;
  private volatile boolean started;
  private volatile boolean stopped;

  /** Guarded by this. */
  private long stagingBytes;

  private boolean running;

  Copier(DaemonAdapter adapter) {
    this.adapter = adapter;
  }

  /** Does what is left of starting, which an earlier call may have failed to finish. */
  void start() {
    if (!started) {
      startOnce();
    }
  }

  /** Orders can name any region: an allocated one too, if it must keep its turn. */
  void add(Mappings.Mapped region) {
    orders.add(region);
  }

  /** Once the daemon has freed it. Afterwards it is not touched. */
  void remove(Mappings.Mapped region) {
    catchUp();
    orders.remove(region);
    // A daemon that we have hung up on may still be giving orders.
    while (adapter.session.lost() != null && copying.get()) {
      Thread.yield();
    }
  }

  /** Returns once all that the daemon has ordered so far is done. False if it never will be. */
  boolean catchUp() {
    Rings.Placed ring = placed;
    return ring == null || copyTo(ring, ring.ring().produced());
  }

  void onLost() {
    Rings.Placed ring = placed;
    if (ring != null) {
      Waiter.wake(ring.ring());
    }
  }

  /** Returns once nothing is being copied, and nothing will be. */
  void stop() {
    stopped = true;
    while (copying.get()) {
      Thread.yield();
    }
    orders.clear();
  }

  private synchronized void startOnce() {
    Rings.Placed ring = placed != null ? placed : openRing();
    if (!running) {
      Threads.start("mpxyd-copier", () -> run(ring));
      running = true;
    }
    if (!started) {
      addStaging(FIRST_STAGING_BYTES);
      started = true;
    }
  }

  private Rings.Placed openRing() {
    if (!adapter.daemonCan(Mix.CAN_REGISTER)) {
      throw new ProxyException(
          ErrorCode.UNSUPPORTED, adapter.session + " cannot register buffers: upgrade it");
    }
    Rings.Placed ring = adapter.rings().place(SLOTS, CopySlot.BYTES);
    ByteBuffer request = Mix.message(MixOp.COPY_RING_OPEN);
    ring.describe(request, MixQueue.RING_AT);
    call(request, () -> adapter.rings().free(ring));
    placed = ring;
    return ring;
  }

  private synchronized void addStaging(long bytes) {
    Mappings.Mapped staging = adapter.mappings.create(bytes);
    orders.add(staging);
    call(
        Mix.message(MixOp.STAGING_ADD, staging.id()),
        () -> {
          orders.remove(staging);
          adapter.mappings.free(staging);
        });
    stagingBytes += bytes;
  }

  private void startDoubling() {
    try {
      Threads.start("mpxyd-staging", this::doubleStaging);
    } catch (ProxyException noThread) {
      // As when there is no memory for more.
    }
  }

  private synchronized void doubleStaging() {
    try {
      if (stagingBytes < MOST_STAGING_BYTES) {
        addStaging(stagingBytes);
      }
    } catch (ProxyException noMemory) {
      // Endpoints go on taking turns at the staging that there is.
    }
  }

  private void call(ByteBuffer request, Runnable undo) {
    try {
      adapter.session.await(adapter.session.submit(request), 0);
    } catch (ProxyException refused) {
      undo.run();
      throw refused;
    }
  }

  private void run(Rings.Placed ring) {
    LongPredicate hasNews = unused -> ring.ring().produced() > done || isOver();
    while (!isOver()) {
      try {
        long now = System.nanoTime();
        Waiter.await(ring.ring(), hasNews, 0, now, now + Deadlines.NEVER_NANOS);
        catchUp();
      } catch (ProxyException interrupted) {
        // Peers depend on this thread, so it ends only with its adapter.
        Thread.interrupted();
      } catch (InternalError fault) {
        onFault(fault);
      }
    }
  }

  private boolean copyTo(Rings.Placed ring, long end) {
    while (done < end) {
      if (!copying.compareAndSet(false, true)) {
        Thread.yield();
        continue;
      }
      try {
        if (stopped) {
          return false;
        }
        copyBatch(ring, end);
      } catch (RuntimeException | InternalError fault) {
        onFault(fault);
      } finally {
        copying.set(false);
      }
    }
    return true;
  }

  private void copyBatch(Rings.Placed placedRing, long end) {
    Ring ring = placedRing.ring();
    ByteBuffer slots = ring.bytes();
    long next = done;
    for (int bytes = 0; next < end && bytes < BATCH_BYTES; next++) {
      int at = ring.slotAt(next);
      if (slots.get(at + CopySlot.KIND) == CopySlot.MORE_STAGING) {
        startDoubling();
        continue;
      }
      bytes += slots.getInt(at + CopySlot.LENGTH);
      if (orders.carryOut(ring, next) != CopySlot.DONE && !adapter.daemonCan(Mix.CAN_FAIL_COPIES)) {
        end(
            ErrorCode.REGION_CLOSED,
            "a registered buffer could not be read or written, and %s cannot fail one request for that: upgrade it"
                .formatted(adapter.session));
        return;
      }
    }
    orders.endBatch();
    ring.release(next);
    done = next;
    adapter.rings().notifyDaemon(placedRing);
  }

  private void onFault(Throwable fault) {
    if (fault instanceof ProtocolViolation) {
      end(ErrorCode.PROTOCOL_ERROR, fault.getMessage() + ": open a new adapter");
    } else {
      end(
          ErrorCode.REGION_CLOSED,
          "a registered buffer's memory went away in the middle of a copy (%s): close a region before its memory goes, and open a new adapter"
              .formatted(fault));
    }
  }

  private void end(ErrorCode code, String cause) {
    adapter.session.hangUp(new Failure(code, "this adapter has ended, as " + cause));
    stopped = true;
  }

  private boolean isOver() {
    return adapter.session.lost() != null;
  }
}
