package io.mpxyd.daemon.proxy.in;

import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.fabric.Run;
import io.mpxyd.daemon.fabric.WorkConnection;
import io.mpxyd.daemon.memory.MemoryTable;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.memory.Zone;
import io.mpxyd.daemon.proxy.pair.PairState;
import io.mpxyd.daemon.proxy.pair.Refusal;
import io.mpxyd.daemon.proxy.queue.Chain;
import io.mpxyd.daemon.proxy.queue.Pool;
import io.mpxyd.daemon.proxy.queue.ReceiveQueue;
import io.mpxyd.daemon.proxy.queue.Reporter;
import io.mpxyd.daemon.proxy.queue.Request;
import io.mpxyd.daemon.proxy.queue.Targets;
import io.mpxyd.daemon.proxy.ring.Headroom;
import io.mpxyd.daemon.proxy.staging.CopyRing;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Stall;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Ending;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Progress;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mcm.Wr;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair's receiving half: checks each request whole at its first WR, says where its bytes
 * go, and answers. What it cannot place yet it skips, with all that follows, and asks for again.
 */
public final class ProxyIn implements WorkConnection.Receiver, Landing, ReceiveQueue.Waiter {
  /** What upstream wrote in earlier WRs, which each count as a request. */
  private int earlierBytes;

  private final PairState pair;
  private final Reporter reporter;
  private final MemoryTable memory;
  private final Zone zone;
  private final ReceiveQueue receives;
  private final RunPlacer runs;
  private final long refusalTimeoutMs;
  private final Arrival arrival = new Arrival();
  private final Answers answers;
  private final Chain<Request> unreported;

  /** For those and the results that are kept. */
  private final Headroom headroom;

  private Phase phase = Phase.UNOPENED;
  private Flow flow = Flow.PLACING;
  private @Nullable RefusalWait refusalWait;

  /** The count of a WR that had begun to land when a link was cut, or its copy failed. */
  private long cutWr;

  private long waitingSince;

  private int landingBytes;

  /** For the latest hold. */
  private int rnrTimer;

  /** Null unless the client registers memory. */
  private @Nullable StagedIn staged;

  /**
   * What the receiving halves of all queue pairs share.
   *
   * @param scratch good for one call
   * @param refusalTimeoutMs how long a peer may take over a refusal
   */
  public record Shared(
      Pool<Request> requests, Pool<Answer> answers, Targets scratch, long refusalTimeoutMs) {}

  public ProxyIn(
      PairState pair, Reporter reporter, Zone zone, ReceiveQueue receives, Shared shared) {
    this.pair = pair;
    this.reporter = reporter;
    this.zone = zone;
    this.receives = receives;
    memory = pair.owner.memory();
    runs = new RunPlacer(pair, reporter, zone, receives, shared.scratch());
    refusalTimeoutMs = shared.refusalTimeoutMs();
    answers = new Answers(pair, shared.answers());
    unreported = new Chain<>(shared.requests());
    headroom = new Headroom(pair.owner);
  }

  public void stageThrough(CopyRing ring) {
    staged = new StagedIn(ring, zone, pair, this, arrival, answers, unreported);
  }

  public void open(int ourWrEnd, int theirWcEnd) {
    answers.open(ourWrEnd, theirWcEnd);
    phase = Phase.AWAITING_RTU;
    flow = Flow.PLACING;
  }

  public void establish() {
    if (phase == Phase.AWAITING_RTU) {
      phase = Phase.OPEN;
    }
    if (flow == Flow.BEFORE_RTU) {
      askForRewind();
    }
  }

  /** Until {@link #establish}, a sender is told so, and counts its retries from that. */
  public void tellNotReady() {
    rnrTimer = Wc.NOT_READY;
    if (flow == Flow.BEFORE_RTU) {
      answers.signal(Wc.HELD);
      pair.lane.wake();
    }
  }

  public @Nullable Stall stall() {
    Stall copying = staged == null ? null : staged.stall();
    if (copying != null) {
      return copying;
    }
    Stall.Reason reason =
        flow == Flow.OVER_BUDGET ? Stall.Reason.OVER_BUDGET : Stall.Reason.NO_RECEIVE;
    return isWaiting() ? new Stall(reason, waitingSince) : null;
  }

  public boolean usesClosedMemory() {
    return (arrival.begun && (arrival.grantIsClosed() || arrival.receiveIsClosed()))
        || answers.useClosedGrant();
  }

  public boolean answersAreConfirmed() {
    return answers.areConfirmed();
  }

