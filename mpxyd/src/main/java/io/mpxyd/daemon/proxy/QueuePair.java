package io.mpxyd.daemon.proxy;

import io.mpxyd.channel.Ring;
import io.mpxyd.daemon.cm.Traffic;
import io.mpxyd.daemon.fabric.Frames;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.fabric.WorkConnection;
import io.mpxyd.daemon.memory.Zone;
import io.mpxyd.daemon.proxy.in.ProxyIn;
import io.mpxyd.daemon.proxy.out.ProxyOut;
import io.mpxyd.daemon.proxy.pair.PairState;
import io.mpxyd.daemon.proxy.pair.PairState.Phase;
import io.mpxyd.daemon.proxy.queue.CompletionRing;
import io.mpxyd.daemon.proxy.queue.ReceiveQueue;
import io.mpxyd.daemon.proxy.queue.Reporter;
import io.mpxyd.daemon.proxy.queue.WorkQueue;
import io.mpxyd.daemon.proxy.ring.RingOwner;
import io.mpxyd.daemon.proxy.staging.CopyRing;
import io.mpxyd.daemon.proxy.wire.WorkFrames;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Load;
import io.mpxyd.daemon.stats.Stall;
import io.mpxyd.daemon.stats.Tally;
import io.mpxyd.daemon.time.Watches.Watch;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.Ending;
import io.mpxyd.protocol.mcm.Progress;
import io.mpxyd.protocol.mcm.WcStatus;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One endpoint's queues: joins proxy-out and proxy-in to a lane and to a completion ring. */
public sealed class QueuePair implements Traffic, WorkConnection permits NumberedPair {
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
      CompletionRing completions) {}

  private final Proxy proxy;
  final Parts parts;
  final PairState state;
  private final Reporter reporter;

  /** The same, unless its receives have a completion ring of their own. */
  private final Reporter receiveReporter;

  final WorkQueue sends;
  final Watch watch;
  private final Pace pace = new Pace();
  final ProxyOut out;
  final ProxyIn in;
  private final WorkFrames frames;

  public QueuePair(Proxy proxy, RingOwner owner, Parts parts) {
    this(proxy, owner, parts, parts.completions());
  }

  QueuePair(Proxy proxy, RingOwner owner, Parts parts, CompletionRing receiveCompletions) {
    this.proxy = proxy;
    this.parts = parts;
    state = new PairState(owner, proxy.counters, proxy.errors, this::review);
    reporter =
        new Reporter(
            parts.completions(), parts.token(), state.timers, this::onNoRoom, this::onRoom);
    receiveReporter =
        receiveCompletions == parts.completions()
            ? reporter
            : new Reporter(
                receiveCompletions, parts.token(), state.timers, this::onNoRoom, this::onRoom);
    sends = new WorkQueue(proxy.rings(), owner, parts.sendRing());
    sends.setZone(parts.zone());
    if (parts.ownsReceives()) {
      parts.receives().work.setZone(parts.zone());
    }
    watch = proxy.rings().watch(owner, parts.sendRing(), this::lookForSends);
    out = new ProxyOut(state, sends, reporter, proxy.windows, proxy.settings().segmentBytes());
    in = new ProxyIn(state, receiveReporter, parts.zone(), parts.receives(), proxy.shared);
    frames = new WorkFrames(out, in, proxy.frames);
    parts.zone().addUser();
    parts.receives().attach();
  }

  /** From now on its requests and its peer's can reach registered regions. */
  public void stageThrough(CopyRing ring) {
    out.stageThrough(ring, parts.zone());
    in.stageThrough(ring);
  }

  public Watch watch() {
    return watch;
  }

  @Override
  public boolean isFresh() {
    return state.supervisor == null && !state.isOver();
  }

  @Override
  public boolean isDraining() {
    return state.phase == Phase.DRAINING;
  }

  @Override
  public Load load() {
    return new Load(
        sends.depth(),
        parts.receives().work.depth(),
        out.credits(),
        state.sentBytes,
        state.receivedBytes,
        stall());
  }

  @Override
  public Tally tally() {
    return state.tally;
  }

  @Override
  public long nanosSinceLimited() {
    return state.valve == null ? Long.MAX_VALUE : state.valve.nanosSinceWait();
  }

  @Override
  public void supervise(Supervisor connection, String name) {
    state.supervisor = connection;
    state.name = name;
  }

  @Override
  public CmMessage.Rings rings() {
    return new CmMessage.Rings(proxy.settings().rxDepth() - 1, proxy.settings().txDepth() - 1);
  }

  @Override
  public void start(Lane lane, CmMessage.Rings ours, CmMessage.Rings theirs) {
    state.lane = lane;
    state.valve = lane.leavesHost() ? state.owner.openValve(lane) : null;
    in.open(ours.wrEnd(), theirs.wcEnd());
  }

  @Override
  public void establish(CmMessage.Rings ours, CmMessage.Rings theirs) {
    out.open(theirs.wrEnd(), ours.wcEnd());
    watch.start();
    state.lane.wake();
    if (state.terms == null) {
      in.establish();
      reporter.established();
    }
    state.onProgress();
  }

  @Override
  public void drain() {
    state.phase = Phase.DRAINING;
    sends.freeze();
    state.lane.wake();
    stopIfDrained();
    state.onProgress();
  }

  @Override
  public Ending end(Cause cause, @Nullable Ending theirs) {
    state.phase = Phase.ENDING;
    watch.stop();
    state.closeLane();
    parts.zone().removeUser();
    out.flush(theirs, WcStatus.FLUSHED);
    Ending ours = in.end(cause);
    in.flush(parts.ownsReceives());
    report();
    reporter.lookForRoom();
    return ours;
  }

  @Override
  public Optional<String> explain(Cause cause) {
    return Optional.ofNullable(state.failure)
        .filter(seen -> seen.cause() == cause)
        .map(PairState.Failure::text);
  }

  @Override
  public void close() {
    if (!state.isOver()) {
      end(Cause.ABORTED, null);
    }
    state.phase = Phase.FREED;
    out.close();
    in.close();
    parts.receives().detach();
    if (parts.ownsReceives()) {
      parts.receives().close();
    }
    reporter.close();
    if (receiveReporter != reporter) {
      receiveReporter.close();
    }
  }

  @Override
  public Sender sender() {
    return out;
  }

  @Override
  public Receiver receiver() {
    return in;
  }

  @Override
  public Frames frames() {
    return frames;
  }

  @Override
  public boolean usesClosedMemory() {
    return in.usesClosedMemory() || out.usesClosedMemory();
  }

  @Override
  public void broken(Cause cause, String text) {
    state.fail(cause, text);
  }

  @Override
  public String toString() {
    return state.name;
  }

  @Override
  public Object owner() {
    return state.owner;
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

  boolean lookForSends() {
    long now = state.timers.now();
    if (pace.isResting(now)) {
      return true;
    }
    int before = sends.waiting();
    boolean moved = sends.refresh();
    pace.onLook(sends.waiting() - before, sends.slots(), now);
    if (moved) {
      state.lane.wake();
    }
    return moved;
  }

  void report() {
    boolean sendsReported = out.report();
    if (in.report()
        && sendsReported
        && state.phase == Phase.ENDING
        && reporter.ended(sends.finished(), parts.receives().work.finished())) {
      state.phase = Phase.ENDED;
    }
  }

  void review() {
    if (state.phase == Phase.ENDING) {
      report();
    } else if (stopIfDrained() && in.answersAreConfirmed() && state.supervisor != null) {
      state.supervisor.endConnection(Cause.CLOSED, "it was closed");
    }
  }

  private boolean stopIfDrained() {
    boolean drained = isDraining() && state.failure == null && out.isIdle();
    if (drained) {
      in.stop();
    }
    return drained;
  }

  private void onNoRoom() {
    state.counters.increment(Counter.COMPLETION_STALLS);
    state.logStall("room in its completion queue");
  }

  private void onRoom() {
    report();
    if (sends.waiting() > 0) {
      state.lane.wake();
    }
  }

  private @Nullable Stall stall() {
    Reporter full = reporter.awaitsRoom() ? reporter : receiveReporter;
    Stall ours = full.awaitsRoom() ? full.stall() : in.stall();
    if (ours != null || state.lane == Lane.NONE) {
      return ours;
    }
    return out.stall(state.lane.fullSince());
  }
}
