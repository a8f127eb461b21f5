package io.mpxyd.provider;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.channel.Ring;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixQueue;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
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

  /** After so much, the daemon is told, so that it works while we copy on. */
  private static final int BATCH_BYTES = 256 << 10;

  private final DaemonAdapter adapter;
  private final CopyOrders orders = new CopyOrders();
  private final Staging staging;

  /** Held for one batch. Waiting for a real lock would allocate. */
  private final AtomicBoolean copying = new AtomicBoolean();

  private volatile Rings.@Nullable Placed placed;
  private volatile long done;
  private volatile boolean stopped;

  /** A daemon that we have hung up on may still be giving orders. They end here. */
  private volatile long lastPosition = Long.MAX_VALUE;

  // These are guarded by the monitor.
  private @Nullable Outcome<ByteBuffer> opened;
  private boolean running;

  Copier(DaemonAdapter adapter) {
    this.adapter = adapter;
    staging = new Staging(adapter.session, adapter.mappings, orders);
  }

  /** Does what is left of starting. What an earlier call began goes on, if it stopped waiting. */
  void start() {
    Monitor monitor = adapter.session.monitor;
    monitor.run(
        () -> {
          adapter.session.requireOpen();
          if (opened == null || opened.failure() != null) {
            opened = openRing();
          }
          var unused = monitor.take(monitor.<ByteBuffer>outcome().follow(staging.open(opened)));
          if (!running) {
            Threads.start("mpxyd-copier", () -> run(Objects.requireNonNull(placed)));
            running = true;
          }
        });
  }

  /** Orders can name any region: an allocated one too, if it must keep its turn. */
  void add(Mappings.Mapped region) {
    orders.add(region);
  }

  /** Once the daemon has freed it, and after a catch-up. */
  void remove(Mappings.Mapped region) {
    orders.remove(region);
  }

  /** Returns once all that the daemon has ordered so far is done. False if it never will be. */
  boolean catchUp() {
    Rings.Placed ring = placed;
    return ring == null || copyTo(ring, Math.min(ring.ring().produced(), lastPosition));
  }

  /** After the completion queues, whose last entries may need all orders up to here. */
  void onLost() {
    Rings.Placed ring = placed;
    if (ring != null) {
      lastPosition = ring.ring().produced();
      ring.wake();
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

  private Outcome<ByteBuffer> openRing() {
    if (!adapter.daemonCan(Mix.CAN_REGISTER)) {
      throw new ProxyException(
          ErrorCode.UNSUPPORTED, adapter.session + " cannot register buffers: upgrade it");
    }
    Rings.Placed ring = adapter.rings().place(SLOTS, CopySlot.BYTES);
    Outcome<ByteBuffer> response =
        adapter.session.sendAfter(
            List.of(ring.block().ready()),
            () -> ring.describe(Mix.message(MixOp.COPY_RING_OPEN), MixQueue.RING_AT));
    response.onSuccess(answer -> placed = ring);
    response.onFailure(refused -> adapter.rings().free(ring));
    return response;
  }

  private void run(Rings.Placed ring) {
    LongPredicate hasNews = unused -> ring.ring().produced() > done || isOver();
    while (!isOver()) {
      try {
        long now = System.nanoTime();
        Waiter.await(ring, hasNews, 0, now, now + Deadlines.NEVER_NANOS);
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
    while (done < Math.min(end, lastPosition)) {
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
    for (int bytes = 0; next < Math.min(end, lastPosition) && bytes < BATCH_BYTES; next++) {
      int at = ring.slotAt(next);
      if (slots.get(at + CopySlot.KIND) == CopySlot.MORE_STAGING) {
        staging.onAskedForMore();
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
    staging.growIfWanted();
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
