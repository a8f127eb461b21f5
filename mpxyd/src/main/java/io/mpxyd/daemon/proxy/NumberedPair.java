package io.mpxyd.daemon.proxy;

import io.mpxyd.daemon.proxy.pair.PairState.Phase;
import io.mpxyd.daemon.proxy.pair.Refusal;
import io.mpxyd.daemon.proxy.pair.Terms;
import io.mpxyd.daemon.proxy.queue.CompletionRing;
import io.mpxyd.daemon.proxy.ring.RingOwner;
import io.mpxyd.daemon.proxy.staging.CopyRing;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.Ending;
import io.mpxyd.protocol.mcm.Progress;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.MixAsync;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair as verbs has it, from one RESET to the next. It outlives attempts to connect, fails
 * only by its own requests or its client's word, and from then on flushes whatever is posted.
 */
public final class NumberedPair extends QueuePair implements Terms {
  /** What its client is told. */
  public interface Events {
    /** With a type of {@link MixAsync}. */
    void onEvent(int type);

    /** A send has failed, as no connection came. */
    void onGaveUp();
  }

  /** What the end of its connection does to it, if none of its requests has failed. */
  private enum Fate {
    STAY,
    FAIL,
    VANISH
  }

  /** Answers come within a round trip, unless the peer or the link is stuck. */
  private static final int LAST_ANSWERS_MS = 500;

  /**
   * An adapter learns that its peer has gone only as its retries run out, and programs count on it:
   * they leave with sends outstanding, or flush them first. We wait as long, up to this.
   */
  private static final long MOST_GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  /** The causes that are no doing of either program. */
  private static final Set<Cause> LOSSES =
      Set.of(Cause.LINK_LOST, Cause.DAEMON_STOPPED, Cause.NOT_PERMITTED, Cause.PROTOCOL_ERROR);

  public final Retries retries = new Retries();

  private final CopyRing copies;
  private final Events events;
  private final Timers.Timer patience;
  private final Timers.Timer lastAnswers;
  private int rights;
  private Fate fate = Fate.STAY;
  private int firstStatus = WcStatus.FLUSHED;
  private boolean stood;
  private boolean gaveUp;
  private boolean receiving;
  private boolean peerIsNotReady;
  private boolean paused;
  private boolean drainIsAwaited;
  private long lastWr;
  private @Nullable Runnable onLastAnswer;

  /** In error: its shared receives have been told of, or its own ring is being watched. */
  private boolean receivesAreSettled;

  public NumberedPair(
      Proxy proxy,
      RingOwner owner,
      Parts parts,
      CompletionRing receiveCompletions,
      CopyRing copies,
      Events events) {
    super(proxy, owner, parts, receiveCompletions);
    this.copies = copies;
    this.events = events;
    patience = state.timers.create(this::onPatienceOver);
    lastAnswers = state.timers.create(this::fail);
    state.terms = this;
    sends.setNumbered();
    parts.receives().work.setNumbered();
    stageThrough(copies);
    watch.start();
  }

  /** Goes on in the rings of one that has been closed, and drops what that had posted. */
  public void succeed(NumberedPair earlier) {
    sends.succeed(earlier.sends);
    if (parts.ownsReceives()) {
      parts.receives().work.succeed(earlier.parts.receives().work);
    }
  }

  public void setRights(int peersRights) {
    rights = peersRights;
  }

  /** At RTR. Until then its peer's requests are skipped, as if the connection did not stand. */
  public void startReceiving() {
    receiving = true;
    if (stood && !state.isOver()) {
      in.establish();
    }
  }

  /** A requester is never late in this way: on hardware its peer would not be established yet. */
  public void onAccepted() {
    if (!receiving) {
      in.tellNotReady();
    }
  }

  public boolean hasFailed() {
    return state.phase == Phase.ENDING || state.failure != null;
  }

  public boolean awaitsAnswers() {
    return !state.isOver() && out.answered() < out.sent();
  }

  /**
   * Puts it in error once the WRs that are out have been answered. A peer that has seen one land
   * may have said so by another way, and then it must not be flushed.
   */
  public void failOnceAnswered(Runnable done) {
    fate = Fate.FAIL;
    lastWr = out.sent();
    onLastAnswer = done;
    lastAnswers.startMs(LAST_ANSWERS_MS);
    pauseSends(false);
  }

