package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.fabric.verbs.device.DeviceException;
import io.mpxyd.daemon.fabric.verbs.device.Domain;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.protocol.mcm.McmWcRx;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.RingAddress;
import io.mpxyd.protocol.mcm.RingIndex;
import io.mpxyd.protocol.mcm.RingWr;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mcm.Wr;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Takes upstream's WRs: checks each as it arrives, fetches its payload into staging a piece at a
 * time, and hands the pieces to the proxy in order. To the proxy each WR of a write is a request,
 * as upstream states no total; the WRs of a SEND are one, which begins when its last has arrived.
 */
final class UpstreamReceiver {
  private static final int END = Sizes.RING_SLOTS - 1;

  /** Part of a WR's payload, on its way to the proxy. */
  private static final class Piece {
    int slot;
    boolean endsWr;

    /** False for an empty piece of a request that has other pieces. */
    boolean forProxy;

    int requestBytes;
    int requestOffset;
    int bytes;
    boolean inline;
    int at;
    long readId;
    long stagingMark;
  }

  private final UpstreamLane lane;
  private final Staging staging;

  /** The slots as they were on arrival, out of the peer's reach. */
  private final Memory copies;

  private final RingIndex wrs = new RingIndex(END);
  private final int[] requestBytes = new int[END + 1];
  private final Piece[] pieces;
  private final RingWr form = new RingWr();
  private final Wr wr = new Wr();
  private final Wc wc = new Wc();
  private final Spans target = new Spans(Limits.MAX_SPANS);
  private @Nullable RingAddress theirWcs;
  private RingIndex wcs = new RingIndex(1);

  /** The last WR whose request has arrived whole, and the bytes of those after it. */
  private long whole;

  private int joinedBytes;

  // How far WRs have been cut into pieces.
  private long cut;
  private int span;
  private int spanOffset;
  private int requestOffset;
  private long piecesCut;

  private long piecesPlaced;
  private long placedByProxy;
  private int writtenBytes;
  private long lastAnswer;
  private boolean held;

  UpstreamReceiver(UpstreamLane lane) throws DeviceException {
    this.lane = lane;
    staging = new Staging(lane, Domain.LOCAL_WRITE);
    Buffers buffers = lane.fabric.buffers;
    copies = lane.held.add(buffers.take(Sizes.RING_SLOTS * RingWr.SLOT_BYTES), buffers::give);
    pieces = new Piece[lane.fabric.sizes.readsOut()];
    Arrays.setAll(pieces, unused -> new Piece());
  }

  /** Nothing is placed before this. */
  void answerTo(RingAddress ring) {
    if (theirWcs == null) {
      theirWcs = ring;
      wcs = new RingIndex(ring.end());
    }
  }

  boolean isIdle() {
    return cut == whole && piecesPlaced == piecesCut;
  }

  boolean hasAnswersUnderWay() {
    return !lane.receive.hasCompleted(lastAnswer);
  }

  void close() {
    staging.close();
  }

  void onWr(int slot) {
    if (slot != wrs.nextSlot() || wrs.isFull()) {
      throw new ProtocolViolation("a WR came out of turn");
    }
    copies.copyFrom(lane.wrAt(slot), lane.rings, lane.wrAt(slot), RingWr.SLOT_BYTES);
    load(slot);
    boolean send = form.opcode == Opcode.SEND;
    if (!send && !Opcode.isWrite(form.opcode)) {
      throw new ProtocolViolation("a WR has an unknown opcode");
    }
    if (whole < wrs.head() && (!send || form.has(RingWr.FIRST))) {
      throw new ProtocolViolation("a WR came in the middle of a SEND");
    }
    if (form.source.bytes() > lane.fabric.settings.messageBytes() - joinedBytes) {
      throw new ProtocolViolation("a WR or a SEND is longer than max_message_mb");
    }
    if (!wcs.releaseThrough(form.wcTail)) {
      throw new ProtocolViolation("a WC tail names a WC that is not outstanding");
    }
    wrs.take();
    joinedBytes += form.source.bytes();
    if (!send || form.has(RingWr.LAST)) {
      while (whole < wrs.head()) {
        requestBytes[wrs.slotOf(++whole)] = joinedBytes;
      }
      joinedBytes = 0;
    } else if (wrs.head() - whole == END) {
      throw new ProtocolViolation("a SEND has more WRs than the ring has slots");
    }
  }

  void advance() {
    takeAnswers();
    boolean moved = true;
    while (moved) {
      moved = cutPiece() || placePiece();
    }
  }

