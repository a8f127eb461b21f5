package io.mpxyd.provider;

import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRingQp;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** An endpoint: its rings, its {@link Connection}, its last completions, and when it is freed. */
final class RingEndpoint implements Endpoint, Connection.User, QueueMember, Leftovers {
  static final long CLOSE_NANOS = 10_000_000_000L;

  final Connection connection;
  private final DaemonAdapter adapter;
  private final Monitor monitor;
  private final RingCompletionQueue completions;
  private final @Nullable SharedReceiveQueue sharedReceives;
  private final Poster poster;
  private final boolean nonBlocking;
  private volatile @Nullable Object attachment;

  // These are guarded by the monitor.
  private boolean closing;

  /** Whether a queue of its own may go without being drained. */
  private boolean impatient;

  private boolean drained;
  private boolean released;

  // These are the draining thread's: where flushing goes on from, after the daemon's last word.
  private boolean flushing;
  private boolean orphaned;
  private long nextSend;
  private long nextReceive;

  /** Set if the daemon never made the pair, and so has no last word. */
  private volatile boolean unmade;

  /** Under the lock. It is listed before the daemon hears of it, and can be closed from then on. */
  RingEndpoint(
      DaemonAdapter adapter,
      RingCompletionQueue completions,
      EndpointOptions options,
      Connection.Opening opening) {
    this.adapter = adapter;
    this.completions = completions;
    monitor = adapter.session.monitor;
    attachment = options.attachment;
    nonBlocking = options.nonBlocking;
    if (options.standingReceives && options.receives != null) {
      throw Checks.invalid(
          "the receives of a shared queue cannot stand: drop standingReceives, and post each again");
    }
    sharedReceives = options.receives == null ? null : adapter.own(options.receives).requireOpen();
    long zone = adapter.own(options.zone != null ? options.zone : adapter.defaultZone()).id();
    WorkRing sends = WorkRing.forSends(adapter, options.sendDepth, this::onNoRoom);
    WorkRing receives;
    try {
      receives =
          sharedReceives != null
              ? null
              : WorkRing.forReceives(adapter, options.receiveDepth, this::onNoRoom);
    } catch (ProxyException noMemory) {
      sends.free();
      throw noMemory;
    }
    if (receives != null && options.standingReceives) {
      receives.makeStanding();
    }
    poster =
        new Poster(
            this, completions, sends, receives, options.singleThreaded ? null : adapter.newLock());
    connection = new Connection(adapter.session, opening, MixRingQp.QP_ID, sends::isPublished);
    list();
    connection.pair.ask(
        () -> pairRequest(zone),
        opening.prepared(),
        completions.handle.made,
        sends.placed.block().ready(),
        (receives != null ? receives : sends).placed.block().ready());
  }

  @Override
  public void postSend(long requestId, Region region, long offset, int length) {
    poster.post(requestId, Opcode.SEND, region, offset, length);
  }

  @Override
  public void postSend(long requestId, byte[] message) {
    poster.postInline(requestId, message);
  }

  @Override
  public void postReceive(long requestId, Region region, long offset, int length) {
    poster.post(requestId, Opcode.RECEIVE, region, offset, length);
  }

  @Override
  public void postWrite(
      long requestId,
      Region region,
      long offset,
      int length,
      RemoteRegion target,
      long targetOffset) {
    poster.postRemote(false, requestId, region, offset, length, target, targetOffset);
  }

  @Override
  public void postRead(
      long requestId,
      Region region,
      long offset,
      int length,
      RemoteRegion source,
      long sourceOffset) {
    poster.postRemote(true, requestId, region, offset, length, source, sourceOffset);
  }

  @Override
  public void post(Request request) {
    poster.post(request, Deadlines.NEVER_NANOS);
  }

  @Override
  public boolean post(Request request, Duration timeout) {
    return poster.post(request, Deadlines.nanos(timeout));
  }

  @Override
  public void post(List<Request> batch) {
    poster.post(batch);
  }

  @Override
  public boolean tryPost(Request request) {
    return poster.post(request, -1);
  }

  @Override
  public CompletionQueue completions() {
    return completions;
  }

  @Override
  public long id() {
    return connection.id;
  }

  @Override
  public Address peer() {
    return connection.peer;
  }

  @Override
  public byte[] peerPrivateData() {
    return connection.peerPrivateData();
  }

