package io.mpxyd.daemon.datagram;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.CopySlot;
import io.mpxyd.daemon.proxy.QueuePair;
import io.mpxyd.daemon.proxy.queue.Chain;
import io.mpxyd.daemon.proxy.queue.CompletionRing;
import io.mpxyd.daemon.proxy.queue.ReceiveQueue;
import io.mpxyd.daemon.proxy.queue.Reporter;
import io.mpxyd.daemon.proxy.queue.Request;
import io.mpxyd.daemon.proxy.ring.Headroom;
import io.mpxyd.daemon.proxy.ring.RingOwner;
import io.mpxyd.daemon.proxy.staging.CopyRing;
import io.mpxyd.daemon.proxy.staging.Piece;
import io.mpxyd.daemon.proxy.staging.Pieces;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Stall;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.link.Datagram;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.MixAsync;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A datagram pair's receiving half. A program that shares its core is often late with its receives,
 * so datagrams wait a moment for one, as in a socket's buffer.
 */
final class Inbox implements Pieces.User, ReceiveQueue.Waiter {
  private static final long PATIENCE_NANOS = 200_000_000;
  private static final int RECEIVES_A_TURN = 256;

  private static final int FLAGS =
      CompletionSlot.HAS_IMMEDIATE | CompletionSlot.SOLICITED | CompletionSlot.GLOBAL;

  long receivedBytes;

  private final DatagramPair pair;
  private final Exchange exchange;
  private final ReceiveQueue receives;
  private final boolean ownsReceives;
  private final Reporter reporter;
  private final Pieces pieces;
  private final Headroom headroom;
  private final Timers.Timer patience;

  /** Each has its GRH before its payload, and its sender's LID in place of its target. */
  private final Backlog backlog;

  /** Each with the count of its datagram in place of a WR's. */
  private final Chain<Request> unreported;

  private final Request receive = new Request();
  private boolean holdsReceive;
  private boolean awaitsReceive;
  private boolean timing;
  private boolean flushing;
  private boolean spent;
  private boolean closed;
  private long placed;
  private long movedAt;

  Inbox(DatagramPair pair, QueuePair.Parts parts, CompletionRing completions, CopyRing copies) {
    this.pair = pair;
    exchange = pair.exchange;
    RingOwner owner = pair.client.rings();
    receives = parts.receives();
    ownsReceives = parts.ownsReceives();
    reporter =
        new Reporter(completions, parts.token(), owner.timers(), pair::onNoRoom, pair::proceedSoon);
    pieces = new Pieces(copies, copies.inbound, parts.zone(), this);
    headroom = new Headroom(owner);
    patience = owner.timers().create(this::onPatienceOver);
    backlog = new Backlog(pair.client);
    unreported = new Chain<>(exchange.proxy.requests());
    receives.attach();
    receives.work.setNumbered();
    if (ownsReceives) {
      receives.work.setZone(parts.zone());
    }
  }

  void add(Intake from, ByteBuffer source, int at) {
    int length = Datagram.LENGTH.get(source, at);
    if (!backlog.makeRoom(Datagram.BYTES + Datagram.GRH_BYTES + length)) {
      exchange.counters.increment(Counter.UD_OVERRUNS);
      return;
    }
    if (backlog.size() == 0) {
      movedAt = exchange.timers.now();
    }
    ByteBuffer bytes = backlog.bytes;
    int grhAt = backlog.tail + Datagram.BYTES;
    bytes.put(backlog.tail, source, at, Datagram.BYTES);
    Datagram.TARGET.put(bytes, backlog.tail, from.lid);
    from.putGrh(bytes, grhAt, Datagram.FLAGS.get(source, at), length);
    bytes.put(grhAt + Datagram.GRH_BYTES, source, at + Datagram.BYTES, length);
    backlog.tail = grhAt + Datagram.GRH_BYTES + length;
    pair.client.tally(from.peer).receivedBytes += length;
    proceed();
  }

  /** From now on it flushes whatever is posted. */
  void flush() {
    flushing = true;
    dropBacklog();
    pieces.stopWaiting();
    stopAwaiting();
    proceed();
  }

  @Nullable Stall stall() {
    if (reporter.awaitsRoom()) {
      return reporter.stall();
    }
    return awaitsReceive && !flushing
        ? new Stall(Stall.Reason.NO_RECEIVE, movedAt)
        : pieces.stall();
  }

  void close() {
    closed = true;
    dropBacklog();
    stopAwaiting();
    pieces.close();
    receives.work.finish(unreported.size() + (holdsReceive ? 1 : 0));
    unreported.dropAll();
    headroom.release();
    reporter.close();
    receives.detach();
    if (ownsReceives) {
      receives.work.refresh();
      receives.close();
    }
  }

  @Override
  public void onReceivePosted() {
    awaitsReceive = false;
    receives.work.fetchReceive(receive);
    holdsReceive = true;
    pair.proceedSoon();
  }

  @Override
  public void onCopied() {
    pieces.freeThrough(0);
  }

  @Override
  public void onRoom() {
    pair.proceedSoon();
  }

  @Override
  public void onDoubtsSettled() {
    pair.proceedSoon();
  }

