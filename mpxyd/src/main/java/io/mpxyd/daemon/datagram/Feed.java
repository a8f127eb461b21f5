package io.mpxyd.daemon.datagram;

import io.mpxyd.daemon.cm.CmConnection;
import io.mpxyd.daemon.fabric.Frames;
import io.mpxyd.daemon.fabric.LaterCopy;
import io.mpxyd.daemon.fabric.Outflow;
import io.mpxyd.daemon.fabric.Valve;
import io.mpxyd.daemon.proxy.queue.Request;
import io.mpxyd.daemon.stats.Tally;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.link.Datagram;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Progress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One client's datagrams for one daemon, as a stream of bytes on a connection. While that moves,
 * its pairs are held to its pace. Once it is stuck they are not, as they may have others to send
 * to.
 */
public final class Feed extends Strand {
  public static final int HEAP_BYTES = Backlog.OWN_BYTES + 1024;

  private static final int AHEAD_BYTES = 128 << 10;
  private static final long STUCK_NANOS = 50_000_000;

  private final Destination destination;
  private final Backlog backlog;
  private final Timers.Timer patience;
  private final ArrayDeque<DatagramPair> waiting = new ArrayDeque<>(1);
  private @Nullable CmConnection connection;
  private @Nullable Valve valve;
  private boolean stands;
  private boolean draining;
  private boolean timing;
  private long movedAt;

  /** Its own until it stands, so that a daemon which was never reached has no totals. */
  private Tally tally = new Tally();

  /** What is left at the head of a datagram that has gone in part. */
  private int restBytes;

  Feed(Destination destination) {
    super(destination.exchange);
    this.destination = destination;
    backlog = new Backlog(destination.client);
    patience = destination.client.rings().timers().create(this::onPatienceOver);
  }

  public void attach(CmConnection attached) {
    connection = attached;
  }

  /** Whether the pair must wait. If so, it is told when it may add its datagram. */
  boolean holdsUp(DatagramPair pair, int bytes, boolean hasWaited) {
    boolean full =
        (!hasWaited && backlog.size() >= AHEAD_BYTES) || !backlog.makeRoom(Datagram.BYTES + bytes);
    if (!full || isStuck()) {
      return false;
    }
    waiting.add(pair);
    if (!timing) {
      startTiming();
    }
    return true;
  }

  void stopWaiting(DatagramPair pair) {
    waiting.remove(pair);
  }

  void add(Request send, int source, int target, int qkey, int flags) {
    if (!backlog.makeRoom(Datagram.BYTES + send.length)) {
      destination.lose(1, "its link has stopped moving: check the network and the peer's daemon");
      return;
    }
    if (backlog.size() == 0) {
      movedAt = exchange.timers.now();
    }
    ByteBuffer bytes = backlog.bytes;
    int at = backlog.tail;
    Datagram.LENGTH.put(bytes, at, send.length);
    Datagram.FLAGS.put(bytes, at, flags);
    Datagram.TARGET.put(bytes, at, target);
    Datagram.SOURCE.put(bytes, at, source);
    Datagram.QKEY.put(bytes, at, qkey);
    Datagram.IMMEDIATE.put(bytes, at, Opcode.hasImmediate(send.opcode) ? send.value : 0);
    exchange.spans.clear();
    send.addRange(0, send.length, exchange.spans);
    exchange.spans.get(0, backlog.array, at + Datagram.BYTES, send.length);
    backlog.tail += Datagram.BYTES + send.length;
    tally.requests++;
    tally.sentBytes += send.length;
    lane.wake();
  }

  void close(long timeoutMs) {
    if (timeoutMs == 0) {
      stop(Cause.ABORTED, "their program was stopped");
    } else {
      Objects.requireNonNull(connection).close(timeoutMs);
    }
  }

  @Override
  public void establish(CmMessage.Rings ours, CmMessage.Rings theirs) {
    stands = true;
    destination.tally.requests += tally.requests;
    destination.tally.sentBytes += tally.sentBytes;
    tally = destination.tally;
    valve = lane.leavesHost() ? destination.client.rings().openValve(lane) : null;
    lane.wake();
  }

  @Override
  public boolean write(Outflow link) {
    while (stands && backlog.size() > 0) {
      if (link.budgetBytes() <= 0 || !link.hasRoom()) {
        return true;
      }
      int allowed = valve == null ? Integer.MAX_VALUE : valve.room();
      if (allowed == 0) {
        return false;
      }
      int room = Math.min(Math.min(link.copyRoom(), link.budgetBytes()), Datagram.MAX_FRAME_BYTES);
      int count = Math.min(backlog.size(), Math.min(room, allowed));
      int at = LinkFrames.putDatagrams(link.buffer(), link.position(), link.connection(), count);
      link.buffer().put(at, backlog.array, backlog.head, count);
      link.advanceTo(at + count);
      if (valve != null) {
        valve.charge(count);
      }
      while (restBytes < count) {
        restBytes += Datagram.size(backlog.bytes, backlog.head + restBytes);
      }
      restBytes -= count;
      onGone(count);
    }
    return false;
  }

  @Override
  public int deliverTo(Frames other, int budgetBytes, LaterCopy later) {
    if (!stands || backlog.size() == 0) {
      return 0;
    }
    int end = backlog.head + Math.min(backlog.size(), budgetBytes);
    int count = ((Intake) other).take(backlog.bytes, backlog.head, end) - backlog.head;
    onGone(count);
    if (backlog.size() > 0) {
      lane.wake();
    }
    return count;
  }

  /** The stream goes on with a whole datagram, as the intake has dropped any part of one. */
  @Override
  public Progress pause() {
    int rest = restBytes;
    restBytes = 0;
    if (rest > 0) {
      onGone(rest);
    }
    return super.pause();
  }

  @Override
  public void drain() {
    draining = true;
    closeIfDrained();
  }

  @Override
  public boolean isDraining() {
    return draining;
  }

  @Override
  public long nanosSinceLimited() {
    return valve == null ? Long.MAX_VALUE : valve.nanosSinceWait();
  }

  @Override
  public void onEnded(Cause cause, String text, byte[] privateData) {
    int lost = restBytes > 0 ? 1 : 0;
    for (int at = backlog.head + restBytes; at < backlog.tail; lost++) {
      at += Datagram.size(backlog.bytes, at);
    }
    backlog.clear();
    patience.cancel();
    if (valve != null) {
      valve.close();
    }
    destination.onEnded(stands, text, lost);
    wakePairs();
  }

  /** The bandwidth limit delays, and must lose nothing. */
  private boolean isStuck() {
    return Math.min(exchange.timers.now() - movedAt, nanosSinceLimited()) >= STUCK_NANOS;
  }

  private void onGone(int bytes) {
    backlog.head += bytes;
    movedAt = exchange.timers.now();
    if (backlog.size() < AHEAD_BYTES) {
      wakePairs();
    }
    closeIfDrained();
  }

  private void closeIfDrained() {
    if (draining && backlog.size() == 0) {
      broken(Cause.CLOSED, "its program has gone");
    }
  }

  private void startTiming() {
    timing = true;
    patience.startAt(exchange.timers.now() + STUCK_NANOS / 2);
  }

  private void onPatienceOver() {
    timing = false;
    if (isStuck()) {
      wakePairs();
    } else if (!waiting.isEmpty()) {
      startTiming();
    }
  }

  private void wakePairs() {
    while (!waiting.isEmpty()) {
      waiting.remove().onFeedMoved();
    }
  }
}