  @Override
  public boolean nextWc(Wc wc, Spans readData, boolean mayCarryData) {
    if (answers.withdrawClosedRead()) {
      refuse(Refusal.ACCESS_DENIED, "a grant was closed while the peer was reading through it");
    }
    if (!answers.next(wc, readData, mayCarryData)) {
      return false;
    }
    wc.credits = receives.credits();
    wc.rnrTimer = wc.has(Wc.HELD) ? rnrTimer : 0;
    return true;
  }

  @Override
  public boolean nextResults(Run run, int maxLength, int maxBytes) {
    if (!answers.nextRun(run, maxLength, maxBytes)) {
      return false;
    }
    run.credits = receives.credits();
    return true;
  }

  @Override
  public boolean owesResults() {
    return answers.isResultDue();
  }

  @Override
  public void onTail(int wcSlot) {
    if (!answers.releaseThrough(wcSlot)) {
      violation("a WC tail names a WC that is not outstanding");
    } else if (answers.isDue()) {
      pair.lane.wake();
    }
    onAnswersConfirmed();
  }

  /** Takes only what needs no second look, and leaves all else to {@link #onWr}. */
  @Override
  public int onRun(Run run, int from, int alike) {
    if (answers.isNewTail(run.tail)) {
      onTail(run.tail);
    }
    if (phase != Phase.OPEN
        || pair.failure != null
        || flow != Flow.PLACING
        || arrival.begun
        || arrival.hasReceive
        || !unreported.isEmpty()) {
      return 0;
    }
    int most = Math.min(alike, answers.roomFrom(run.slot + from));
    if (run.opcode(from) == Opcode.READ) {
      headroom.reach(requestsHeld() + most);
      pair.lane.wake();
      return runs.placeReads(
          run,
          from,
          Math.max(0, Math.min(most, headroom.size() - requestsHeld())),
          staged,
          answers);
    }
    int placed = most == 0 ? 0 : runs.place(run, from, most, staged);
    if (placed > 0) {
      answers.placedRun(placed);
      countReceived(run.bytes(from, from + placed));
    }
    return placed;
  }

  @Override
  public @Nullable Landing onWr(Wr wr, Spans target) {
    if (answers.isNewTail(wr.wcTail)) {
      onTail(wr.wcTail);
    }
    // While skipping, WRs that were already on their way all have later slots.
    if (!isOpen()
        || (flow != Flow.PLACING && (flow != Flow.REWINDING || !answers.isNextWr(wr.slot)))) {
      return null;
    }
    flow = Flow.PLACING;
    if (!answers.isNextWr(wr.slot)) {
      return violation("a WR came out of turn");
    }
    if (!arrival.isWellFormed(wr)) {
      return violation("a WR does not fit the request that it is part of");
    }
    if (!hasHeadroom(wr) || (wr.first ? !begin(wr) : !mayContinue())) {
      return null;
    }
    landingBytes = wr.length;
    target.clear();
    if (staged != null && staged.takes(wr)) {
      return stage(staged, wr, target);
    }
    arrival.aim(wr, target, answers);
    return this;
  }

  @Override
  public void countEarlierBytes(int bytes) {
    earlierBytes = bytes;
  }

  @Override
  public boolean mayContinue() {
    if (isOpen() && arrival.grantIsClosed()) {
      refuse(Refusal.ACCESS_DENIED, "a grant was closed while the peer was using it");
    } else if (isOpen() && arrival.receiveIsClosed()) {
      refuseClosedReceive();
    }
    return isOpen();
  }

  @Override
  public void landed() {
    if (staged != null) {
      staged.onLanded();
    }
    arrival.placedBytes += landingBytes;
    answers.placedOne();
    if (!Opcode.carriesData(arrival.opcode)) {
      pair.lane.wake();
    } else {
      countReceived(landingBytes);
    }
    if (arrival.placedBytes == arrival.total) {
      arrival.begun = false;
      if (Opcode.takesReceive(arrival.opcode)) {
        finishReceive();
      }
    }
  }

  @Override
  public void onReceivePosted() {
    receives.work.fetchReceive(arrival.receive);
    arrival.hasReceive = true;
    onWaitOver();
  }

  void onWaitOver() {
    if (isWaiting()) {
      askForRewind();
    }
  }