  /** Puts it in error now. */
  public void fail() {
    fate = Fate.FAIL;
    endNow("its queue pair was put in error");
  }

  @Override
  public void drain() {
    fate = Fate.FAIL;
    super.drain();
  }

  /** It has no connection, and never will. */
  public void orphan() {
    stood = true;
    gaveUp = true;
    end(Cause.UNREACHABLE, null);
  }

  /** Takes none of the sends that are posted from now on, until {@link #unpause}. */
  public void pauseSends(boolean tellWhenDrained) {
    if (state.isOver()) {
      lookForSends();
    }
    paused = true;
    drainIsAwaited = tellWhenDrained;
    sends.freeze();
    if (state.phase == Phase.OPEN) {
      state.phase = Phase.PAUSED;
    }
    onSends();
    state.onProgress();
  }

  public void unpause() {
    paused = false;
    drainIsAwaited = false;
    if (state.phase == Phase.PAUSED) {
      state.phase = Phase.OPEN;
      sends.thaw();
      onSends();
    }
    watch.start();
  }

  @Override
  public boolean allows(int right) {
    return (rights & right) != 0;
  }

  @Override
  public int rnrTimer() {
    return retries.rnrTimer + 1;
  }

  @Override
  public void onRewind(int rnrTimer) {
    patience.cancel();
    peerIsNotReady = rnrTimer == Wc.NOT_READY;
    if (peerIsNotReady) {
      startPatience(retries.peerPatienceNanos());
    } else if (rnrTimer != 0) {
      startPatience(retries.receivePatienceNanos((rnrTimer - 1) & Retries.MOST_CODE));
    }
  }

  @Override
  public boolean isFresh() {
    return fate == Fate.STAY && super.isFresh();
  }

  /** Whether it has never had a connection, and still can. An attempt may be in progress. */
  public boolean mayConnect() {
    return !stood && fate == Fate.STAY && !hasFailed();
  }

  /** An attempt has a deadline of its own. */
  @Override
  public void supervise(Supervisor connection, String name) {
    patience.cancel();
    super.supervise(connection, name);
  }

  @Override
  public void establish(CmMessage.Rings ours, CmMessage.Rings theirs) {
    stood = true;
    super.establish(ours, theirs);
    if (receiving) {
      in.establish();
    }
  }

  /** A rewind may have been lost. If the peer still has no receive, it says so again. */
  @Override
  public Progress pause() {
    patience.cancel();
    return super.pause();
  }

  @Override
  public Ending end(Cause cause, @Nullable Ending theirs) {
    if (!state.isOver()) {
      // A program may leave as soon as a write has landed, which must still count as delivered.
      copies.lookForCopies();
    }
    state.closeLane();
    state.supervisor = null;
    patience.cancel();
    boolean own = fate != Fate.STAY || state.failure != null;
    if (!stood && !own) {
      onSends();
      return Ending.of(cause);
    }
    state.phase = Phase.ORPHANED;
    Ending ours = in.end(cause);
    // Only a completion gives a shared receive back to its program.
    boolean withholds = !parts.ownsReceives() && in.holdsReceive();
    // A program that only waits for messages would never hear of a host that is lost.
    boolean lost = !own && LOSSES.contains(cause);
    if (!own && !lost && !gaveUp && (out.finishPlaced(theirs) || withholds)) {
      startGrace();
    } else if (out.flush(theirs, own ? firstStatus : WcStatus.RETRY_EXCEEDED)
        || own
        || withholds
        || lost) {
      enterError();
    }
    if (lost) {
      report();
      events.onEvent(MixAsync.QP_FATAL);
    }
    watch.start();
    report();
    if (onLastAnswer != null) {
      lastAnswers.cancel();
      onLastAnswer.run();
      onLastAnswer = null;
    }
    return ours;
  }

  @Override
  public void beforeClose() {
    fate = Fate.VANISH;
  }

  @Override
  public void close() {
    beforeClose();
    if (state.phase != Phase.ENDING) {
      end(Cause.ABORTED, null);
    }
    watch.stop();
    sends.thaw();
    parts.receives().work.refresh();
    parts.zone().removeUser();
    super.close();
  }

