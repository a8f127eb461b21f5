package io.mpxyd.daemon.proxy;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.Ring;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/**
 * A client's completion ring. When it is full, its queue pairs wait their turns; it never overruns.
 */
public final class CompletionQueue {
  private final Proxy proxy;
  private final RingOwner owner;
  private final Ring ring;
  private final RingWatch watch;
  private final ArrayDeque<QueuePair> waiting = new ArrayDeque<>();
  private long produced;
  private long limit;
  private boolean changed;
  private boolean closed;
  private int users;

  public CompletionQueue(Proxy proxy, RingOwner owner, Ring ring) {
    this.proxy = proxy;
    this.owner = owner;
    this.ring = ring;
    this.limit = ring.slots();
    this.watch = new RingWatch(proxy, ring, this::serveWaiting);
  }

  public RingWatch watch() {
    return watch;
  }

  public boolean isInUse() {
    return users > 0;
  }

  /** Afterwards the ring is not touched. */
  public void close() {
    closed = true;
    watch.stop();
  }

  void attach() {
    users++;
  }

  void detach(QueuePair pair) {
    users--;
    waiting.remove(pair);
  }

  boolean hasRoom() {
    if (produced < limit) {
      return true;
    }
    long released = ring.released();
    if (released > produced || released < limit - ring.slots()) {
      owner.brokeRule("a completion ring's position moved backwards or past its entries");
      return false;
    }
    limit = released + ring.slots();
    return produced < limit;
  }

  /** There must be room. */
  void put(int token, long id, long value, int position, int length, int outcome) {
    CompletionSlot.put(
        ring.bytes(), ring.slotAt(produced++), id, value, token, position, length, outcome);
    markChanged();
  }

  /** The room that {@link #hasRoom} last found. */
  int room() {
    return (int) (limit - produced);
  }

  /** Completes its receives. There must be room. */
  void put(int token, Run run) {
    ByteBuffer slots = ring.bytes();
    int outcome = CompletionSlot.outcome(Opcode.RECEIVE, WcStatus.SUCCESS, 0);
    int position = (int) run.position;
    int length = run.length;
    long first = produced;
    for (int i = 0, end = run.count; i < end; i++) {
      CompletionSlot.put(
          slots, ring.slotAt(first + i), run.ids[i], 0, token, position + i, length, outcome);
    }
    produced += run.count;
    markChanged();
  }

  /** Calls the pair's onCompletionRoom once, when there is some. */
  void awaitRoom(QueuePair pair) {
    proxy.counters.increment(Counter.COMPLETION_STALLS);
    waiting.add(pair);
    watch.start();
  }

  void publish() {
    changed = false;
    if (!closed) {
      ring.produce(produced);
      owner.wake(ring);
    }
  }

  private void markChanged() {
    if (!changed) {
      changed = true;
      proxy.changed(this);
    }
  }

  boolean serveWaiting() {
    boolean served = false;
    while (!waiting.isEmpty() && hasRoom()) {
      waiting.remove().onCompletionRoom();
      served = true;
    }
    if (waiting.isEmpty()) {
      watch.stop();
    }
    return served;
  }
}
