package io.mpxyd.daemon.proxy.in;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.daemon.fabric.Run;
import io.mpxyd.daemon.memory.Grant;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.memory.Zone;
import io.mpxyd.daemon.proxy.pair.PairState;
import io.mpxyd.daemon.proxy.queue.Chain;
import io.mpxyd.daemon.proxy.queue.Request;
import io.mpxyd.daemon.proxy.queue.Targets;
import io.mpxyd.daemon.proxy.staging.CopyRing;
import io.mpxyd.daemon.proxy.staging.Piece;
import io.mpxyd.daemon.proxy.staging.Pieces;
import io.mpxyd.daemon.stats.Stall;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mcm.Wr;
import org.jspecify.annotations.Nullable;

/**
 * Proxy-in's way to registered memory. Each WR gets a piece, and is answered only once the client
 * has copied that. While a copy is owed, later WRs go the same way whatever their target, so that
 * all take effect in order.
 */
final class StagedIn implements Pieces.User {
  /** After so much for mapped memory alone, the copies must finish, so that it need not go on. */
  private static final int MOST_DETOUR_BYTES = 1 << 20;

  private final Pieces pieces;
  private final CopyRing ring;
  private final PairState pair;
  private final ProxyIn in;
  private final Arrival arrival;
  private final Answers answers;

  /** Receives, each with the count of its last WR. */
  private final Chain<Request> unreported;

  /** The oldest piece that has not been copied. */
  private @Nullable Piece uncopied;

  private @Nullable Piece landing;
  private int detourBytes;
  private boolean awaitingCopies;
  private boolean closed;

  StagedIn(
      CopyRing ring,
      Zone zone,
      PairState pair,
      ProxyIn in,
      Arrival arrival,
      Answers answers,
      Chain<Request> unreported) {
    this.unreported = unreported;
    this.ring = ring;
    this.pair = pair;
    this.in = in;
    this.arrival = arrival;
    this.answers = answers;
    pieces = new Pieces(ring, ring.inbound, zone, this);
  }

  @Nullable Stall stall() {
    return pieces.stall();
  }

  /** Whether a copy for the WR with that count, or for an earlier one, can still fail. */
  boolean doubts(long wr) {
    return pieces.doubts.from() <= wr;
  }

  /** Whether the WR must be staged. Its target is the grant if there is one. */
  boolean takes(Wr wr) {
    if (wr.length == 0 && !Opcode.isAtomic(wr.opcode)) {
      return false;
    }
    if (arrival.grant == null ? arrival.receive.isStaged() : !arrival.grant.region().isMapped()) {
      detourBytes = 0;
      return true;
    }
    if (uncopied == null) {
      pieces.stopWaiting();
      return false;
    }
    detourBytes += Math.max(Math.min(wr.length, MOST_DETOUR_BYTES), MOST_DETOUR_BYTES >> 12);
    return true;
  }

  /** Says where a WR that is not empty goes. False if there is no room; proxy-in is told when. */
  boolean place(Wr wr, Spans target) {
    Grant grant = arrival.grant;
    if (detourBytes > MOST_DETOUR_BYTES) {
      awaitingCopies = true;
      return false;
    }
    boolean atomic = Opcode.isAtomic(wr.opcode);
    Piece piece =
        pieces.take(
            atomic ? 2 * Long.BYTES : wr.length,
            grant == null ? arrival.receive.mostSpans() : 1,
            0);
    if (piece == null) {
      return false;
    }
    awaitCopy(piece);
    piece.earlierBytes = arrival.placedBytes;
    piece.fillsReceive = grant == null;
    landing = piece;
    if (Opcode.carriesData(wr.opcode)) {
      piece.addRange(0, wr.length, target);
    } else {
      if (atomic) {
        piece.putWords(wr.operand, wr.swap);
      }
      answers.oweStaged(wr.opcode, atomic ? null : grant, piece, arrival.placedBytes);
    }
    return true;
  }

  /** Whether a run for mapped memory can go straight there. */
  boolean isIdle() {
    if (uncopied == null) {
      pieces.stopWaiting();
    }
    return uncopied == null;
  }

