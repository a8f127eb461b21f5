package io.mpxyd.daemon.proxy.out;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.memory.Zone;
import io.mpxyd.daemon.proxy.pair.PairState;
import io.mpxyd.daemon.proxy.queue.Request;
import io.mpxyd.daemon.proxy.staging.CopyRing;
import io.mpxyd.daemon.proxy.staging.Piece;
import io.mpxyd.daemon.proxy.staging.Pieces;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mcm.Wr;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Proxy-out's way to registered memory. What is to be sent is fetched ahead, and kept until it is
 * acknowledged or rewound. A READ asks only for what it has a piece for, as an answer cannot wait.
 */
final class StagedOut implements Pieces.User {
  /** What a client's endpoints divide between them. One that holds nothing may take a piece. */
  private static final int SHARED_BYTES = 2 << 20;

  private static final int LEAST_SHARE_BYTES = 16 << 10;
  private static final int PIECES_PER_SHARE = 8;
  private static final int LEAST_PIECE_BYTES = 64 << 10;

  /** A READ keeps slots of the copy ring for as long as its peer takes, so those count too. */
  private static final int SLOT_COST_BYTES = 2 << 10;

  final Pieces pieces;

  private final CopyRing ring;
  private final PairState pair;
  private final ProxyOut out;
  private final SendWindow requests;

  /** The first byte that has not been fetched: its request's position, and its place in that. */
  private long ahead;

  private int aheadBytes;

  /** The piece that the next WR is cut from. */
  private @Nullable Piece sending;

  private int sentBytes;

  /** The piece for the next READ data. */
  private @Nullable Piece landing;

  /** How many pieces there had been after the latest READ's. */
  private long readsEnd;

  /** The position of the oldest request whose copy has failed, or -1, and why it has. */
  private long failed = -1;

  private String fault = "";

  StagedOut(CopyRing ring, Zone zone, PairState pair, ProxyOut out, SendWindow requests) {
    this.ring = ring;
    this.pair = pair;
    this.out = out;
    this.requests = requests;
    pieces = new Pieces(ring, ring.outbound, zone, this);
  }

  /**
   * How many bytes, up to the most, the next WR of the request at that position may have, or -1 if
   * it must wait.
   */
  int prepare(long position, int from, int most, boolean readsAreUnanswered) {
    Request request = requests.get(position);
    if (request.opcode == Opcode.READ && request.isStaged()) {
      return prepareRead(position, Math.min(most, request.length - from));
    }
    if (request.bringsData() && request.isStaged()) {
      return readsAreUnanswered ? -1 : prepareRead(position, Long.BYTES);
    }
    if (!readsHaveLanded()) {
      return -1;
    }
    if (!request.isStaged()) {
      return most;
    }
    if (readsAreUnanswered) {
      return -1;
    }
    if (sending == null) {
      ahead = position;
      aheadBytes = from;
    }
    fetchAhead();
    return sending == null || !pieces.isCopied(sending)
        ? -1
        : Math.min(most, sending.length - sentBytes);
  }

  /** What follows a READ may use the memory that it fills. */
  boolean readsHaveLanded() {
    return pieces.freed() >= readsEnd;
  }

  /** The WR with that count has been cut from a staged request, as prepared. */
  void onSent(Wr wr, long count, Spans source) {
    Piece piece = Objects.requireNonNull(sending);
    if (Opcode.carriesData(wr.opcode)) {
      piece.addRange(sentBytes, wr.length, source);
    }
    sentBytes += Opcode.isAtomic(wr.opcode) ? Long.BYTES : wr.length;
    if (sentBytes == piece.length) {
      piece.wr = count;
      sending = piece.next;
      sentBytes = 0;
    }
  }

  /** Says where the answer to that WR goes. False unless it has the length that was asked for. */
  boolean aim(long count, int bytes, Spans target) {
    if (landing == null || landing.wr != count || landing.length != bytes) {
      return false;
    }
    landing.addRange(0, bytes, target);
    return true;
  }

  void onValue(Request atomic, long value) {
    Objects.requireNonNull(landing).putWords(value, 0);
    onLanded(atomic, 0);
  }

  void onLanded(Request read, int from) {
    Piece piece = Objects.requireNonNull(landing);
    read.orderCopies(pieces, CopySlot.STORE, from, piece);
    pieces.onOrdered(piece);
    landing = awaitingData(piece.next);
  }

