package io.mpxyd.provider;

import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The shared memory through which registered regions are copied. It is made for the first of them,
 * and doubles when the daemon asks.
 */
final class Staging {
  private static final long FIRST_BYTES = 8 << 20;
  private static final long MOST_BYTES = 256 << 20;
  private static final long FIRST_RETRY_NANOS = 100_000_000;
  private static final long LAST_RETRY_NANOS = 10_000_000_000L;

  private final Session session;
  private final Monitor monitor;
  private final Mappings mappings;
  private final CopyOrders orders;

  // These are guarded by the monitor.
  private @Nullable Outcome<ByteBuffer> first;
  private long bytes;

  // These are guarded by the copier's turn.
  private boolean wanted;
  private long nextTry;

  Staging(Session session, Mappings mappings, CopyOrders orders) {
    this.session = session;
    this.mappings = mappings;
    this.orders = orders;
    monitor = session.monitor;
  }

  /** Under the lock. Makes the first, unless that is done or under way. */
  Outcome<ByteBuffer> open(Outcome<?> ring) {
    if (first == null || first.failure() != null) {
      first = add(FIRST_BYTES, ring);
    }
    return first;
  }

  /** The daemon asks once, so the wish stands until it is met. */
  void onAskedForMore() {
    wanted = true;
    nextTry = monitor.now();
  }

  /** Backing it would hold up the copies, so that takes a thread of its own. */
  void growIfWanted() {
    if (wanted && monitor.now() - nextTry >= 0) {
      try {
        Threads.start("mpxyd-staging", this::grow);
        wanted = false;
      } catch (ProxyException noThread) {
        nextTry = monitor.now() + LAST_RETRY_NANOS;
      }
    }
  }

  private void grow() {
    long pause = FIRST_RETRY_NANOS;
    while (!tryToDouble() && !monitor.await(session.over, monitor.now() + pause)) {
      pause = Math.min(2 * pause, LAST_RETRY_NANOS);
      Thread.interrupted();
    }
  }

  /** Until it can, endpoints go on taking turns at the staging that there is. */
  private boolean tryToDouble() {
    long present = monitor.get(() -> bytes);
    if (present >= MOST_BYTES) {
      return true;
    }
    try {
      Outcome<ByteBuffer> added = add(present, monitor.get(() -> Objects.requireNonNull(first)));
      while (!monitor.await(added, monitor.now() + Deadlines.NEVER_NANOS)) {
        Thread.interrupted();
      }
      return added.value() != null;
    } catch (ProxyException noMemory) {
      return false;
    }
  }

  private Outcome<ByteBuffer> add(long more, Outcome<?> after) {
    Mappings.Shared region = mappings.create(more);
    Outcome<ByteBuffer> mapped = region.handle().made;
    return monitor.get(
        () -> {
          mapped.onSuccess(made -> orders.add(region.mapped()));
          Outcome<ByteBuffer> added =
              session.sendAfter(
                  List.of(mapped, after), () -> Mix.message(MixOp.STAGING_ADD, region.id()));
          added.onSuccess(answer -> bytes += more);
          added.onFailure(
              refused -> {
                if (session.lost() == null) { // Otherwise it may be in use, until the close.
                  mapped.onSuccess(made -> orders.remove(region.mapped()));
                  mappings.discard(region);
                }
              });
          return added;
        });
  }
}
