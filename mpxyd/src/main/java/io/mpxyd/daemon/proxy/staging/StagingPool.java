package io.mpxyd.daemon.proxy.staging;

import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.proxy.ring.Headroom;
import io.mpxyd.daemon.time.Timers;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The staging of one client in one direction, handed out in pages, first come first served.
 *
 * <p>An endpoint whose peer is paused or silent keeps its pages. If that leaves others waiting, the
 * client is asked for more.
 */
public final class StagingPool {
  static final int PAGE_BYTES = 4096;

  private static final int PATIENCE_MS = 20;

  /** The pages of a region from the first up to the end. */
  record Area(Region region, int firstPage, int endPage, BitSet used) {}

  private final CopyRing ring;
  private final Timers.Timer patience;
  private final List<Area> areas = new ArrayList<>();
  private final ArrayDeque<Pieces> waiting = new ArrayDeque<>();

  /** Each piece that has been made is charged as a request in flight is. */
  private final Headroom headroom;

  private @Nullable Piece sparePieces;
  private int piecesMade;
  private int holders;
  private boolean timing;
  private boolean servedMeanwhile;
  private long orderedBefore;

  StagingPool(CopyRing ring, Timers timers, Headroom headroom) {
    this.headroom = headroom;
    this.ring = ring;
    patience = timers.create(this::onPatienceOver);
  }

  void add(Region region, int firstPage, int endPage) {
    areas.add(new Area(region, firstPage, endPage, new BitSet(endPage)));
    serveWaiting();
  }

  /** How many endpoints have pieces or wait for one. */
  public int users() {
    return holders + waiting.size();
  }

  void countHolder(int change) {
    holders += change;
  }

  /** Whether there is a piece, and room for its orders. */
  boolean hasPiece() {
    return ring.hasRoom() && (sparePieces != null || headroom.reach(piecesMade + 1));
  }

  /** There must be one. */
  Piece takePiece() {
    Piece piece = sparePieces;
    if (piece == null) {
      piecesMade++;
      return new Piece();
    }
    sparePieces = piece.next;
    piece.next = null;
    return piece;
  }

  /** With its pages, if it has any. */
  void givePiece(Piece piece) {
    piece.next = sparePieces;
    sparePieces = piece;
    give(piece);
  }

  /** Gives the piece pages for so many bytes. False if there are none, or if others wait. */
  boolean take(Piece piece, int bytes) {
    return waiting.isEmpty() && find(piece, bytes);
  }

  void give(Piece piece) {
    if (piece.pages > 0) {
      piece.area().used().clear(piece.firstPage, piece.firstPage + piece.pages);
      piece.pages = 0;
      serveWaiting();
    }
  }

  /** Sets pages aside for the waiter, in turn, and then tells it. */
  void await(Pieces waiter) {
    waiting.add(waiter);
    if (!timing) {
      startTiming();
    }
  }

  void stopWaiting(Pieces waiter) {
    waiting.remove(waiter);
    serveWaiting();
  }

  void serveWaiting() {
    for (Pieces first = waiting.peek();
        first != null && hasPiece() && find(first.setAside, first.wantedBytes());
        first = waiting.peek()) {
      servedMeanwhile = true;
      waiting.remove().onServed();
    }
  }

  void close() {
    patience.cancel();
    headroom.release();
  }

  /** The lowest that fit, so that few pages are in use and they stay in the cache. */
  private boolean find(Piece piece, int bytes) {
    int pages = (bytes + PAGE_BYTES - 1) / PAGE_BYTES;
    for (int i = 0; i < areas.size(); i++) {
      Area area = areas.get(i);
      BitSet used = area.used();
      for (int at = used.nextClearBit(area.firstPage()); at + pages <= area.endPage(); ) {
        int taken = used.nextSetBit(at);
        if (taken < 0 || taken >= at + pages) {
          used.set(at, at + pages);
          piece.area = area;
          piece.offset = at * PAGE_BYTES;
          piece.firstPage = at;
          piece.pages = pages;
          return true;
        }
        at = used.nextClearBit(taken);
      }
    }
    return false;
  }

  private void startTiming() {
    timing = true;
    servedMeanwhile = false;
    orderedBefore = ring.ordered();
    patience.startMs(PATIENCE_MS);
  }

  private void onPatienceOver() {
    timing = false;
    serveWaiting();
    if (!waiting.isEmpty()) {
      // More would not help a client that is behind with its own copies.
      if (!servedMeanwhile && ring.done() >= orderedBefore) {
        ring.askForStaging();
      }
      startTiming();
    }
  }
}