  /** Gives up all but the room for the READ WRs up to that count, whose answers will come. */
  void rewindTo(long placed) {
    if (pieces.first() != null) {
      pair.lane.letGoOfUnsent(); // The pages may go to another zone before the link has sent them.
    }
    for (Piece piece = pieces.first(); piece != null; piece = piece.next) {
      if (piece.slots == 0 || piece.wr > placed) {
        pieces.abandon(piece);
      }
    }
    sending = null;
    sentBytes = 0;
    landing = awaitingData(pieces.first());
    pieces.stopWaiting();
    pieces.freeThrough(0);
  }

  @Override
  public void onCopied() {
    pieces.freeThrough(out.answered());
    pair.lane.wake();
  }

  @Override
  public void onRoom() {
    pair.lane.wake();
  }

  @Override
  public void onCopyFailed(Piece piece, String cause) {
    // After a rewind, a request before the one that has failed is fetched again, and can fail too.
    if ((failed >= 0 && failed <= piece.subject) || piece.subject < requests.first()) {
      return;
    }
    Request request = requests.get(piece.subject);
    if (!request.bringsData() && piece.wr == 0) {
      return; // It was abandoned, and is fetched again if it is still needed.
    }
    failed = piece.subject;
    fault = cause;
    if (request.bringsData()) {
      failRead();
    } else if (request.status == WcStatus.SUCCESS) {
      request.status = WcStatus.LOCAL_PROTECTION; // It ends the connection once it is the oldest.
    }
  }

  @Override
  public void onDoubtsSettled() {
    if (pair.phase != PairState.Phase.FREED) {
      out.report();
      pair.onProgress();
    }
  }

  /** What was wrong with the memory of the request at that position, if a copy has shown it. */
  @Nullable String faultOf(long position) {
    return position == failed ? fault : null;
  }

  /** It may have finished, and so may READs after it, but none has been reported. */
  private void failRead() {
    out.flushRest(Request.UNSENT - 1);
    requests.get(failed).fail(WcStatus.LOCAL_PROTECTION, true);
    for (long at = failed + 1; at < requests.end(); at++) {
      Request later = requests.get(at);
      later.fail(WcStatus.FLUSHED, later.status == WcStatus.SUCCESS);
    }
    pair.fail(Cause.REGION_CLOSED, "a request needed " + fault);
  }

  private int prepareRead(long position, int most) {
    Request read = requests.get(position);
    int share = share();
    int bytes = Math.min(most, pieceBytes(share));
    Piece piece = take(position, bytes, Math.max(bytes, read.mostSpans() * SLOT_COST_BYTES), share);
    if (piece == null) {
      return -1;
    }
    readsEnd = pieces.taken();
    if (landing == null) {
      landing = piece;
    }
    return bytes;
  }

  private void fetchAhead() {
    while (ahead < requests.end() || out.fetch()) {
      Request request = requests.get(ahead);
      if (request.bringsData() || request.status != WcStatus.SUCCESS || !request.regionsAreOpen()) {
        return;
      }
      if (request.isStaged()) {
        int share = share();
        int bytes = Math.min(request.length - aheadBytes, pieceBytes(share));
        Piece piece = take(ahead, bytes, bytes, share);
        if (piece == null) {
          return;
        }
        request.orderCopies(pieces, CopySlot.FETCH, aheadBytes, piece);
        pieces.onOrdered(piece);
        aheadBytes += bytes;
        if (aheadBytes < request.length) {
          continue;
        }
      }
      ahead++;
      aheadBytes = 0;
    }
  }

  private @Nullable Piece take(long position, int bytes, int cost, int share) {
    // Working ahead leaves slots for what comes in. Else that is rewound, and fetched ahead again.
    if (pieces.cost() > 0 && (pieces.cost() + cost > share || !ring.hasAmpleRoom())) {
      return null;
    }
    Piece piece = pieces.take(bytes, requests.get(position).mostSpans(), cost);
    if (piece != null) {
      piece.subject = position;
    }
    if (sending == null) {
      sending = piece;
    }
    return piece;
  }

  private int share() {
    int users = ring.outbound.users();
    return users <= 1 ? SHARED_BYTES : Math.max(SHARED_BYTES / users, LEAST_SHARE_BYTES);
  }

  private static int pieceBytes(int share) {
    return Math.max(share / PIECES_PER_SHARE, LEAST_PIECE_BYTES);
  }

  private static @Nullable Piece awaitingData(@Nullable Piece from) {
    Piece piece = from;
    while (piece != null && piece.slots == 0) {
      piece = piece.next;
    }
    return piece;
  }
}
