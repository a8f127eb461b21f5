package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.fabric.Frames;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.LinkState;
import io.mpxyd.daemon.stats.Words;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.link.ControlFrame;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.protocol.stat.Row;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Optional;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** An authenticated stream to a peer, with the connections seated on it and its heartbeat. */
final class Link implements Stream.Events {
  private static final int HEARTBEATS_PER_TIMEOUT = 10;

  /** A silent link is cut this early, to leave time for another. */
  private static final int SILENCES_PER_TIMEOUT = 3;

  /** Twice what the most connections that a daemon can ask for would queue at once. */
  private static final int MAX_QUEUED_FRAMES = 1 << 17;

  /** A round trip that has taken this long is not merely slow. */
  private static final long BLOCKED_NANOS = 1_000_000_000;

  final Handshake.Met met;

  /** Whether the peer's first frame has come. Until then the link shows nothing of the peer. */
  boolean joined;

  boolean listed;

  private final TcpFabric fabric;
  private final Peer peer;
  private final Stream stream;
  private final LinkReader reader;
  private final LinkWriter writer;
  private final AckDelay ackDelay;
  private final Timers timers;
  private final Timers.Timer heartbeat;
  private final Int2ObjectHashMap<Seat> seats = new Int2ObjectHashMap<>();

  private final Pings pings;
  private @Nullable Seat recent;
  private ByteBuffer annex = CmMessage.NO_ANNEX;
  private boolean urgent;
  private boolean streamFull;
  private boolean closed;
  private long fullSince;
  private long lastHeard;
  private long lastEchoed;
  private long doubtedAt;
  private long roundTripNanos;

  Link(TcpFabric fabric, Peer peer, Stream stream, Handshake.Met met) {
    this.fabric = fabric;
    this.peer = peer;
    this.stream = stream;
    this.met = met;
    timers = peer.timers;
    pings = new Pings(this, timers);
    reader = new LinkReader(this, stream, fabric.buffers, fabric.movers);
    ackDelay = new AckDelay(timers);
    writer = new LinkWriter(this, stream, fabric.buffers, timers, fabric.movers);
    heartbeat = timers.create(this::onHeartbeat);
    lastHeard = timers.now();
    lastEchoed = lastHeard;
    doubtedAt = lastHeard;
    stream.setEvents(this);
    beat();
    if (stream.hasBuffered()) {
      timers.soon(this::onReadable);
    }
  }

  @Override
  public void onReadable() {
    read(false);
  }

  void onTransferred() {
    if (!closed) {
      read(false);
    }
  }

  private void read(boolean atOnce) {
    try {
      int bytes = reader.read(atOnce);
      if (bytes > 0) {
        lastHeard = timers.now();
      } else if (bytes < 0) {
        cut("it closed the link");
      }
    } catch (IOException failure) {
      cut(String.valueOf(failure.getMessage()));
    } catch (ProtocolViolation violation) {
      brokeRule(String.valueOf(violation.getMessage()));
    } catch (RuntimeException fault) {
      peer.onFault(fault);
    }
  }

  @Override
  public void onWritable() {
    streamFull = false;
    schedule(true);
  }

  long lastHeard() {
    return lastHeard;
  }

  /** All that was written before this time has reached the peer. */
  long lastEchoed() {
    return lastEchoed;
  }

  /** Whether an answer that has been due since then is too late for a working path. */
  boolean isBlockedSince(long time) {
    return timers.now() - time >= Math.min(BLOCKED_NANOS, silenceNanos() / 2);
  }

  Pings pings() {
    return pings;
  }

  long fullSince() {
    return isFull() ? fullSince : -1;
  }

  long queuedBytes() {
    return writer.queuedBytes();
  }

  boolean isUrgent() {
    return urgent;
  }

  boolean holdsAcknowledgements() {
    return !urgent && !closed && ackDelay.holds();
  }

  boolean isEncrypted() {
    return met.terms().encrypted();
  }