  @Override
  boolean lookForSends() {
    if (!state.isOver()) {
      boolean moved = super.lookForSends();
      if (moved && !stood) {
        onSends();
      }
      return moved;
    }
    boolean moved = (!paused || state.phase == Phase.ENDING) && sends.thaw();
    sends.freeze();
    if (sends.waiting() > 0 && state.phase == Phase.ORPHANED) {
      startGrace();
    } else if (sends.waiting() > 0) {
      report();
    }
    return moved;
  }

  @Override
  void review() {
    if (state.isOver()) {
      report();
    } else if (onLastAnswer != null && out.answered() >= Math.min(lastWr, out.sent())) {
      fail();
    } else {
      super.review();
    }
    if (drainIsAwaited && out.isIdle()) {
      drainIsAwaited = false;
      events.onEvent(MixAsync.SQ_DRAINED);
    }
  }

  @Override
  void report() {
    if (fate == Fate.VANISH) {
      return;
    }
    out.report();
    boolean receivesAreReported = in.report();
    if (state.phase == Phase.ORPHANED && (state.failure != null || in.hasFailedReceive())) {
      out.flush(null, WcStatus.FLUSHED); // A copy has failed since the end.
      enterError();
      report();
    } else if (state.phase == Phase.ENDING && receivesAreReported && !receivesAreSettled) {
      receivesAreSettled = true;
      if (parts.ownsReceives()) {
        parts.receives().await(this::onLateReceive);
      } else {
        events.onEvent(MixAsync.QP_LAST_WQE_REACHED);
      }
    }
  }

  private void onLateReceive() {
    receivesAreSettled = false;
    state.onProgress();
  }

  private void onSends() {
    state.lane.wake();
    if (!stood && state.supervisor == null && sends.waiting() > 0) {
      startPatience(retries.peerPatienceNanos());
    }
  }

  private void startPatience(long nanos) {
    if (nanos != Retries.FOR_EVER) {
      patience.startNoLaterThanMs(TimeUnit.NANOSECONDS.toMillis(nanos) + 1);
    }
  }

  private void startGrace() {
    long nanos = gaveUp ? 0 : retries.peerPatienceNanos();
    startPatience(nanos == Retries.FOR_EVER ? MOST_GRACE_NANOS : Math.min(nanos, MOST_GRACE_NANOS));
  }

  private void onPatienceOver() {
    if (state.phase == Phase.ORPHANED) {
      orphan();
    } else if (peerIsNotReady) {
      firstStatus = WcStatus.RETRY_EXCEEDED;
      fate = Fate.FAIL;
      endNow(
          "the peer's queue pair did not reach RTR within retry_cnt and timeout: take it there before accepting");
    } else if (stood) {
      firstStatus = WcStatus.RNR_RETRY_EXCEEDED;
      fate = Fate.FAIL;
      endNow("the peer posted no receive within rnr_retry: post receives sooner, or set it to 7");
    } else {
      orphan();
      events.onGaveUp();
    }
  }

  private void endNow(String text) {
    if (state.supervisor != null) {
      state.supervisor.endConnection(Cause.ABORTED, text);
    } else if (state.phase != Phase.ENDING) {
      end(Cause.ABORTED, null);
    }
  }

  private void enterError() {
    state.phase = Phase.ENDING;
    drainIsAwaited = false;
    patience.cancel();
    in.flush(parts.ownsReceives());
    if (parts.ownsReceives()) {
      parts.receives().work.thaw();
    }
    if (fate != Fate.VANISH && state.failure != null) {
      tellOf(state.failure.cause());
    }
  }

  /** Other failures show in a completion. */
  private void tellOf(Cause cause) {
    if (state.refusal == Refusal.ACCESS_DENIED) {
      events.onEvent(MixAsync.QP_ACCESS_ERR);
    } else if (state.refusal == Refusal.MISALIGNED || state.refusal == Refusal.NOT_ENABLED) {
      events.onEvent(MixAsync.QP_REQ_ERR);
    } else if (cause == Cause.PROTOCOL_ERROR || cause == Cause.LINK_LOST) {
      events.onEvent(MixAsync.QP_FATAL);
    }
  }
}