  /** Stages as much of a run for registered memory as the copy ring has room for, if any. */
  boolean placeRun(Targets receives, Run run, int from) {
    Region region = receives.regions[0];
    if (region.isFallible() || !pieces.doubts.isEmpty()) {
      return false; // A run is completed at once.
    }
    receives.count = Math.min(receives.count, ring.room());
    int count = receives.count;
    Piece piece = count > 0 ? pieces.take(run.bytes(from, from + count), count, 0) : null;
    if (piece == null) {
      return false;
    }
    detourBytes = 0;
    awaitCopy(piece);
    for (int i = 0, at = 0; i < count; at += run.lengths[from + i++]) {
      run.copy(from + i, piece.memory(), (long) piece.offset + at);
      ring.order(CopySlot.STORE, region, receives.offsets[i], piece, at, run.lengths[from + i]);
    }
    pieces.onOrdered(piece);
    return true;
  }

  /** Orders the copy, if the WR was staged. */
  void onLanded() {
    Piece piece = landing;
    if (piece == null) {
      return;
    }
    landing = null;
    int from = arrival.placedBytes;
    if (arrival.grant == null) {
      arrival.receive.orderCopies(pieces, CopySlot.STORE, from, piece);
    } else {
      pieces.order(
          kindOf(arrival.opcode),
          arrival.grant.region(),
          arrival.offset + from,
          piece,
          0,
          piece.length);
    }
    pieces.onOrdered(piece);
  }

  /** The WR that had begun to land never will. */
  void cancelLanding() {
    if (landing != null) {
      pieces.abandon(landing);
      landing = null;
      catchUp();
    }
  }

  /** Lets the answers go as far as the copies have, and frees what is finished with. */
  void catchUp() {
    Piece piece = uncopied;
    while (piece != null && pieces.isCopied(piece)) {
      piece = piece.next;
    }
    uncopied = piece;
    answers.answerOnlyThrough(piece == null ? Long.MAX_VALUE : piece.wr - 1);
    pieces.freeThrough(answers.neededFrom() - 1);
    if (awaitingCopies && piece == null) {
      awaitingCopies = false;
      in.onWaitOver();
    }
  }

  void stopWaiting() {
    awaitingCopies = false;
    pieces.stopWaiting();
  }

  /** Once the lane is closed. */
  void close() {
    closed = true;
    uncopied = null;
    landing = null;
    pieces.close();
    ring.publish();
  }

  @Override
  public void onCopied() {
    catchUp();
    in.report();
    pair.onProgress();
    if (answers.isDue()) {
      pair.lane.wake();
    }
  }

  @Override
  public void onRoom() {
    in.onWaitOver();
  }

  /** The client skips the later copies, so the WRs from this one on were never placed. */
  @Override
  public void onCopyFailed(Piece piece, String cause) {
    boolean ownReceiveIsDue = piece.fillsReceive;
    for (Request receive = unreported.first(); receive != null; receive = receive.next()) {
      if (receive.lastWr >= piece.subject && receive.status == WcStatus.SUCCESS) {
        receive.fail(
            ownReceiveIsDue ? WcStatus.LOCAL_PROTECTION : WcStatus.FLUSHED, ownReceiveIsDue);
        ownReceiveIsDue = false;
      } else if (receive.lastWr >= piece.subject && receive.status == WcStatus.LOCAL_LENGTH) {
        receive.fail(WcStatus.FLUSHED, false); // The message that it was too small for is flushed.
      }
    }
    if (!closed && piece.subject <= answers.placed()) {
      uncopied = null;
      answers.withdrawFrom(piece.subject, piece.earlierBytes);
      in.refuseUncopied(ownReceiveIsDue, "the peer's request needed " + cause);
    }
  }

  @Override
  public void onDoubtsSettled() {
    if (pair.phase != PairState.Phase.FREED) {
      in.report();
      pair.onProgress();
    }
  }

  private void awaitCopy(Piece piece) {
    piece.wr = answers.placed() + 1;
    piece.subject = piece.wr;
    if (uncopied == null) {
      uncopied = piece;
      answers.answerOnlyThrough(answers.placed());
    }
  }

  private static int kindOf(int opcode) {
    return switch (opcode) {
      case Opcode.READ -> CopySlot.FETCH;
      case Opcode.FETCH_AND_ADD -> CopySlot.FETCH_AND_ADD;
      case Opcode.COMPARE_AND_SWAP -> CopySlot.COMPARE_AND_SWAP;
      default -> CopySlot.STORE;
    };
  }
}
