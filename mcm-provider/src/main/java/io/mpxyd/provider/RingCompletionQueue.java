package io.mpxyd.provider;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.Ring;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.MixOp;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Drains a completion ring. The words for a connection's start or end come over the socket, so an
 * entry that needs them counts as absent until the watcher has them, and the watcher then wakes us.
 */
final class RingCompletionQueue implements CompletionQueue {
  private static final int DRAINING = 1;
  private static final int CLOSED = 2;

  final DaemonAdapter adapter;
  final Handle handle;

  /** What reports here, and closes with it. Guarded by the monitor. */
  final Set<QueueMember> members = new LinkedHashSet<>();

  private final Monitor monitor;
  private final Rings.Placed placed;
  private final Ring ring;
  private final ByteBuffer slots;
  private final boolean ownedByEndpoint;
  private final CompletionView view = new CompletionView();
  private final AtomicInteger state = new AtomicInteger();
  private final AtomicBoolean wakeRequested = new AtomicBoolean();
  private final LongPredicate hasNews = this::hasNews;
  private final Queue<IncomingRequest> requests = new ConcurrentLinkedQueue<>();
  private final Queue<Leftovers> leftovers = new ConcurrentLinkedQueue<>();
  private final long createdAt = System.nanoTime();

  /** Guarded by the monitor. */
  private boolean finished;

  private volatile boolean closing;
  private volatile @Nullable Thread drainer;
  private volatile @Nullable Selection selection;

  /** The ring's last position, once the daemon has gone. */
  private volatile long finalPosition = -1;

  // These are the draining thread's.
  private @Nullable Thread insideDrain;
  private long consumed;
  private long released;
  private boolean handled;
  private boolean orphansListed;
  private @Nullable Supplier<ProxyException> exhausted;

  /** Under the monitor's lock. */
  RingCompletionQueue(DaemonAdapter adapter, int depth, boolean ownedByEndpoint) {
    this.adapter = adapter;
    monitor = adapter.session.monitor;
    this.ownedByEndpoint = ownedByEndpoint;
    placed = adapter.rings().place(depth, CompletionSlot.BYTES);
    ring = placed.ring();
    slots = ring.bytes();
    handle =
        adapter
            .rings()
            .createQueue("completion queue", MixOp.RING_CQ_CREATE, MixOp.CQ_FREE, placed);
    handle.gone.onSuccess(gone -> adapter.rings().free(placed));
  }

  @Override
  public int poll(CompletionHandler handler, int limit) {
    enter();
    try {
      int count = drain(handler, limit);
      Selection selected = selection;
      return selected != null && selected.afterPoll(count > 0 || handled)
          ? drain(handler, limit)
          : count;
    } finally {
      leave();
    }
  }

  @Override
  public int await(CompletionHandler handler, Duration timeout) {
    return Math.max(drainWaiting(handler, timeout, true), 0);
  }

  @Override
  public int take(CompletionHandler handler, Duration timeout) {
    int count = drainWaiting(handler, timeout, false);
    if (count < 0) {
      throw new ProxyException(
          ErrorCode.TIMED_OUT,
          "no completion came within %d ms. Nothing was cancelled: %s"
              .formatted(Deadlines.nanos(timeout) / 1_000_000, monitor.get(this::awaited)));
    }
    return count;
  }

  @Override
  public SelectionKey register(Selector selector) {
    requireOpen();
    Notifier notifier = Notifier.open(adapter, monitor.endOfPatience());
    Selection fresh = new Selection(notifier, selector, placed, this::hasWorkToPoll);
    monitor.run(() -> replaceSelection(fresh));
    requireOpen();
    fresh.raise();
    return fresh.key;
  }

  @Override
  public void wakeup() {
    wakeRequested.set(true);
    placed.wake();
    Selection selected = selection;
    if (selected != null) {
      selected.key.selector().wakeup();
    }
  }

  @Override
  public void close() {
    List<QueueMember> closed =
        monitor.get(
            () -> {
              abandon();
              return QueueMember.inClosingOrder(members);
            });
    QueueMember.closeAll(closed);
    monitor.run(
        () -> {
          closed.forEach(QueueMember::release);
          finish();
        });
    adapter.copier.catchUp();
  }

  /** Under the monitor's lock, once no member needs it. */
  void finish() {
    abandon();
    if (!finished) {
      finished = true;
      if (state.getAndAdd(CLOSED) == 0) {
        free();
      }
    }
  }

  void requireOpen() {
    if (closing) {
      throw Checks.closed("completion queue");
    }
  }

  RingCompletionQueue requireShareable() {
    if (ownedByEndpoint) {
      throw Checks.invalid(
          "an endpoint's own completion queue closes with it: share one from createCompletionQueue");
    }
    return this;
  }

