package io.mpxyd.provider;

import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixDisconnect;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixRingQp;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** An endpoint's life: its queue pair, the events of its connection, and its last completions. */
final class RingEndpoint implements Endpoint, QueueMember, Leftovers {
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);

  /**
   * Who is at the other end, and how the program learns that the connection stands.
   *
   * @param announced whether by onConnect, and not by the return of a blocking call
   */
  record Opening(Address peer, long id, ByteBuffer peerData, boolean announced) {}

  final int queuePair;
  final @Nullable SharedReceiveQueue sharedReceives;

  private final DaemonAdapter adapter;
  private final RingCompletionQueue completions;
  private final Poster poster;
  private final Address peer;
  private final boolean announced;

  /** True once the connection stands, and false if it ends first. */
  private final CompletableFuture<Boolean> settled = new CompletableFuture<>();

  private final CompletableFuture<Ended> ending = new CompletableFuture<>();
  private volatile boolean discarded;
  private volatile long id;
  private volatile ByteBuffer peerData;
  private volatile @Nullable Object attachment;

  // These are guarded by the adapter's lifecycle lock.
  private boolean closeBegun;
  private boolean closed;
  private boolean drained;
  private boolean released;

  // These are the draining thread's: where flushing goes on from, once the daemon has said its
  // last.
  private boolean flushing;
  private boolean orphaned;
  private long nextSend;
  private long nextReceive;

  /** Under the adapter's lifecycle lock. */
  RingEndpoint(
      DaemonAdapter adapter,
      RingCompletionQueue completions,
      EndpointOptions options,
      Opening opening,
      long deadline) {
    this.adapter = adapter;
    this.completions = completions;
    peer = opening.peer();
    id = opening.id();
    peerData = opening.peerData();
    announced = opening.announced();
    attachment = options.attachment;
    sharedReceives = options.receives == null ? null : adapter.own(options.receives);
    ByteBuffer request = Mix.message(MixOp.RING_QP_CREATE);
    MixRingQp.ZONE.put(
        request, adapter.own(options.zone != null ? options.zone : adapter.defaultZone()).id());
    MixRingQp.CQ_ID.put(request, completions.id);
    MixRingQp.SRQ_ID.put(request, sharedReceives == null ? 0 : sharedReceives.id());
    WorkRing sends = WorkRing.forSends(adapter, options.sendDepth);
    WorkRing receives =
        sharedReceives == null ? WorkRing.forReceives(adapter, options.receiveDepth) : null;
    poster = new Poster(this, completions, sends, receives, !options.singleThreaded);
    MixRingQp.TOKEN.put(request, token());
    sends.placed.describe(request, MixRingQp.SEND_RING_AT);
    if (receives != null) {
      receives.placed.describe(request, MixRingQp.RECV_RING_AT);
    }
    ByteBuffer response =
        adapter.session.create(
            request,
            deadline,
            made -> Mix.message(MixOp.QP_FREE, MixRingQp.QP_ID.get(made)),
            this::freeRings);
    queuePair = MixRingQp.QP_ID.get(response);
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
    return id;
  }

  @Override
  public Address peer() {
    return peer;
  }

  @Override
  public byte[] peerPrivateData() {
    ByteBuffer data = peerData;
    byte[] copy = new byte[data.capacity()];
    data.get(0, copy);
    return copy;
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
    long timeoutMs = Deadlines.millisLeft(Deadlines.after(timeout));
    askToEnd(timeoutMs);
    Disconnect how = adapter.session.await(ending, timeoutMs, Deadlines.never(), () -> {});
    adapter.copier.catchUp();
    return how;
  }

  @Override
  public void abort() {
    askToEnd(0);
    adapter.session.await(ending, 0);
    adapter.copier.catchUp();
  }

  @Override
  public void beginClose() {
    synchronized (adapter.lifecycle) {
      if (closeBegun) {
        return;
      }
      closeBegun = true;
    }
    askToEnd(CLOSE_TIMEOUT.toMillis());
  }

  @Override
  public void close() {
    beginClose();
    try {
      adapter.session.await(ending, CLOSE_TIMEOUT.toMillis(), Deadlines.never(), () -> {});
    } catch (ProxyException interrupted) {
      abort();
    }
    adapter.copier.catchUp();
    markClosed();
  }

  @Override
  public String toString() {
    return "connection " + HexFormat.of().toHexDigits(id) + " with " + peer;
  }

  /** The client's name for this endpoint in completions. */
  int token() {
    return poster.sends.placed.readyBit();
  }

  @Nullable Ended ended() {
    return ending.getNow(null);
  }

  boolean isSettled() {
    return settled.isDone();
  }

  /** What its oldest request that is not a receive waits for, if it has one. */
  Optional<String> awaited() {
    OptionalInt oldest = poster.sends.oldestOpcode();
    if (oldest.isEmpty() || ending.isDone()) {
      return Optional.empty();
    }
    if (!isSettled()) {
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

  /** Has the statistics show that the program holds sends back until the peer has received. */
  void setStarved(boolean starved) {
    poster.setStarved(starved);
  }

  /** Returns once the connection stands; otherwise discards the endpoint and throws. */
  Endpoint awaitEstablished(long extraMs, long deadline) {
    if (!adapter.session.await(settled, extraMs, deadline, this::discard)) {
      discard();
      throw ending.join().cause();
    }
    return this;
  }

  /** Closes, without waiting, an endpoint that the program never got. */
  void discard() {
    discarded = true;
    askToEnd(0);
    markClosed();
  }

  void onConnectAnswered(ByteBuffer response) {
    id = MixConnect.CONNECTION_ID.getLong(response);
  }

  void onEstablished(CmMessage answer) {
    if (answer.op() == CmOp.REP) {
      peerData = answer.data();
    }
    settled.complete(true);
    completions.wake();
  }

  void onEnded(Ended how) {
    ending.complete(how);
    settled.complete(false);
    poster.wake();
    completions.wake();
  }

  void onLost(Failure why) {
    poster.refuseNewPosts(why::exception);
    poster.sends.onLost();
    if (poster.receives != null) {
      poster.receives.onLost();
    }
    onEnded(new Ended(toString(), why, new byte[0]));
  }

  /** Returns whether the handler was called. */
  boolean announce(CompletionHandler handler) {
    boolean tells = announced && !discarded;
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

  void onLastEntry(long sendsEnded, long receivesEnded) {
    flushing = true;
    nextSend = sendsEnded;
    nextReceive = receivesEnded;
    poster.refuseUnlessRefusing(ending.join()::cause);
    completions.add(this);
  }

  @Override
  public void onOrphaned() {
    if (!flushing) {
      orphaned = true;
      onLastEntry(
          poster.sends.finishedWhenLost(),
          poster.receives == null ? 0 : poster.receives.finishedWhenLost());
    }
  }

  @Override
  public boolean flushNext(CompletionView view) {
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
  public void onFlushed(CompletionHandler handler) {
    Ended how = ending.join();
    if (completions.isOwnedByEndpoint()) {
      completions.exhaust(how::cause);
    }
    synchronized (adapter.lifecycle) {
      drained = true;
      if (closed) {
        release();
      }
    }
    if (!discarded && (announced || settled.join())) {
      handler.onDisconnect(this, how);
    }
  }

  @Override
  public void release() {
    synchronized (adapter.lifecycle) {
      if (!released) {
        released = true;
        completions.members.remove(this);
        adapter.session.free(
            Mix.message(MixOp.QP_FREE, queuePair),
            () -> {
              adapter.endpoints.remove(this);
              freeRings();
            });
        if (sharedReceives != null) {
          sharedReceives.onReleased(this);
        }
      }
    }
  }

  private void askToEnd(long timeoutMs) {
    poster.refuseUnlessRefusing(
        () ->
            new ProxyException(
                ErrorCode.DISCONNECTED, this + " has been disconnected by this program"));
    ByteBuffer request = Mix.message(MixOp.DISCONNECT);
    MixDisconnect.QP_ID.put(request, queuePair);
    MixDisconnect.TIMEOUT_MS.put(request, timeoutMs);
    synchronized (adapter.lifecycle) {
      if (!released && !ending.isDone()) {
        adapter.session.send(request);
      }
    }
  }

  private void markClosed() {
    poster.refuse(() -> Checks.closed("endpoint"));
    if (completions.isOwnedByEndpoint()) {
      completions.abandon();
    }
    synchronized (adapter.lifecycle) {
      closeBegun = true;
      closed = true;
      if (drained || completions.isOwnedByEndpoint()) {
        release();
      }
    }
    if (completions.isOwnedByEndpoint()) {
      completions.close();
    }
  }

  private void freeRings() {
    poster.sends.free();
    if (poster.receives != null) {
      poster.receives.free();
    }
  }
}
