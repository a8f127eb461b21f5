package io.mpxyd.provider;

import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A shared receive ring. Its receives end in any order, so each slot carries a ticket in place of
 * the program's id, and the tickets still out are what is left to flush.
 */
final class SharedReceiveQueue implements ReceiveQueue, QueueMember, Leftovers {
  final DaemonAdapter adapter;
  final RingCompletionQueue completions;

  private final WorkRing ring;
  private final int id;
  private final long[] ids;
  private final BitSet out = new BitSet();
  private int lastTicket;

  // These are guarded by the adapter's lifecycle lock.
  private final Set<RingEndpoint> users = new HashSet<>();
  private boolean released;

  private volatile boolean closed;

  /** Under the adapter's lifecycle lock. */
  SharedReceiveQueue(DaemonAdapter adapter, int depth, RingCompletionQueue completions) {
    this.adapter = adapter;
    this.completions = completions;
    ids = new long[depth];
    ring = WorkRing.forReceives(adapter, depth);
    id = adapter.createQueue(MixOp.SRQ_CREATE, MixOp.SRQ_FREE, ring.placed, Deadlines.never());
  }

  @Override
  public synchronized void postReceive(long requestId, Region region, long offset, int length) {
    int ticket = freeTicket();
    ring.put(ticket, Opcode.RECEIVE, region, offset, length);
    publish(ticket, requestId);
  }

  @Override
  public synchronized void post(Request receive) {
    if (receive.opcode != Opcode.RECEIVE) {
      throw Checks.invalid("a receive queue takes only receives");
    }
    int ticket = freeTicket();
    ring.put(ticket, receive);
    publish(ticket, receive.id);
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    List<QueueMember> endpoints;
    synchronized (adapter.lifecycle) {
      endpoints = List.copyOf(users);
      releaseIfUnused();
    }
    QueueMember.closeAll(endpoints);
  }

  @Override
  public void onOrphaned() {
    synchronized (adapter.lifecycle) {
      if (!released) {
        completions.add(this);
      }
    }
  }

  @Override
  public synchronized boolean flushNext(CompletionView view) {
    int ticket = out.nextSetBit(0);
    if (ticket >= 0) {
      view.setFlushed(null, onDrained(ticket), Opcode.RECEIVE, adapter.session.lost() != null);
    }
    return ticket >= 0;
  }

  @Override
  public void onFlushed(CompletionHandler handler) {}

  int id() {
    if (closed) {
      throw Checks.closed("receive queue");
    }
    return id;
  }

  /** Under the adapter's lifecycle lock, as is {@link #onReleased}. */
  void addUser(RingEndpoint endpoint) {
    users.add(endpoint);
  }

  void onReleased(RingEndpoint endpoint) {
    users.remove(endpoint);
    releaseIfUnused();
  }

  synchronized long onDrained(long ticket) {
    out.clear((int) ticket);
    return ids[(int) ticket];
  }

  /** Only once every user's completions have been drained are the tickets still out unused. */
  private void releaseIfUnused() {
    if (closed && users.isEmpty() && !released) {
      released = true;
      completions.members.remove(this);
      adapter.session.free(Mix.message(MixOp.SRQ_FREE, id), ring::free);
      completions.add(this);
    }
  }

  private int freeTicket() {
    id();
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
