package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.fabric.FairQueue;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.movers.Movers;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.link.ControlFrame;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import java.io.IOException;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Gathers all that a link has to say into batches, and writes each at once. Control goes first;
 * then each connection that has just woken gets its acknowledgements out, and a little data; then
 * the backlog is shared between users, as far as the window allows.
 */
final class LinkWriter {
  /** What a client may send past the backlog, in each batch. */
  private static final int ALLOWANCE_BYTES = 2048;

  private static final int[] ECHO_TYPES = {LinkFrames.PING, LinkFrames.PONG};

  /** More than the largest jumbo frame holds. */
  private static final byte[] PADDING = new byte[16 << 10];

  private static final int NO_PADDING = -1;

  final Sharing sharing;

  private final Stream stream;
  private final LinkBuffers buffers;
  private final Pool<Batch> pool;
  private final Timers timers;
  private final Window window;
  private final Transfer.Write transfer;
  private final ArrayDeque<ControlFrame> control = new ArrayDeque<>();
  private final ArrayDeque<Seat> awake = new ArrayDeque<>();
  private final FairQueue<Seat.Flow> backlog = new FairQueue<>();

  /** By frame type. Only the latest of each is kept, so a peer that floods us fills nothing. */
  private final long[] echoTokens = new long[LinkFrames.PONG + 1];

  private int echoesDue;
  private int paddingFlags = NO_PADDING;
  private @Nullable Batch unsent;
  private long batches;

  /** Whether the stream has had room again since the transfer went out. */
  private boolean roomCame;

  LinkWriter(Link link, Stream stream, LinkBuffers buffers, Timers timers, Movers movers) {
    transfer = new Transfer.Write(stream, movers, () -> onTransferred(link));
    this.stream = stream;
    this.buffers = buffers;
    pool = link.isEncrypted() ? buffers.batchesToSeal : buffers.clearBatches;
    this.timers = timers;
    sharing = new Sharing(timers, stream, buffers.sizes);
    window = new Window(timers, buffers.sizes);
  }

  void onPing(int flags, long token) {
    window.onPing((flags & LinkFrames.NARROW) != 0);
    echo(LinkFrames.PONG, token);
  }

  void onPong(long token, long roundTripNanos) {
    window.onPong(
        token, roundTripNanos, !backlog.isEmpty() && sharing.isShared(), sharing.isPrompt());
  }

  void add(ControlFrame frame) {
    control.add(frame);
  }

  int queuedFrames() {
    return control.size();
  }

  void echo(int type, long token) {
    echoTokens[type] = token;
    echoesDue |= 1 << type;
  }

  /** It goes before the next echoes. */
  void pad(int flags) {
    paddingFlags = Math.max(paddingFlags, flags);
  }

  Seat seat(Link link, TcpLane lane) {
    return new Seat(link, lane, backlog);
  }

  void leave(Seat seat) {
    backlog.leave(seat.requests.share);
    backlog.leave(seat.results.share);
    letGo(seat);
  }

  void letGo(Seat seat) {
    if (unsent != null && seat.borrowedBy == batches) {
      catchUp(unsent);
      unsent.copyAside();
    }
  }

  void wake(Seat seat) {
    if (!seat.awake) {
      seat.awake = true;
      awake.add(seat);
    }
  }

  /** A backlog counts as one batch. */
  long queuedBytes() {
    return (unsent == null ? 0L : unsent.bytes())
        + (backlog.isEmpty() ? 0 : buffers.sizes.batchBytes());
  }

  boolean hasWork() {
    return unsent != null
        || !awake.isEmpty()
        || !control.isEmpty()
        || echoesDue != 0
        || paddingFlags != NO_PADDING
        || mayServeBacklog();
  }

  /** Writes one batch, or the rest of one. False if the stream is full, or a mover has it. */
  boolean write() throws IOException {
    if (transfer.isOut()) {
      roomCame = true;
      return false;
    }
    transfer.check();
    if (unsent == null) {
      unsent = pool.take();
      batches++;
      fill(unsent);
    } else {
      sharing.onRoom();
    }
    Spans spans = unsent.unsent();
    if (transfer.isWorthOffering(spans.bytes()) && !sharing.hasSmallTraffic()) {
      roomCame = false;
      transfer.start(spans);
      return false;
    }
    if (spans.bytes() > 0) {
      spans.consume(stream.write(spans));
      if (spans.bytes() > 0) {
        return false;
      }
    }
    release();
    return true;
  }

  /** Writes a last frame, unless the stream is full. */
  void sayBye(Cause cause) {
    if (unsent == null) {
      unsent = pool.take();
      unsent.advanceTo(LinkFrames.putBye(unsent.buffer(), unsent.position(), cause));
      try {
        write();
      } catch (IOException closed) {
        // The peer finds out from our next JOIN instead.
      }
    }
  }