  boolean isOwnedByEndpoint() {
    return ownedByEndpoint;
  }

  void wake() {
    placed.wake();
    Selection selected = selection;
    if (selected != null) {
      selected.raise();
    }
  }

  void add(IncomingRequest request) {
    requests.add(request);
    wake();
  }

  void add(Leftovers more) {
    leftovers.add(more);
    wake();
  }

  /** For the draining thread: nothing more can come, and this says why. */
  void exhaust(Supplier<ProxyException> why) {
    exhausted = why;
  }

  /** Under the lock: ends all draining, before memory that it reads is reused or taken away. */
  void abandon() {
    closing = true;
    wake();
    replaceSelection(null);
  }

  /** After every member has been told. */
  void onLost() {
    finalPosition = ring.produced();
    wake();
  }

  /** Whether the ring is full, and it falls to the calling thread to drain it. */
  boolean awaitsCaller() {
    Thread last = drainer;
    if (last == null) {
      // A thread that has just been started to drain it gets a moment to begin.
      return System.nanoTime() - createdAt > 250_000_000 && ring.produced() == ring.slots();
    }
    return last == Thread.currentThread() && ring.produced() - ring.released() == ring.slots();
  }

  boolean isDrainedByAnother() {
    Thread last = drainer;
    return last != null && last != Thread.currentThread();
  }

  /** Lets the daemon reuse what has been drained so far, if a handler is about to wait. */
  void releaseIfDraining() {
    if (insideDrain == Thread.currentThread()) {
      releaseConsumed();
    }
  }

  private void replaceSelection(@Nullable Selection next) {
    Selection last = selection;
    selection = next;
    if (last != null) {
      last.close();
    }
    if (next != null && closing) {
      next.close();
    }
  }

  private String awaited() {
    for (QueueMember member : members) {
      Optional<String> awaited =
          member instanceof RingEndpoint endpoint ? endpoint.awaited() : Optional.empty();
      if (awaited.isPresent()) {
        return awaited.get();
      }
    }
    return "no send, write, READ or atomic is outstanding, and a receive completes only once a peer sends";
  }

  /** Returns -1 on time-out. */
  private int drainWaiting(CompletionHandler handler, Duration timeout, boolean eventsSuffice) {
    enter();
    try {
      long deadline = 0;
      for (boolean first = true; ; first = false) {
        int count = drain(handler, Integer.MAX_VALUE);
        boolean woken = wakeRequested.get() && wakeRequested.getAndSet(false);
        if (count > 0 || woken || (handled && eventsSuffice)) {
          return count;
        }
        long now = System.nanoTime();
        deadline = first ? now + Deadlines.nanos(timeout) : deadline;
        if ((!first && now - deadline >= 0)
            || !Waiter.await(placed, hasNews, consumed, now, deadline)) {
          return -1;
        }
      }
    } finally {
      Selection selected = selection;
      if (selected != null) { // A virtual thread's wait arms the ring for itself.
        selected.raise();
      }
      leave();
    }
  }

  private void enter() {
    if (!state.compareAndSet(0, DRAINING)) {
      requireOpen();
      throw new ProxyException(
          ErrorCode.IN_USE,
          "this completion queue is already being drained: use one thread, and do not drain in a handler");
    }
    if (drainer != Thread.currentThread()) {
      drainer = Thread.currentThread();
    }
    insideDrain = drainer;
  }

  private void leave() {
    insideDrain = null;
    if (state.getAndAdd(-DRAINING) != DRAINING) {
      monitor.run(this::free);
    }
  }

  private boolean hasNews(long next) {
    return hasWork(next) || wakeRequested.get();
  }

  private boolean hasWorkToPoll() {
    return hasWork(consumed);
  }

  private boolean hasWork(long next) {
    return (next < available() && isDeliverable(ring.slotAt(next)))
        || closing
        || finalPosition >= 0
        || exhausted != null
        || !requests.isEmpty()
        || !leftovers.isEmpty();
  }

  private long available() {
    long produced = ring.produced();
    long last = finalPosition;
    return last >= 0 ? last : produced;
  }

  private boolean isDeliverable(int at) {
    int outcome = slots.getInt(at + CompletionSlot.KIND);
    RingEndpoint endpoint = adapter.endpoints.byToken(slots.getInt(at + CompletionSlot.TOKEN));
    return endpoint == null || isDeliverable(outcome, endpoint);
  }