  boolean isClosed() {
    return closed;
  }

  Row.Link describe(String address, long credits) {
    boolean silent = timers.now() - lastHeard > silenceNanos() / 2;
    LinkState state = silent ? LinkState.SILENT : isFull() ? LinkState.FULL : LinkState.UP;
    return new Row.Link(
        address,
        TcpFabric.NAME,
        Words.of(state),
        roundTripNanos,
        seats.size(),
        credits,
        isEncrypted());
  }

  void send(CmMessage message) {
    if (peer.takesAnnex && message.annex().capacity() > 0) {
      send(new ControlFrame.Annex(message.annex()));
    }
    send(new ControlFrame.Cm(message));
  }

  void send(ControlFrame frame) {
    if (writer.queuedFrames() < MAX_QUEUED_FRAMES) {
      writer.add(frame);
      schedule(true);
    } else {
      timers.soon(() -> brokeRule("it keeps asking, and does not read the answers"));
    }
  }

  /** Writes one batch. Returns whether there is more that could be written at once. */
  boolean flush() {
    if (closed) {
      return false;
    }
    ackDelay.onWrite(!urgent);
    try {
      streamFull = !writer.write();
      if (streamFull) {
        fullSince = timers.now();
      } else if (!reader.isWithMover()) {
        stream.prepareToRead();
      }
    } catch (IOException failure) {
      // What it said last, such as that it is stopping, may still be there to read.
      read(true);
      cut(String.valueOf(failure.getMessage()));
    } catch (RuntimeException fault) {
      peer.onFault(fault);
    }
    urgent = !closed && !streamFull && writer.hasWork();
    return urgent;
  }

  Seat seat(TcpLane lane) {
    Seat seat = writer.seat(this, lane);
    seats.put(seat.ourNumber, seat);
    return seat;
  }

  void letGo(Seat seat) {
    writer.letGo(seat);
  }

  void vacate(Seat seat) {
    seats.remove(seat.ourNumber);
    recent = null;
    reader.forget(seat.ourNumber);
    writer.leave(seat);
  }

  void wake(Seat seat, boolean atOnce) {
    writer.wake(seat);
    schedule(atOnce);
  }

  void detach(Memory memory) {
    reader.detach(memory);
    writer.detach(memory);
  }

  void awaitMovers(Seat seat) {
    reader.awaitMover(seat.ourNumber);
  }

  /** Bulk is landing for that connection. Returns whether a mover may read it. */
  boolean onBulk(int number) {
    writer.sharing.onLanding(Objects.requireNonNull(seats.get(number)));
    return !writer.sharing.hasSmallTraffic();
  }

  /** Null for a connection that has ended or moved, as is normal for its last few frames. */
  @Nullable Frames frames(int number) {
    Seat seat = recent;
    if (seat == null || seat.ourNumber != number) {
      if (!seats.containsKey(number)) {
        peer.onFirstSight(this, number);
      }
      seat = seats.get(number);
      recent = seat;
    }
    return seat != null && seat.running ? seat.frames : null;
  }

  void onControl(int type, ByteBuffer buffer, int at) {
    switch (type) {
      case LinkFrames.CM -> onCm(CmMessage.decodeFromLink(buffer, at + LinkFrames.PREFIX_BYTES));
      case LinkFrames.ANNEX -> annex = ControlFrame.Annex.get(buffer, at).data();
      case LinkFrames.JOIN -> peer.onJoin(this, ControlFrame.Join.get(buffer, at));
      case LinkFrames.RESUME -> peer.onResume(this, ControlFrame.Resume.get(buffer, at));
      case LinkFrames.VERBS -> fabric.onVerbs(peer, ControlFrame.Verbs.get(buffer, at));
      case LinkFrames.BYE -> onBye(Cause.of(ImmediateWord.slot(buffer.getInt(at))));
      case LinkFrames.PING -> {
        writer.onPing(ImmediateWord.flags(buffer.getInt(at)), LinkFrames.echoToken(buffer, at));
        schedule(true);
      }
      case LinkFrames.PAD -> onPadding(ImmediateWord.flags(buffer.getInt(at)));
      default -> onPong(LinkFrames.echoToken(buffer, at));
    }
  }

