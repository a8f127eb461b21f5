package io.mpxyd.daemon.proxy;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.Ring;
import io.mpxyd.daemon.fabric.Connection;
import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.memory.Zone;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Stall;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.Ending;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Progress;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mcm.Wr;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One endpoint's queues: joins proxy-out and proxy-in to a lane and to a completion queue. */
public final class QueuePair implements Connection {
  private static final Logger LOG = LoggerFactory.getLogger(QueuePair.class);

  /** Told of what needs the connection to end. Never called from inside a fabric's handler. */
  public interface Supervisor {
    void endConnection(Cause cause, String text);
  }

  /**
   * What a queue pair is made of.
   *
   * @param token the client's name for it in completions
   */
  public record Parts(
      int token,
      Zone zone,
      Ring sendRing,
      ReceiveQueue receives,
      boolean ownsReceives,
      CompletionQueue completions) {}

  private record Failure(Cause cause, String text) {}

  long sentBytes;
  long receivedBytes;

  private final Proxy proxy;
  private final RingOwner owner;
  private final Parts parts;
  private final CompletionQueue completions;
  private final WorkQueue sends;
  private final RingWatch watch;
  private final ProxyOut out;
  private final ProxyIn in;

  private @Nullable Supervisor supervisor;
  private final Pace pace = new Pace();
  private @Nullable Lane lane;
  private String name = "";
  private @Nullable Failure failure;
  private Timers.@Nullable Timer refusalDeadline;
  private boolean supervisorTold;
  private boolean draining;
  private boolean ended;
  private boolean freed;
  private boolean establishmentDue;
  private boolean endDue;
  private boolean awaitingRoom;
  private long awaitingRoomSince;

  public QueuePair(Proxy proxy, RingOwner owner, Parts parts) {
    this.proxy = proxy;
    this.owner = owner;
    this.parts = parts;
    completions = parts.completions();
    sends = new WorkQueue(proxy, owner, parts.sendRing());
    watch = new RingWatch(proxy, parts.sendRing(), this::lookForSends);
    out = new ProxyOut(proxy, this, sends);
    in = new ProxyIn(proxy, this, owner.memory(), parts.zone(), parts.receives());
    parts.zone().addUser();
    parts.receives().attach();
    completions.attach();
  }

  /** From now on its requests and its peer's can reach registered regions. */
  public void stageThrough(CopyRing ring) {
    out.stageThrough(ring);
    in.stageThrough(ring);
  }

  public RingWatch watch() {
    return watch;
  }

  /** Whether it has never been given a connection. */
  public boolean isFresh() {
    return supervisor == null && !ended;
  }

  public boolean isDraining() {
    return draining;
  }

  public Load load() {
    return new Load(
        sends.depth(),
        parts.receives().work.depth(),
        out.credits(),
        sentBytes,
        receivedBytes,
        stall());
  }

  public void supervise(Supervisor connection, String connectionName) {
    supervisor = connection;
    name = connectionName;
  }

  /** Those that the settings ask for. A fabric may give others. */
  public CmMessage.Rings rings() {
    return new CmMessage.Rings(proxy.settings.rxDepth() - 1, proxy.settings.txDepth() - 1);
  }

  /** From now on the peer's WRs can arrive. They wait for {@link #establish}. */
  public void start(Lane opened, CmMessage.Rings ours, CmMessage.Rings theirs) {
    lane = opened;
    in.open(ours.wrEnd(), theirs.wcEnd());
  }

  public void establish(CmMessage.Rings ours, CmMessage.Rings theirs) {
    establishmentDue = true;
    out.open(theirs.wrEnd(), ours.wcEnd());
    in.establish();
    watch.start();
    wake();
    report();
  }

  /** Asks for the connection to be closed once all that is posted now has finished. */
  public void drain() {
    draining = true;
    sends.freeze();
    wake();
    checkClosed();
  }

