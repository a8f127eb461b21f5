package io.mpxyd.daemon.proxy.staging;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.memory.Zone;
import io.mpxyd.daemon.stats.Stall;
import org.jspecify.annotations.Nullable;

/**
 * The staging that one half of a queue pair holds, oldest first. A piece is freed only when neither
 * a WR nor the client can touch it any more.
 */
public final class Pieces {
  private static final int ALIGNMENT = 16;

  /** Neither call may take a piece. */
  public interface User extends Doubts.User {
    void onCopied();

    /** What {@link #take} was refused has been set aside. */
    void onRoom();
  }

  /** The pages for the next piece, if it has any. */
  final Piece setAside = new Piece();

  public final Doubts doubts;

  private final CopyRing ring;
  private final Zone zone;
  private final StagingPool pool;
  private final User user;
  private @Nullable Piece first;
  private @Nullable Piece last;
  private long taken;
  private long freed;
  private long cost;
  private long lastOrder;
  private int wantedBytes;
  private boolean expecting;
  private boolean closed;

  public Pieces(CopyRing ring, StagingPool pool, Zone zone, User user) {
    this.zone = zone;
    doubts = new Doubts(ring, user);
    this.ring = ring;
    this.pool = pool;
    this.user = user;
  }

  public @Nullable Piece first() {
    return first;
  }

  /** How many pieces there have been. */
  public long taken() {
    return taken;
  }

  public long freed() {
    return freed;
  }

  /** The sum over the pieces that it holds. */
  public long cost() {
    return cost;
  }

  int wantedBytes() {
    return wantedBytes;
  }

  public @Nullable Stall stall() {
    return !closed && (expecting || wantedBytes > 0)
        ? new Stall(Stall.Reason.NOT_COPIED, ring.lastProgress())
        : null;
  }

  /** A piece with slots for its orders. If there is none now, the user is told when there is. */
  public @Nullable Piece take(int bytes, int slots, int pieceCost) {
    if (wantedBytes > 0) {
      return null;
    }
    if (!pool.hasPiece() || !setAside.pagesHold(setAside.offset, bytes)) {
      pool.give(setAside);
    }
    Piece piece = pool.hasPiece() ? pool.takePiece() : null;
    if (piece == null || !findPages(piece, bytes)) {
      if (piece != null) {
        pool.givePiece(piece);
      }
      wantedBytes = bytes;
      pool.await(this);
      return null;
    }
    ring.onStaging(zone);
    piece.doubtedFrom = Piece.UNDOUBTED;
    piece.length = bytes;
    piece.slots = slots;
    piece.cost = pieceCost;
    piece.copiedAt = 0;
    piece.wr = Long.MAX_VALUE;
    ring.reserve(slots);
    cost += pieceCost;
    taken++;
    if (last == null) {
      first = piece;
      pool.countHolder(1);
    } else {
      last.next = piece;
    }
    last = piece;
    return piece;
  }

  /** Orders a copy of the piece's bytes from that one on, into a slot that has been reserved. */
  public void order(int kind, Region region, long offset, Piece piece, int from, int bytes) {
    // What a peer has put in after a copy that failed must not take effect.
    int follows = pool == ring.inbound ? doubts.distanceFrom(ring.ordered()) : 0;
    if (region.isFallible()) {
      doubts.add(piece, ring.ordered());
    }
    ring.order(
        kind | follows << (CopySlot.FOLLOWS * Byte.SIZE), region, offset, piece, from, bytes);
  }

  /** The piece's orders have just been given. */
  public void onOrdered(Piece piece) {
    releaseSlots(piece);
    lastOrder = ring.ordered();
    piece.copiedAt = lastOrder;
    if (!expecting) {
      expecting = true;
      ring.expect(this);
    }
  }

  public boolean isCopied(Piece piece) {
    return piece.slots == 0 && piece.copiedAt <= ring.done();
  }

  /** No WR needs the piece, and it gets no further order. */
  public void abandon(Piece piece) {
    releaseSlots(piece);
    piece.wr = 0;
  }

  /** Frees what has been copied, and is needed by no WR after that one. */
  public void freeThrough(long wr) {
    for (Piece piece = first; piece != null && piece.wr <= wr && isCopied(piece); piece = first) {
      first = piece.next;
      if (first == null) {
        last = null;
        pool.countHolder(-1);
      }
      cost -= piece.cost;
      freed++;
      pool.givePiece(piece);
    }
  }

  public void stopWaiting() {
    if (wantedBytes > 0) {
      wantedBytes = 0;
      pool.stopWaiting(this);
    }
    pool.give(setAside);
  }

  /** Abandons all: the user is told no more, and each is freed when it is copied. */
  public void close() {
    closed = true;
    for (Piece piece = first; piece != null; piece = piece.next) {
      abandon(piece);
    }
    stopWaiting();
    freeThrough(0);
  }

  void onServed() {
    wantedBytes = 0;
    user.onRoom();
  }

  /** Returns whether it expects more. */
  boolean onCopied() {
    expecting = lastOrder > ring.done();
    if (closed) {
      freeThrough(0);
    } else {
      user.onCopied();
    }
    return expecting;
  }

  private boolean findPages(Piece piece, int bytes) {
    if (setAside.pages > 0) {
      piece.takePages(setAside, setAside.offset);
      return true;
    }
    if (last != null) {
      int after = (last.offset + last.length + ALIGNMENT - 1) & -ALIGNMENT;
      if (last.pagesHold(after, bytes)) {
        piece.takePages(last, after);
        return true;
      }
    }
    return pool.take(piece, bytes);
  }

  private void releaseSlots(Piece piece) {
    ring.reserve(-piece.slots);
    piece.slots = 0;
  }
}