  /** The client skips the later copies. */
  @Override
  public void onCopyFailed(Piece piece, String cause) {
    for (Request each = unreported.first(); each != null; each = each.next()) {
      if (each.lastWr >= piece.subject && each.status == WcStatus.SUCCESS) {
        each.fail(
            each.lastWr == piece.subject ? WcStatus.LOCAL_PROTECTION : WcStatus.FLUSHED, false);
      }
    }
    if (!closed) {
      failPair();
    }
  }

  void proceed() {
    if (closed) {
      return;
    }
    report();
    for (int left = RECEIVES_A_TURN;
        (flushing ? !spent : backlog.size() > 0) && hasRoom() && hasReceive();
        left--) {
      if (left == 0) {
        pair.proceedSoon();
        break;
      }
      if (flushing) {
        receive.fail(WcStatus.FLUSHED, false);
      } else if (!place()) {
        break;
      }
      holdsReceive = false;
      unreported.add().copyOutcome(receive).lastWr = placed;
      report();
    }
    if (backlog.size() > 0 && !timing) {
      timing = true;
      patience.startAt(movedAt + PATIENCE_NANOS);
    }
    if (flushing && !ownsReceives && !spent && !holdsReceive && unreported.isEmpty()) {
      spent = true;
      pair.events.accept(MixAsync.QP_LAST_WQE_REACHED);
    }
  }

  /** No receive may succeed behind the one that has failed. */
  private void failPair() {
    flushing = true;
    pair.failSoon();
  }

  private boolean hasRoom() {
    return !reporter.awaitsRoom() && headroom.reach(unreported.size() + 1);
  }

  private boolean hasReceive() {
    if (!holdsReceive && !awaitsReceive && (ownsReceives || !flushing)) {
      holdsReceive = receives.take(receive);
      awaitsReceive = !holdsReceive;
      if (awaitsReceive) {
        receives.await(this);
      }
    }
    return holdsReceive;
  }

  /** Gives the oldest datagram to the receive that is held. False if that must wait for staging. */
  private boolean place() {
    ByteBuffer bytes = backlog.bytes;
    int at = backlog.head;
    int length = Datagram.GRH_BYTES + Datagram.LENGTH.get(bytes, at);
    if (receive.status != WcStatus.SUCCESS || !receive.regionsAreOpen()) {
      receive.fail(WcStatus.LOCAL_PROTECTION, false);
      failPair();
    } else if (receive.length < length) {
      receive.fail(WcStatus.LOCAL_LENGTH, false);
    } else if (store(at + Datagram.BYTES, length)) {
      receive.length = Datagram.TARGET.get(bytes, at) << Short.SIZE | length;
      receive.value =
          Datagram.SOURCE.getLong(bytes, at) << Integer.SIZE
              | Datagram.IMMEDIATE.getLong(bytes, at);
      receive.completionFlags = Datagram.FLAGS.get(bytes, at) & FLAGS;
    } else {
      return false;
    }
    placed++;
    backlog.head += Datagram.BYTES + length;
    movedAt = exchange.timers.now();
    return true;
  }

  private boolean store(int from, int length) {
    receive.narrowTo(length);
    byte[] source = backlog.array;
    if (!receive.isStaged()) {
      exchange.spans.clear();
      receive.addRange(0, length, exchange.spans);
      exchange.spans.put(source, from, length);
      return true;
    }
    Piece piece = pieces.take(length, receive.mostSpans(), 0);
    if (piece != null) {
      piece.wr = 0;
      piece.subject = placed + 1;
      piece.memory().window(0).put(piece.offset, source, from, length);
      receive.orderCopies(pieces, CopySlot.STORE, 0, piece);
      pieces.onOrdered(piece);
    }
    return piece != null;
  }

  private void report() {
    for (Request done = unreported.first();
        done != null && done.lastWr < pieces.doubts.from() && reporter.complete(done);
        done = unreported.first()) {
      if (done.status == WcStatus.SUCCESS) {
        int payload = (char) done.length - Datagram.GRH_BYTES;
        receivedBytes += payload;
        exchange.counters.add(Counter.BYTES_IN, payload);
        exchange.counters.increment(Counter.UD_RECEIVED);
      } else if (done.status == WcStatus.LOCAL_LENGTH) {
        exchange.counters.increment(Counter.UD_REFUSED);
      }
      unreported.dropFirst();
      receives.work.finish(1);
    }
  }

  private void onPatienceOver() {
    timing = false;
    if (exchange.timers.now() - movedAt >= PATIENCE_NANOS) {
      // A receive that has been taken keeps its datagram, as no other pair can have it now.
      dropFrom(holdsReceive && backlog.size() > 0 ? after(backlog.head) : backlog.head);
      movedAt = exchange.timers.now();
      stopAwaiting();
    }
    proceed();
  }

  private void stopAwaiting() {
    if (awaitsReceive) {
      awaitsReceive = false;
      receives.stopWaiting(this);
    }
  }

  private void dropBacklog() {
    dropFrom(backlog.head);
    backlog.clear();
    patience.cancel();
    timing = false;
  }

  private void dropFrom(int first) {
    for (int at = first; at < backlog.tail; at = after(at)) {
      exchange.counters.increment(Counter.UD_OVERRUNS);
    }
    backlog.tail = first;
  }

  private int after(int at) {
    return at + Datagram.GRH_BYTES + Datagram.size(backlog.bytes, at);
  }
}