  /**
   * Ends it for good, and flushes what has not finished.
   *
   * @return what to tell the peer
   */
  public Ending end(Cause cause, @Nullable Ending theirs) {
    if (lane != null) {
      lane.close();
      lane = null;
    }
    if (refusalDeadline != null) {
      refusalDeadline.cancel();
    }
    ended = true;
    endDue = true;
    watch.stop();
    parts.zone().removeUser();
    out.flush(theirs);
    Ending ours = in.flush(cause, parts.ownsReceives());
    report();
    if (awaitingRoom) {
      completions.serveWaiting(); // The client may have made room since the queue last looked.
    }
    return ours;
  }

  /** Its own account of a failure with that cause, which says more than the peer's can. */
  public Optional<String> explain(Cause cause) {
    return Optional.ofNullable(failure).filter(seen -> seen.cause() == cause).map(Failure::text);
  }

  /** Frees a pair that has no connection now. Afterwards its own rings are not touched. */
  public void close() {
    if (!ended) {
      end(Cause.ABORTED, null);
    }
    freed = true;
    out.close();
    in.close();
    parts.receives().detach();
    if (parts.ownsReceives()) {
      parts.receives().close();
    }
    completions.detach(this);
  }

  @Override
  public boolean nextWr(Wr wr, Spans source, int maxBytes) {
    return failure == null && out.nextWr(wr, source, maxBytes);
  }

  @Override
  public boolean nextRun(Wr wr, ByteBuffer target, int at, int maxLength, int maxBytes) {
    return failure == null && out.nextRun(wr, target, at, maxLength, maxBytes);
  }

  @Override
  public int onRun(Wr wr, int count, ByteBuffer source, int at) {
    return in.onRun(wr, count, source, at);
  }

  @Override
  public boolean nextWc(Wc wc, Spans readData, boolean mayCarryData) {
    return in.nextWc(wc, readData, mayCarryData);
  }

  @Override
  public int nextTail() {
    return out.nextTail();
  }

  @Override
  public @Nullable Landing onWr(Wr wr, Spans target) {
    return in.onWr(wr, target);
  }

  @Override
  public @Nullable Landing onWc(Wc wc, Spans readTarget) {
    return out.onWc(wc, readTarget);
  }

  @Override
  public void onTail(int wcSlot) {
    in.onTail(wcSlot);
  }

  @Override
  public void countEarlierBytes(int bytes) {
    in.earlierBytes = bytes;
  }

  @Override
  public boolean usesClosedMemory() {
    return in.usesClosedMemory() || out.usesClosedMemory();
  }

  @Override
  public void broken(Cause cause, String text) {
    fail(cause, text);
  }

  @Override
  public String toString() {
    return name;
  }

  @Override
  public Object owner() {
    return owner;
  }

  @Override
  public Progress pause() {
    return in.pause(out.answered());
  }

  @Override
  public void resume(Progress theirs) {
    in.resume(theirs.answered());
    out.resume(theirs);
  }

  Headroom newHeadroom() {
    return new Headroom(owner);
  }

  void wake() {
    if (lane != null) {
      lane.wake();
    }
  }

  void logStall(String awaited) {
    LOG.debug("{} waits for {}", name, awaited);
  }

  void wakeLazily() {
    if (lane != null) {
      lane.wakeLazily();
    }
  }

  /** Writes a request's completion. If there is no room, {@link #report} runs when there is. */
  boolean complete(Request request) {
    if (!hasRoom()) {
      return false;
    }
    boolean succeeded = request.status == WcStatus.SUCCESS;
    completions.put(
        parts.token(),
        request.id,
        succeeded ? request.value : 0,
        request.position,
        succeeded ? request.length : 0,
        CompletionSlot.outcome(request.opcode, request.status, request.reportedFlags()));
    return true;
  }

  /** Likewise, for a SEND that has succeeded. */
  boolean completeSend(long id, int position, int length) {
    if (!hasRoom()) {
      return false;
    }
    int outcome = CompletionSlot.outcome(Opcode.SEND, WcStatus.SUCCESS, 0);
    completions.put(parts.token(), id, 0, position, length, outcome);
    return true;
  }

  int completionRoom() {
    return hasRoom() ? completions.room() : 0;
  }