  /** Forgets a WR that had only begun to land. Its receive stays set aside. */
  public Progress pause(long answered) {
    if (arrival.begun && arrival.placedBytes == 0) {
      arrival.begun = false;
      cutWr = answers.placed() + 1;
    }
    if (staged != null) {
      staged.cancelLanding();
    }
    if (flow == Flow.REWINDING) {
      flow = Flow.PLACING;
    }
    answers.cancelSignal();
    int withdrawn = answers.bytesBeforeWithdrawn();
    int bytes = withdrawn >= 0 ? withdrawn : arrival.begun ? arrival.placedBytes : 0;
    return new Progress(answers.placed(), bytes, isPartial(), flow != Flow.PLACING, answered);
  }

  public void resume(long answered) {
    if (!answers.repeatAfter(answered)) {
      violation("it resumed from a WR that is not outstanding");
    } else if ((flow == Flow.HELD || flow == Flow.BEFORE_RTU) && rnrTimer != 0) {
      answers.signal(Wc.HELD); // The sender counts its retries from this.
    }
    onAnswersConfirmed();
  }

  /** The next WR has been taken back, as its copy failed. */
  void refuseUncopied(boolean forReceiveInHand, String text) {
    cutWr = answers.placed() + 1;
    if (forReceiveInHand) {
      failReceive(WcStatus.LOCAL_PROTECTION);
    }
    refuse(Refusal.MEMORY_GONE, text);
  }

  /** Places nothing more, but still answers what it has placed. */
  public void stop() {
    if (!hasEnded()) {
      phase = Phase.STOPPED;
    }
    if (isWaiting()) {
      flow = Flow.REWINDING;
      receives.stopWaiting(this);
      if (staged != null) {
        staged.stopWaiting();
      }
    }
  }

  /** Its connection is over. Returns what to tell the peer. */
  public Ending end(Cause cause) {
    stop();
    if (refusalWait != null) {
      refusalWait.cancel();
    }
    answers.close();
    onRequestsDropped();
    if (staged != null) {
      staged.close();
    }
    long placed = answers.areAllInEffect() ? answers.placed() : Ending.UNKNOWN;
    return new Ending(cause, placed, isPartial());
  }

  /** After the end: fails the receive in hand and, unless they are shared, all that are posted. */
  public void flush(boolean ownsReceives) {
    phase = ownsReceives ? Phase.FLUSHING : Phase.ENDED;
    failReceive(WcStatus.FLUSHED);
    if (ownsReceives) {
      receives.work.freeze();
    }
  }

  public boolean holdsReceive() {
    return arrival.hasReceive;
  }

  /** Whether the next receive to be reported has failed. */
  public boolean hasFailedReceive() {
    Request next = unreported.first();
    return next != null && next.status != WcStatus.SUCCESS;
  }

  /** Reports finished receives, as far as the completion queue has room. True if none is left. */
  public boolean report() {
    while (true) {
      if (unreported.isEmpty() && phase == Phase.FLUSHING && receives.work.waiting() > 0) {
        receives.work.fetchReceive(arrival.receive);
        arrival.receive.fail(WcStatus.FLUSHED, false);
        reportLater();
      }
      Request request = unreported.first();
      // A failure waits for the end, which is when the client learns its cause.
      if (request == null
          || (request.status != WcStatus.SUCCESS && !hasEnded())
          || isInDoubt(request.lastWr)
          || !reporter.complete(request)) {
        return request == null;
      }
      unreported.dropFirst();
      onRequestsDropped();
      receives.work.finish(1);
    }
  }

  /** After a flush: forgets what has not been reported. */
  public void close() {
    while (!unreported.isEmpty()) {
      unreported.dropFirst();
      receives.work.finish(1);
    }
    headroom.release();
  }

  private boolean isOpen() {
    return (phase == Phase.OPEN || phase == Phase.AWAITING_RTU) && pair.failure == null;
  }

  private boolean hasEnded() {
    return phase == Phase.ENDED || phase == Phase.FLUSHING;
  }

  private boolean isWaiting() {
    return flow == Flow.HELD || flow == Flow.OVER_BUDGET;
  }

  private void onAnswersConfirmed() {
    if (staged != null) {
      staged.catchUp();
    }
    onRequestsDropped();
    pair.onProgress();
  }

  private int requestsHeld() {
    return unreported.size() + answers.resultsKept();
  }

  /** A WR can leave a result or a completion behind, unless it is a plain write's. */
  private boolean hasHeadroom(Wr wr) {
    if (wr.opcode == Opcode.WRITE || headroom.reach(requestsHeld() + 1)) {
      return true;
    }
    hold(Flow.OVER_BUDGET, "its client's share of the requests in flight");
    return false;
  }

  private void onRequestsDropped() {
    if (flow == Flow.OVER_BUDGET && requestsHeld() <= headroom.size() / 2) {
      askForRewind();
    }
    if (requestsHeld() == 0) {
      headroom.release();
    }
  }