  private void onPadding(int flags) {
    if ((flags & LinkFrames.PAD_BACK) != 0) {
      writer.pad(0);
      schedule(true);
    }
  }

  void pingBehindPadding() {
    writer.pad(LinkFrames.PAD_BACK);
    ping();
  }

  void ping() {
    writer.echo(LinkFrames.PING, timers.now());
    schedule(true);
  }

  /** The peer runs and has dialled again, so it may have dropped this link unheard. */
  void doubt() {
    doubtedAt = doubtedAt > lastHeard ? doubtedAt : timers.now();
    beat();
  }

  /** Ends this link, but not its connections. */
  void cut(String why) {
    if (!closed) {
      close(Cause.LINK_LOST, "the link to %s was cut (%s): try again".formatted(peer, why));
      peer.onLinkCut(this, why);
    }
  }

  /** Tells only those who wait for an echo. */
  void close(Cause cause, String text) {
    closed = true;
    heartbeat.cancel();
    reader.awaitMover();
    writer.release();
    stream.close();
    pings.onClosed(cause, text);
  }

  void sayBye(Cause cause) {
    writer.sayBye(cause);
  }

  private void onCm(Optional<CmMessage> decoded) {
    ByteBuffer itsAnnex = annex;
    annex = CmMessage.NO_ANNEX;
    if (decoded.isEmpty()) {
      fabric.counters.increment(Counter.MCM_CM_ERR_UNEXPECTED_MSG);
      return;
    }
    CmMessage message = decoded.get().with(itsAnnex);
    if (message.op() == CmOp.RTU) {
      peer.onFirstSight(this, message.target().number());
    }
    fabric.events.onMessage(peer, message);
  }

  private void onBye(Cause cause) {
    peer.close(cause, "%s has given up on ours with %s: see its log".formatted(peer, cause));
  }

  private void onPong(long token) {
    roundTripNanos = Math.max(0, timers.now() - token);
    lastEchoed = Math.max(lastEchoed, Math.min(token, timers.now()));
    writer.onPong(token, roundTripNanos);
    if (writer.hasWork()) {
      schedule(true);
    }
    pings.onPong(token, roundTripNanos);
  }

  private boolean isFull() {
    return streamFull && !writer.isWithMover();
  }

  private void schedule(boolean atOnce) {
    if (!streamFull && !closed) {
      urgent |= atOnce;
      fabric.schedule(this);
    }
  }

  private void onHeartbeat() {
    // If it is we who were paused, the peer's answers are waiting.
    read(timers.now() >= silentAt());
    if (timers.now() >= silentAt()) {
      cut("it fell silent");
    } else if (!closed) {
      beat();
    }
  }

  private void beat() {
    ping();
    heartbeat.startAt(
        Math.min(timers.now() + fabric.timeoutNanos() / HEARTBEATS_PER_TIMEOUT, silentAt()));
  }

  private long silentAt() {
    long usual = lastHeard + silenceNanos();
    return doubtedAt > lastHeard ? Math.min(usual, doubtedAt + silenceNanos() / 2) : usual;
  }

  long silenceNanos() {
    return fabric.timeoutNanos() / SILENCES_PER_TIMEOUT;
  }

  /** Resuming would only meet the same again, so this ends the peer's connections. */
  private void brokeRule(String rule) {
    if (!closed) {
      fabric.errors.report(Counter.PEER_PROTOCOL_ERRORS, peer.toString(), rule);
      writer.sayBye(Cause.PROTOCOL_ERROR);
      peer.close(Cause.PROTOCOL_ERROR, peer + " broke the protocol: " + rule);
    }
  }
}