  @Override
  public @Nullable Object attachment() {
    return attachment;
  }

  @Override
  public void attach(@Nullable Object value) {
    attachment = value;
  }

  @Override
  public Disconnect disconnect(Duration timeout) {
    long nanos = Math.max(Deadlines.nanos(timeout), 1);
    betweenPosts(() -> askToEnd(nanos));
    if (!connection.awaitEnd(monitor.now() + nanos)) {
      throw Thread.currentThread().isInterrupted()
          ? Checks.interrupted()
          : adapter.session.late().exception();
    }
    adapter.copier.catchUp();
    return connection.ended.get();
  }

  @Override
  public void abort() {
    betweenPosts(() -> askToEnd(0));
    if (!nonBlocking) {
      awaitEnd();
    }
  }

  @Override
  public void startClose(Duration timeout) {
    betweenPosts(() -> closeWithin(Deadlines.nanos(timeout), false));
  }

  @Override
  public void beginClose() {
    betweenPosts(() -> closeWithin(CLOSE_NANOS, true));
  }

  @Override
  public void close() {
    beginClose();
    if (!connection.awaitEnd(monitor.get(connection::endDeadline))) {
      discard();
    }
    awaitEnd();
  }

  @Override
  public String toString() {
    return connection.toString();
  }

  /** Aborts and closes it, without waiting. */
  void discard() {
    betweenPosts(() -> closeWithin(0, true));
  }

  /** The client's name for this endpoint in completions. */
  int token() {
    return poster.sends.placed.readyBit();
  }

  @Nullable Ended ended() {
    return connection.ended.value();
  }

  /** What its oldest request that is not a receive waits for, if it has one. */
  Optional<String> awaited() {
    OptionalInt oldest = poster.sends.oldestOpcode();
    if (oldest.isEmpty() || ended() != null) {
      return Optional.empty();
    }
    if (!connection.isSettled()) {
      return Optional.of(this + " does not stand yet");
    }
    int opcode = oldest.getAsInt();
    String request;
    if (Opcode.isSend(opcode)) {
      request = "a send";
    } else if (Opcode.isWrite(opcode)) {
      request = "a write";
    } else {
      request = opcode == Opcode.READ ? "a READ" : "an atomic";
    }
    String cause =
        Opcode.takesReceive(opcode)
            ? "waits until the peer posts a receive, and has it in its memory"
            : "has no answer yet. That needs the peer's daemon and the link, and for a registered buffer the peer's program, which may be stopped";
    return Optional.of("%s on %s %s. 'mpxy stat' shows stalls".formatted(request, this, cause));
  }

  @Override
  public Connection connection() {
    return connection;
  }

  void onEstablished(CmMessage answer) {
    connection.onEstablished(answer);
    completions.wake();
  }

  void onLost(Failure why) {
    poster.refuse(why::exception);
    poster.forEachRing(WorkRing::onLost);
    connection.onEnded(why);
  }

  /** Returns whether the handler was called. */
  boolean announce(CompletionHandler handler) {
    boolean tells = connection.isAnnounced() && connection.handedOver.value() != null;
    if (tells) {
      handler.onConnect(this);
    }
    return tells;
  }

  /** Notes a completion, and returns the id that the program gave its request. */
  long onDrained(int kind, int position, long slotId) {
    if (kind < Opcode.RECEIVE) {
      poster.sends.onDrained(position);
    } else if (poster.receives != null) {
      poster.receives.onDrained(position);
    } else {
      return Objects.requireNonNull(sharedReceives).onDrained(slotId);
    }
    return slotId;
  }

  void repost() {
    poster.repost();
  }

  int entriesPerRepost() {
    return poster.receives == null ? Integer.MAX_VALUE : poster.receives.entriesPerRepost();
  }

  void onLastEntry(long sendsEnded, long receivesEnded) {
    beginFlush(sendsEnded, receivesEnded);
    completions.add(this);
  }

  @Override
  public void onOrphaned() {
    if (!flushing && !unmade) {
      orphaned = true;
      onLastEntry(
          poster.sends.finishedWhenLost(),
          poster.receives == null ? 0 : poster.receives.finishedWhenLost());
    }
  }