  private boolean cutPiece() {
    if (cut == whole || piecesCut - piecesPlaced == pieces.length) {
      return false;
    }
    Piece piece = pieces[(int) (piecesCut % pieces.length)];
    piece.slot = wrs.slotOf(cut + 1);
    load(piece.slot);
    int left = span < form.source.count() ? form.source.length(span) - spanOffset : 0;
    piece.bytes = Math.min(left, lane.fabric.sizes.upstreamSegmentBytes());
    piece.inline = left == 0 || (span == 0 && form.has(RingWr.INLINE));
    if (piece.inline) {
      piece.at = lane.wrAt(piece.slot) + RingWr.INLINE_AT + spanOffset;
    } else if (!fetch(piece)) {
      return false;
    }
    piece.endsWr = piece.bytes == left && span + 1 >= form.source.count();
    piece.requestBytes = requestBytes[piece.slot];
    piece.requestOffset = requestOffset;
    boolean endsRequest = piece.endsWr && (form.opcode != Opcode.SEND || form.has(RingWr.LAST));
    piece.forProxy = piece.bytes > 0 || (endsRequest && piece.requestBytes == 0);
    requestOffset = endsRequest ? 0 : requestOffset + piece.bytes;
    spanOffset = piece.bytes == left ? 0 : spanOffset + piece.bytes;
    span = piece.endsWr ? 0 : piece.bytes == left ? span + 1 : span;
    cut += piece.endsWr ? 1 : 0;
    piecesCut++;
    return true;
  }

  private boolean fetch(Piece piece) {
    piece.at = lane.receive.hasRoom() ? staging.take(piece.bytes) : Staging.NO_ROOM;
    if (piece.at == Staging.NO_ROOM) {
      return false;
    }
    piece.stagingMark = staging.mark();
    long address = form.source.address(span) + spanOffset;
    piece.readId =
        lane.receive.postRead(
            staging.buffer(), piece.at, piece.bytes, address, form.source.key(span));
    return true;
  }

  /** It first makes sure of room for the WC, so that none is ever owed. */
  private boolean placePiece() {
    Piece piece = pieces[(int) (piecesPlaced % pieces.length)];
    if (piecesPlaced == piecesCut
        || held
        || theirWcs == null
        || !lane.receive.hasRoom()
        || !(piece.inline || lane.receive.hasCompleted(piece.readId))) {
      return false;
    }
    load(piece.slot);
    boolean answerDue =
        piece.endsWr
            && (form.has(RingWr.SIGNALLED) || (form.has(RingWr.LAST) && !form.has(RingWr.DIRECT)));
    if (answerDue && wcs.isFull()) {
      return false;
    }
    if (piece.forProxy && !deliver(piece)) {
      return !held;
    }
    if (answerDue) {
      answer(piece.slot, WcStatus.SUCCESS);
    }
    if (!piece.inline) {
      staging.releaseTo(piece.stagingMark);
    }
    piecesPlaced++;
    return true;
  }

  private boolean deliver(Piece piece) {
    wr.slot = (int) (placedByProxy + 1) & UpstreamLane.OUR_PROXY_RINGS.wrEnd();
    wr.wcTail = wc.slot;
    wr.opcode = form.opcode;
    wr.first = piece.requestOffset == 0;
    wr.last = piece.requestOffset + piece.bytes == piece.requestBytes;
    wr.length = piece.bytes;
    wr.total = piece.requestBytes;
    wr.immediate = form.immediate;
    wr.remoteAddress = form.remoteAddress;
    wr.key = form.key;
    if (wr.first && form.has(RingWr.FIRST)) {
      writtenBytes = 0;
    }
    lane.connection.countEarlierBytes(writtenBytes);
    Landing landing = lane.connection.onWr(wr, target);
    held = landing == null;
    if (landing != null) {
      target.fill(piece.inline ? copies : staging.buffer().memory(), piece.at, piece.bytes);
      landing.landed();
      placedByProxy++;
      if (wr.last) {
        writtenBytes =
            (int) Math.min(Limits.MAX_MESSAGE_BYTES - 1L, (long) writtenBytes + wr.total);
      }
    }
    if (takeAnswers()) {
      if (!wcs.isFull()) {
        answer(piece.slot, WcStatus.REMOTE_ACCESS);
      }
      // Upstream would carry on after the refusal. The proxy keeps its own account of the cause.
      lane.connection.broken(Cause.ACCESS_DENIED, "a request of the peer's was refused");
    }
    return landing != null;
  }

  /** Consumes the proxy's WCs. Returns whether one was a refusal. */
  private boolean takeAnswers() {
    boolean refused = false;
    while (lane.connection.nextWc(wc, target, false)) {
      held &= !wc.has(Wc.REWIND);
      refused |= wc.status != WcStatus.SUCCESS;
    }
    return refused;
  }

  /** For the WR that is loaded. */
  private void answer(int slot, int status) {
    Wire wire = lane.receive;
    form.putAnswer(wire.entries().window(0), wire.beginEntry(), slot, status);
    wrs.releaseThrough(slot);
    int word = ImmediateWord.of(0, ImmediateWord.TYPE_WC, wcs.take());
    lastAnswer =
        wire.postEntry(Objects.requireNonNull(theirWcs), word, McmWcRx.LAYOUT.size(), true);
  }

  private void load(int slot) {
    form.get(copies.window(0), lane.wrAt(slot));
  }
}
