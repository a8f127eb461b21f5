package io.mpxyd.daemon.proxy.staging;

import io.mpxyd.channel.CopySlot;
import org.jspecify.annotations.Nullable;

/**
 * The pieces of one half of a queue pair whose copies the client may yet report as failed. Nothing
 * that rests on them is reported until it has released them.
 */
public final class Doubts {
  /** Both are called after the connection's end too, and neither may take a piece. */
  interface User {
    void onCopyFailed(Piece piece, String cause);

    void onDoubtsSettled();
  }

  private final CopyRing ring;
  private final User user;
  private @Nullable Piece oldest;

  /** The copy ring's position after the latest order that can fail. */
  private long until;

  Doubts(CopyRing ring, User user) {
    this.ring = ring;
    this.user = user;
  }

  /** The {@link Piece#subject} of the oldest, or the greatest number if there is none. */
  public long from() {
    return oldest == null ? Long.MAX_VALUE : oldest.subject;
  }

  public boolean isEmpty() {
    return oldest == null;
  }

  /** How far before that position the latest order lies that can still fail, or 0. */
  int distanceFrom(long position) {
    return until > ring.done() ? (int) (position + 1 - until) : 0;
  }

  /** The order at that position, which is the piece's, can fail. */
  void add(Piece piece, long position) {
    if (piece.doubtedFrom == Piece.UNDOUBTED) {
      piece.doubtedFrom = position;
    }
    if (oldest == null) {
      oldest = piece;
    }
    until = position + 1;
  }

  /** Reads the outcomes up to that position, before their slots can be used again. */
  void settle(long released) {
    if (oldest == null) {
      return;
    }
    Piece piece = oldest;
    while (piece != null) {
      int outcome = ring.firstFailure(piece.doubtedFrom, Math.min(piece.copiedAt, released));
      if (outcome != CopySlot.DONE) {
        user.onCopyFailed(piece, explain(outcome));
      }
      if (piece.copiedAt > released) {
        break;
      }
      do {
        piece = piece.next;
      } while (piece != null && piece.doubtedFrom == Piece.UNDOUBTED);
      oldest = piece;
    }
    user.onDoubtsSettled();
  }

  private static String explain(int outcome) {
    return outcome == CopySlot.FREED
        ? "a registered buffer whose arena has been closed: close a region before its arena"
        : "a registered buffer whose pages cannot be read or written: see whether its file has been"
            + " cut short, or its disk is full or failing";
  }
}