  private void countReceived(int bytes) {
    pair.countReceived(bytes);
    pair.tally.receivedBytes += bytes;
    pair.lane.wakeLazily();
  }

  private boolean isPartial() {
    return arrival.begun || cutWr == answers.placed() + 1;
  }

  private boolean begin(Wr wr) {
    if (phase == Phase.AWAITING_RTU) {
      flow = Flow.BEFORE_RTU;
      if (rnrTimer == Wc.NOT_READY) {
        tellNotReady();
      }
      return false;
    }
    arrival.begin(wr, pair.terms != null);
    arrival.begun =
        (Opcode.isSend(arrival.opcode) || findGrant(wr))
            && (!Opcode.takesReceive(arrival.opcode) || findReceive());
    return arrival.begun;
  }

  private boolean findGrant(Wr wr) {
    Arrival.Denial denial = arrival.findGrant(wr, memory, zone, pair.terms);
    return denial == null || refuse(denial.refusal(), denial.text());
  }

  private boolean findReceive() {
    arrival.hasReceive = arrival.hasReceive || receives.take(arrival.receive);
    if (!arrival.hasReceive) {
      pair.counters.increment(Counter.RECEIVE_STALLS);
      hold(Flow.HELD, "a receive");
      rnrTimer = pair.terms == null ? 0 : pair.terms.rnrTimer();
      receives.await(this);
      return false;
    }
    if (!Opcode.isSend(arrival.opcode)) {
      return true;
    }
    if (arrival.receive.status != WcStatus.SUCCESS || !arrival.receive.regionsAreOpen()) {
      return refuseClosedReceive();
    }
    if (arrival.total > arrival.receive.length) {
      String text =
          "a message of %d bytes met a receive of %d: post larger receives"
              .formatted(arrival.total, arrival.receive.length);
      failReceive(WcStatus.LOCAL_LENGTH);
      return refuse(Refusal.RECEIVE_TOO_SMALL, text);
    }
    if (pair.terms != null) {
      arrival.receive.narrowTo(arrival.total);
    }
    return true;
  }

  private @Nullable Landing stage(StagedIn staging, Wr wr, Spans target) {
    if (wr.length > Limits.MAX_STAGED_BYTES) {
      return violation("a WR for registered memory has over 4 MiB");
    }
    if (staging.place(wr, target)) {
      return this;
    }
    arrival.begun = !wr.first;
    hold(Flow.HELD, "its program's copies");
    return null;
  }

  private void hold(Flow why, String awaited) {
    flow = why;
    rnrTimer = 0;
    waitingSince = pair.timers.now();
    pair.logStall(awaited);
    answers.signal(Wc.HELD);
    pair.lane.wakeLazily();
  }

  private void finishReceive() {
    pair.counters.increment(Counter.MCM_QP_RECV);
    arrival.finishReceive(earlierBytes);
    if (unreported.isEmpty()
        && !isInDoubt(answers.placed())
        && reporter.complete(arrival.receive)) {
      receives.work.finish(1);
    } else {
      reportLater();
    }
  }

  private void failReceive(int status) {
    if (arrival.hasReceive) {
      arrival.hasReceive = false;
      arrival.receive.fail(status, isPartial());
      reportLater();
    }
  }

  private void reportLater() {
    unreported.add().copyOutcome(arrival.receive).lastWr = answers.placed();
  }

  private boolean isInDoubt(long wr) {
    return staged != null && staged.doubts(wr);
  }

  private void askForRewind() {
    flow = Flow.REWINDING;
    answers.signal(Wc.REWIND);
    pair.lane.wake();
  }

  private boolean refuseClosedReceive() {
    failReceive(WcStatus.LOCAL_PROTECTION);
    return refuse(
        Refusal.MEMORY_GONE,
        "a message came for a receive whose region has been closed: keep a region open until its"
            + " requests end");
  }

  private boolean refuse(Refusal refusal, String text) {
    pair.counters.increment(Counter.REQUESTS_REFUSED);
    stop();
    answers.refuse(refusal.status, isPartial());
    if (pair.failure == null) {
      pair.refusal = refusal;
      refusalWait =
          new RefusalWait(pair, answers, refusalTimeoutMs, () -> pair.fail(refusal.cause, text));
    }
    pair.stop(refusal.cause, text);
    return false;
  }

  private @Nullable Landing violation(String rule) {
    stop();
    pair.peerBrokeRule(rule);
    return null;
  }
}