  private static boolean isDeliverable(int outcome, RingEndpoint endpoint) {
    int kind = CompletionSlot.kind(outcome);
    if (kind == CompletionSlot.KIND_ESTABLISHED) {
      return endpoint.connection.isSettled();
    }
    return (kind != CompletionSlot.KIND_ENDED && CompletionSlot.status(outcome) == WcStatus.SUCCESS)
        || endpoint.ended() != null;
  }

  private int drain(CompletionHandler handler, int limit) {
    requireOpen();
    handled = false;
    if (!requests.isEmpty()) {
      drainRequests(handler);
    }
    int count = drainRing(handler, limit);
    if (!orphansListed && consumed == finalPosition) {
      orphansListed = true;
      monitor.get(() -> QueueMember.inClosingOrder(members)).forEach(QueueMember::onOrphaned);
      exhausted =
          exhausted != null
              ? exhausted
              : () -> Objects.requireNonNull(adapter.session.lost()).exception();
    }
    if (!leftovers.isEmpty()) {
      count += drainLeftovers(handler, limit - count);
    }
    if (exhausted != null && count == 0 && !handled && leftovers.isEmpty()) {
      throw exhausted.get();
    }
    return count;
  }

  private void drainRequests(CompletionHandler handler) {
    for (int left = requests.size(); left > 0 && !closing; left--) {
      IncomingRequest request = requests.remove();
      if (request.handOver()) {
        handled = true;
        handler.onConnectionRequest(request);
      }
    }
  }

  private int drainRing(CompletionHandler handler, int limit) {
    int count = 0;
    RingEndpoint latest = null;
    try {
      long end = available();
      if (consumed < end || consumed == finalPosition) {
        requireCopies();
      }
      // As locals, or each would be loaded again after every fence.
      Ring ring = this.ring;
      LongBuffer words = ring.words();
      CompletionView view = this.view;
      EndpointTable endpoints = adapter.endpoints;
      for (long next = consumed, repostAt = next; next < end && count < limit; ) {
        int at = ring.wordAt(next);
        long id = words.get(at + CompletionSlot.ID / Long.BYTES);
        long value = words.get(at + CompletionSlot.VALUE / Long.BYTES);
        long tokenAndPosition = words.get(at + CompletionSlot.TOKEN / Long.BYTES);
        long lengthAndOutcome = words.get(at + CompletionSlot.LENGTH / Long.BYTES);
        int outcome = (int) (lengthAndOutcome >>> Integer.SIZE);
        RingEndpoint endpoint = endpoints.byToken((int) tokenAndPosition);
        // Asked after the reads: a close on another thread may have zeroed the memory under them.
        VarHandle.acquireFence();
        if (closing || endpoint == null || !isDeliverable(outcome, endpoint)) {
          break;
        }
        if (endpoint != latest || next == repostAt) {
          repost(latest);
          latest = endpoint;
          repostAt = next + endpoint.entriesPerRepost();
        }
        consumed = ++next;
        int kind = CompletionSlot.kind(outcome);
        if (kind == CompletionSlot.KIND_ESTABLISHED) {
          handled |= endpoint.announce(handler);
        } else if (kind == CompletionSlot.KIND_ENDED) {
          endpoint.onLastEntry(id, value);
        } else {
          view.id = endpoint.onDrained(kind, (int) (tokenAndPosition >>> Integer.SIZE), id);
          view.value = value;
          view.length = (int) lengthAndOutcome;
          view.set(endpoint, outcome);
          count++;
          handler.onCompletion(view);
        }
      }
    } finally {
      releaseConsumed();
      repost(latest);
    }
    return count;
  }

  /** Between handlers, when the buffers of all that has been drained are free. */
  private static void repost(@Nullable RingEndpoint endpoint) {
    if (endpoint != null) {
      endpoint.repost();
    }
  }

  /** What completions say of registered memory is true once the copies ordered so far are made. */
  private void requireCopies() {
    if (!adapter.copier.catchUp()) {
      adapter.session.requireAlive();
    }
  }

  private int drainLeftovers(CompletionHandler handler, int limit) {
    int count = 0;
    for (Leftovers next = leftovers.peek();
        next != null && count < limit && !closing;
        next = leftovers.peek()) {
      boolean flushed = next.flushNext(view);
      VarHandle.acquireFence(); // As for an entry of the ring.
      if (closing) {
        break;
      }
      if (flushed) {
        count++;
        handler.onCompletion(view);
      } else {
        handled |= leftovers.remove().onFlushed(handler);
      }
    }
    return count;
  }

  private void releaseConsumed() {
    if (released != consumed) {
      released = consumed;
      ring.release(consumed);
      adapter.rings().notifyDaemon(placed);
    }
  }

  /** By whichever of the closer and a draining thread is last, as the ring's memory is reused. */
  private void free() {
    adapter.forget(this);
    handle.free();
  }
}
