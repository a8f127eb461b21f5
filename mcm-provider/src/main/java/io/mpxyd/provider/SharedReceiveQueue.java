package io.mpxyd.provider;

import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixQueue;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A shared receive ring. Its receives end in any order, so each slot carries a ticket in place of
 * the program's id, and the tickets still out are what is left to flush.
 */
final class SharedReceiveQueue implements ReceiveQueue, QueueMember, Leftovers {
  final DaemonAdapter adapter;
  final RingCompletionQueue completions;
  final Handle handle;
  private final Monitor monitor;
  private final WorkRing ring;

  // These are guarded by the lock.
  private final ReentrantLock lock;
  private final long[] ids;
  private final BitSet out = new BitSet();
  private int lastTicket;

  // These are guarded by the monitor.
  private final Set<RingEndpoint> users = new LinkedHashSet<>();
  private boolean released;
  private volatile boolean closed;

  /** Under the monitor's lock. */
  SharedReceiveQueue(DaemonAdapter adapter, int depth, RingCompletionQueue completions) {
    this.adapter = adapter;
    this.completions = completions;
    monitor = adapter.session.monitor;
    lock = adapter.newLock();
    ids = new long[depth];
    completions.requireOpen();
    ring = WorkRing.forReceives(adapter, depth, failsThoseReceives -> {});
    handle =
        adapter.rings().createQueue("receive queue", MixOp.SRQ_CREATE, MixOp.SRQ_FREE, ring.placed);
    completions.members.add(this);
    handle.gone.onSuccess(gone -> ring.free());
    handle.undoneBy(this::shut);
  }

  @Override
  public void postReceive(long requestId, Region region, long offset, int length) {
    lock.lock();
    try {
      int ticket = freeTicket();
      ring.put(ticket, Opcode.RECEIVE, region, offset, length);
      publish(ticket, requestId);
    } finally {
      lock.unlock();
    }
  }

  @Override
  public void post(Request receive) {
    if (receive.opcode() != Opcode.RECEIVE) {
      throw Checks.invalid("a receive queue takes only receives");
    }
    lock.lock();
    try {
      int ticket = freeTicket();
      ring.put(ticket, receive);
      publish(ticket, receive.id);
    } finally {
      lock.unlock();
    }
  }

  @Override
  public void beginClose() {
    lock.lock();
    try {
      monitor.run(this::shut);
    } finally {
      lock.unlock();
    }
  }

  @Override
  public void close() {
    beginClose();
    QueueMember.closeAll(monitor.get(() -> List.copyOf(users)));
  }

  @Override
  public void onOrphaned() {
    if (!monitor.get(() -> released)) {
      completions.add(this);
    }
  }

  @Override
  public boolean flushNext(CompletionView view) {
    lock.lock();
    try {
      int ticket = out.nextSetBit(0);
      if (ticket >= 0) {
        view.setFlushed(null, onDrained(ticket), Opcode.RECEIVE, adapter.session.lost() != null);
      }
      return ticket >= 0;
    } finally {
      lock.unlock();
    }
  }

  @Override
  public boolean onFlushed(CompletionHandler handler) {
    return false;
  }

  SharedReceiveQueue requireOpen() {
    if (closed) {
      throw Checks.closed("receive queue");
    }
    return this;
  }

  int id() {
    return MixQueue.ID.get(handle.made.get());
  }

  /** Under the monitor's lock, as is {@link #onReleased}. */
  void addUser(RingEndpoint endpoint) {
    users.add(endpoint);
  }

  void onReleased(RingEndpoint endpoint) {
    users.remove(endpoint);
    releaseIfUnused();
  }

  long onDrained(long ticket) {
    lock.lock();
    try {
      out.clear((int) ticket);
      return ids[(int) ticket];
    } finally {
      lock.unlock();
    }
  }

  private void shut() {
    closed = true;
    releaseIfUnused();
  }

  /** Only once every user's completions have been drained are the tickets still out unused. */
  private void releaseIfUnused() {
    if (closed && users.isEmpty() && !released) {
      released = true;
      completions.members.remove(this);
      handle.free();
      completions.add(this);
    }
  }

  private int freeTicket() {
    requireOpen();
    adapter.session.requireAlive();
    int ticket = out.nextClearBit(lastTicket);
    ticket = ticket < ids.length ? ticket : out.nextClearBit(0);
    if (ticket >= ids.length) {
      throw new ProxyException(
          ErrorCode.QUEUE_FULL,
          "the receive queue is at its depth of %d: drain completions, or make a deeper one"
              .formatted(ids.length));
    }
    return ticket;
  }

  private void publish(int ticket, long requestId) {
    lastTicket = ticket;
    ids[ticket] = requestId;
    out.set(ticket);
    ring.publish();
  }
}