  /** There must be room. */
  void complete(Run receives) {
    completions.put(parts.token(), receives);
  }

  void report() {
    if (establishmentDue) {
      hasRoom();
    }
    boolean sendsReported = out.report();
    if (in.report() && sendsReported && endDue && hasRoom()) {
      endDue = false;
      putEvent(CompletionSlot.KIND_ENDED, sends.finished(), parts.receives().work.finished());
    }
    checkClosed();
  }

  /** Copies can outlast a pair. */
  void reportUnlessFreed() {
    if (!freed) {
      report();
    }
  }

  boolean awaitsRoom() {
    return awaitingRoom;
  }

  Zone zone() {
    return parts.zone();
  }

  void onCompletionRoom() {
    awaitingRoom = false;
    report();
    if (sends.waiting() > 0) {
      wake();
    }
  }

  /** The peer ends the connection once it has the refusal, and so every result before it. */
  void onRefused(Cause cause, String text) {
    if (failure == null) {
      failure = new Failure(cause, text);
      awaitPeersEnd(failure);
    }
    wake();
  }

  /** A peer that is still taking those results is given more time; any other is not waited for. */
  private void awaitPeersEnd(Failure refusal) {
    long answered = in.answered();
    refusalDeadline =
        proxy.timers.create(
            () -> {
              if (in.answered() > answered) {
                awaitPeersEnd(refusal);
              } else {
                tellSupervisor(refusal);
              }
            });
    refusalDeadline.startMs(proxy.refusalTimeoutMs);
  }

  void fail(Cause cause, String text) {
    if (failure == null) {
      failure = new Failure(cause, text);
    }
    wake();
    in.stop();
    tellSupervisor(failure);
  }

  void peerBrokeRule(String rule) {
    proxy.errors.report(Counter.PEER_PROTOCOL_ERRORS, name, rule);
    fail(Cause.PROTOCOL_ERROR, "the peer's daemon broke the protocol: " + rule);
  }

  /** The entry for the establishment goes before any other. */
  private boolean hasRoom() {
    while (!awaitingRoom && completions.hasRoom()) {
      if (!establishmentDue) {
        return true;
      }
      establishmentDue = false;
      putEvent(CompletionSlot.KIND_ESTABLISHED, 0, 0);
    }
    if (!awaitingRoom) {
      awaitingRoom = true;
      awaitingRoomSince = proxy.timers.now();
      logStall("room in its completion queue");
      completions.awaitRoom(this);
    }
    return false;
  }

  private @Nullable Stall stall() {
    if (awaitingRoom) {
      return new Stall(Stall.Reason.COMPLETION_QUEUE_FULL, awaitingRoomSince);
    }
    Stall receiving = in.stall();
    if (receiving != null || lane == null) {
      return receiving;
    }
    Stall sending = out.stall(lane.fullSince());
    return sending == null && !draining && parts.sendRing().isStarved()
        ? new Stall(Stall.Reason.NO_PEER_RECEIVE, watch.lastMoved())
        : sending;
  }

  private void putEvent(int kind, long sendsEnded, long receivesEnded) {
    completions.put(
        parts.token(), sendsEnded, receivesEnded, 0, 0, CompletionSlot.outcome(kind, 0, 0));
  }

  private boolean lookForSends() {
    if (pace.isResting(proxy.timers.now())) {
      return true;
    }
    int before = sends.waiting();
    boolean moved = sends.refresh();
    pace.onLook(sends.waiting() - before, sends.slots(), proxy.timers.now());
    if (moved) {
      wake();
    }
    return moved;
  }

  void checkClosed() {
    if (draining && failure == null && out.isIdle()) {
      in.stop();
      if (in.answersAreConfirmed()) {
        tellSupervisor(new Failure(Cause.CLOSED, "it was closed"));
      }
    }
  }

  private void tellSupervisor(Failure why) {
    Supervisor told = supervisor;
    if (told != null && !supervisorTold && !ended) {
      supervisorTold = true;
      proxy.timers.soon(() -> told.endConnection(why.cause(), why.text()));
    }
  }
}