  @Override
  public boolean flushNext(CompletionView view) {
    if (!flushing) {
      beginFlush(0, 0);
    }
    WorkRing receives = poster.receives;
    if (nextSend < poster.sends.produced()) {
      view.setFlushed(
          this, poster.sends.idAt(nextSend), poster.sends.opcodeAt(nextSend++), orphaned);
    } else if (receives != null && nextReceive < receives.produced()) {
      view.setFlushed(this, receives.idAt(nextReceive++), Opcode.RECEIVE, orphaned);
    } else {
      return false;
    }
    return true;
  }

  @Override
  public boolean onFlushed(CompletionHandler handler) {
    Ended how = connection.ended.get();
    if (completions.isOwnedByEndpoint()) {
      completions.exhaust(how::cause);
    }
    monitor.run(
        () -> {
          drained = true;
          releaseIfDone();
        });
    boolean tells = connection.handedOver.value() != null;
    if (tells) {
      handler.onDisconnect(this, how);
    }
    return tells;
  }

  @Override
  public void release() {
    if (!released) {
      released = true;
      completions.members.remove(this);
      if (completions.isOwnedByEndpoint()) {
        completions.abandon();
      }
      connection.pair.free();
      if (sharedReceives != null) {
        sharedReceives.onReleased(this);
      }
      if (completions.isOwnedByEndpoint()) {
        completions.finish();
      }
    }
  }

  private void list() {
    adapter.endpoints.add(this);
    completions.members.add(this);
    if (sharedReceives != null) {
      sharedReceives.addUser(this);
    }
    Handle pair = connection.pair;
    if (connection.isHandedOverAtOnce()) {
      poster.forEachRing(ring -> ring.holdUntil(pair.made));
    }
    pair.made.onSuccess(made -> adapter.endpoints.addQueuePair(this));
    pair.made.onFailure(this::onUnmade);
    pair.gone.onSuccess(
        gone -> {
          adapter.endpoints.remove(this);
          poster.forEachRing(WorkRing::free);
        });
    connection.handedOver.onFailure(unwanted -> closeWithin(0, true));
    connection.ended.then(
        () -> {
          poster.wake();
          completions.wake();
          releaseIfDone();
        });
  }

  private ByteBuffer pairRequest(long zone) {
    ByteBuffer request = Mix.message(MixOp.RING_QP_CREATE);
    MixRingQp.ZONE.put(request, zone);
    MixRingQp.CQ_ID.put(request, MixQueue.ID.get(completions.handle.made.get()));
    MixRingQp.SRQ_ID.put(request, sharedReceives == null ? 0 : sharedReceives.id());
    MixRingQp.TOKEN.put(request, token());
    if (poster.receives != null) {
      poster.receives.placed.describe(request, MixRingQp.RECV_RING_AT);
    }
    return poster.sends.placed.describe(request, MixRingQp.SEND_RING_AT);
  }

  /** A daemon that has gone may have made it all the same, so that end is left to onLost. */
  private void onUnmade(Failure why) {
    if (adapter.session.lost() == null) {
      unmade = true;
      drained = !connection.isHandedOverAtOnce();
      connection.onEnded(why);
      if (!drained) {
        completions.add(this);
      }
    }
  }

  private void onNoRoom(Failure why) {
    connection.abort(why);
  }

  /** Takes both locks, so that no post is under way. */
  private void betweenPosts(Runnable change) {
    poster.exclusively(() -> monitor.run(change));
  }

  private void askToEnd(long timeoutNanos) {
    poster.refuse(
        () ->
            new ProxyException(
                ErrorCode.DISCONNECTED, this + " has been disconnected by this program"));
    connection.askToEnd(timeoutNanos);
  }

  private void closeWithin(long timeoutNanos, boolean withoutDraining) {
    closing = true;
    impatient |= withoutDraining;
    connection.handedOver.fail(Failure.closed("endpoint's queue"));
    askToEnd(timeoutNanos);
    releaseIfDone();
  }

  private void awaitEnd() {
    monitor.awaitRelease(connection.ended);
    adapter.copier.catchUp();
  }

  private void beginFlush(long sendsEnded, long receivesEnded) {
    flushing = true;
    nextSend = sendsEnded;
    nextReceive = receivesEnded;
    betweenPosts(() -> poster.refuse(connection.ended.get()::cause));
  }

  /** Its token can be used again only once no entry that has it will be read. */
  private void releaseIfDone() {
    if (closing && connection.ended.isKnown()) {
      poster.close();
      if (drained || (impatient && completions.isOwnedByEndpoint())) {
        release();
      }
    }
  }
}