  void detach(Memory memory) {
    if (unsent != null && unsent.unsent().refersTo(memory)) {
      catchUp(unsent);
      unsent.copyAside();
    }
  }

  boolean isWithMover() {
    return transfer.isOut();
  }

  void release() {
    if (unsent != null) {
      transfer.finish();
      unsent.clear();
      pool.give(unsent);
      unsent = null;
    }
  }

  private void catchUp(Batch batch) {
    batch.unsent().consume(transfer.finish());
  }

  private void onTransferred(Link link) {
    if (unsent != null) {
      catchUp(unsent);
      if (unsent.bytes() == 0) {
        release();
      }
    }
    if (unsent == null || roomCame || transfer.isBroken()) {
      link.onWritable();
    }
  }

  private void fill(Batch batch) {
    while (!control.isEmpty() && batch.hasRoom()) {
      batch.advanceTo(control.remove().put(batch.buffer(), batch.position()));
    }
    if (paddingFlags != NO_PADDING) {
      addPadding(batch);
    }
    for (int i = 0; echoesDue != 0; i++) {
      int type = ECHO_TYPES[i];
      if ((echoesDue & 1 << type) != 0) {
        echoesDue &= ~(1 << type);
        addEcho(batch, type, echoTokens[type]);
      }
    }
    for (int left = awake.size(); left > 0 && batch.hasRoom(); left--) {
      serveAwake(batch, awake.remove());
    }
    if (mayServeBacklog()) {
      int most = batch.bytes() + withinWindow(sharing.batchBytes());
      while (!backlog.isEmpty() && batch.hasRoom() && batch.bytes() < most) {
        serveBacklog(batch);
      }
      if (sharing.isShared()) {
        addEcho(batch, LinkFrames.PING, timers.now());
        window.onMarked(batch.bytes());
      }
    }
    sharing.onBatch(batch.bytes());
  }

  private void addEcho(Batch batch, int type, long token) {
    int flags = type == LinkFrames.PING && window.isNarrow() ? LinkFrames.NARROW : 0;
    batch.advanceTo(LinkFrames.putEcho(batch.buffer(), batch.position(), flags, type, token));
  }

  private int pieceBytes() {
    return withinWindow(sharing.pieceBytes());
  }

  /** A lone connection has no window. */
  private boolean mayServeBacklog() {
    return !backlog.isEmpty() && (!sharing.isShared() || window.hasRoom());
  }

  private int withinWindow(int bytes) {
    return sharing.isShared() ? Math.min(bytes, window.batchBytes()) : bytes;
  }

  private void addPadding(Batch batch) {
    int bytes = Math.max(0, Math.min(PADDING.length, batch.copyRoom()));
    int at = LinkFrames.putPad(batch.buffer(), batch.position(), paddingFlags, bytes);
    batch.buffer().put(at, PADDING, 0, bytes);
    batch.advanceTo(at + bytes);
    paddingFlags = NO_PADDING;
  }

  private void serveAwake(Batch batch, Seat seat) {
    seat.awake = false;
    if (!seat.running) {
      return;
    }
    sharing.onUse(seat.ourNumber);
    if (!seat.results.backlogged && seat.frames.owesResults()) {
      serveOutOfTurn(batch, seat.results);
    }
    if (seat.requests.backlogged) {
      serve(batch, seat.requests, 0);
    } else {
      serveOutOfTurn(batch, seat.requests);
    }
    if (!seat.requests.backlogged && !seat.results.backlogged) {
      sharing.onDrained(seat);
    }
  }

  private void serveOutOfTurn(Batch batch, Seat.Flow flow) {
    if (sharing.isShared()) {
      int allowance = (int) Math.max(0, flow.share.allowance(batches, ALLOWANCE_BYTES));
      int before = batch.bytes();
      flow.backlogged = serve(batch, flow, allowance);
      if (!backlog.isEmpty()) {
        flow.share.chargeAllowance(batch.bytes() - before);
      }
    } else {
      flow.backlogged = serve(batch, flow, pieceBytes());
    }
    if (flow.backlogged) {
      backlog.add(flow.share, flow);
    }
  }

  private void serveBacklog(Batch batch) {
    Seat.Flow flow = backlog.next(pieceBytes());
    if (!flow.seat.running) {
      return;
    }
    sharing.onUse(flow.seat.ourNumber);
    int before = batch.bytes();
    flow.backlogged = serve(batch, flow, pieceBytes());
    flow.share.charge(batch.bytes() - before);
    if (batch.bytes() - before > ALLOWANCE_BYTES) {
      sharing.onStreaming(flow.seat);
    }
    if (flow.backlogged) {
      backlog.add(flow.share, flow);
    }
  }

  private boolean serve(Batch batch, Seat.Flow flow, int budgetBytes) {
    return batch.serve(flow, batches, budgetBytes, pieceBytes());
  }
}
