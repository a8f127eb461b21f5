package io.mpxyd.daemon.proxy;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.memory.Grant;
import io.mpxyd.daemon.memory.MemoryTable;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.memory.Zone;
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
import io.mpxyd.protocol.mix.Mix;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair's receiving half: checks each request whole at its first WR, says where its bytes
 * go, and answers. What it cannot place yet it skips, with all that follows, and asks for again.
 */
final class ProxyIn implements Landing {
  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  /** What upstream wrote in earlier WRs, which each count as a request. */
  int earlierBytes;

  private final Proxy proxy;
  private final QueuePair pair;
  private final MemoryTable memory;
  private final Zone zone;
  private final ReceiveQueue receives;
  private final Answers answers;
  private final RequestList unreported = new RequestList();

  /** For those and the results that are kept. */
  private final Headroom headroom;

  private boolean overBudget;

  private boolean open;
  private boolean established;
  private boolean skipping;
  private boolean waiting;
  private boolean ended;
  private boolean flushing;

  /** The count of a WR that had begun to land when a link was cut, or its copy failed. */
  private long cutWr;

  private long waitingSince;

  // The request being placed, from its first WR until its last has landed.
  private boolean begun;
  private int opcode;
  private int total;
  private int placedBytes;
  private int landingBytes;
  private boolean landingLast;
  private int immediate;
  private @Nullable Grant grant;
  private long offset;

  /** The receive of the request being placed, or one set aside for a request to be sent again. */
  private final Request receive = new Request();

  private boolean hasReceive;

  /** Null unless the client registers memory. */
  private @Nullable StagedIn staged;

  ProxyIn(Proxy proxy, QueuePair pair, MemoryTable memory, Zone zone, ReceiveQueue receives) {
    this.proxy = proxy;
    this.pair = pair;
    this.memory = memory;
    this.zone = zone;
    this.receives = receives;
    this.answers = new Answers(proxy, pair);
    this.headroom = pair.newHeadroom();
  }

  void stageThrough(CopyRing ring) {
    staged = new StagedIn(ring, pair, this, answers, unreported);
  }

  void open(int ourWrEnd, int theirWcEnd) {
    answers.open(ourWrEnd, theirWcEnd);
    open = true;
  }

  /** Data can overtake the RTU. It was skipped, and is asked for now. */
  void establish() {
    established = true;
    if (skipping) {
      askForRewind();
    }
  }

  @Nullable Stall stall() {
    Stall copying = staged == null ? null : staged.stall();
    if (copying != null) {
      return copying;
    }
    Stall.Reason reason = overBudget ? Stall.Reason.OVER_BUDGET : Stall.Reason.NO_RECEIVE;
    return waiting ? new Stall(reason, waitingSince) : null;
  }

  long answered() {
    return answers.answered();
  }

  boolean usesClosedMemory() {
    boolean closedGrant = grant != null && !grant.isOpen();
    return (begun && (closedGrant || (Opcode.isSend(opcode) && !receive.regionsAreOpen())))
        || answers.useClosedGrant();
  }

  boolean answersAreConfirmed() {
    return answers.areConfirmed();
  }

  boolean nextWc(Wc wc, Spans readData, boolean mayCarryData) {
    if (answers.withdrawClosedRead()) {
      refuse(Refusal.ACCESS_DENIED, "a grant was closed while the peer was reading through it");
    }
    if (!answers.next(wc, readData, mayCarryData)) {
      return false;
    }
    wc.credits = receives.credits();

    return true;
  }

  void onTail(int wcSlot) {
    if (!answers.releaseThrough(wcSlot)) {
      violation("a WC tail names a WC that is not outstanding");
    } else if (answers.isDue()) {
      pair.wake();
    }
    if (staged != null) {
      staged.catchUp();
    }
    onRequestsDropped();
    pair.checkClosed();
  }

  /** Takes only what needs no second look, and leaves all else to {@link #onWr}. */
  int onRun(Wr wr, int count, ByteBuffer source, int at) {
    if (answers.isNewTail(wr.wcTail)) {
      onTail(wr.wcTail);
    }
    if (!open || !established || skipping || begun || hasReceive || !unreported.isEmpty()) {
      return 0;
    }
    int most = receives.ready(Math.min(count, answers.roomFrom(wr.slot)));
    Run run = proxy.run;
    if (most == 0
        || !receives.work.peekReceives(run, Math.min(most, pair.completionRoom()), wr.length)) {
      return 0;
    }
    if (!run.region.isMapped()) {
      if (staged == null || !staged.placeRun(run, source, at)) {
        return 0;
      }
    } else if (staged == null || staged.isIdle()) {
      run.fillFrom(source, at);
    } else {
      return 0;
    }
    pair.complete(run);
    receives.work.skip(run.count);
    receives.work.finish(run.count);
    answers.placedRun(run.count);
    proxy.counters.add(Counter.MCM_QP_RECV, run.count);
    countReceived(run.count * run.length);
    return run.count;
  }

  @Nullable Landing onWr(Wr wr, Spans target) {
    if (answers.isNewTail(wr.wcTail)) {
      onTail(wr.wcTail);
    }
    // While skipping, WRs that were already on their way all have later slots.
    if (!open || (skipping && (waiting || !established || !answers.isNextWr(wr.slot)))) {
      return null;
    }
    skipping = false;
    if (!answers.isNextWr(wr.slot)) {
      return violation("a WR came out of turn");
    }
    if (!isWellFormed(wr)) {
      return violation("a WR does not fit the request that it is part of");
    }
    if (!hasHeadroom(wr) || (wr.first ? !begin(wr) : !mayContinue())) {
      return null;
    }
    landingBytes = wr.length;
    landingLast = wr.last;
    target.clear();
    if (staged != null && staged.takes(wr, receive, grant)) {
      return stage(staged, wr, target);
    } else if (Opcode.isSend(opcode)) {
      receive.addRange(placedBytes, wr.length, target);
    } else if (Opcode.isAtomic(opcode)) {
      answers.oweValue(applyAtomic(wr));
    } else if (opcode == Opcode.READ) {
      answers.oweData(grant, offset + placedBytes, wr.length, placedBytes);
    } else if (grant != null) {
      target.add(grant.memory(), offset + placedBytes, wr.length);
      if (wr.last) {
        target.landLastByteLast();
      }
    }
    return this;
  }

  @Override
  public boolean mayContinue() {
    if (open && grant != null && !grant.isOpen()) {
      refuse(Refusal.ACCESS_DENIED, "a grant was closed while the peer was using it");
    } else if (open && hasReceive && Opcode.isSend(opcode) && !receive.regionsAreOpen()) {
      refuseClosedReceive();
    }
    return open;
  }

  @Override
  public void landed() {
    if (staged != null) {
      staged.onLanded(opcode, receive, grant, offset, placedBytes);
    }
    placedBytes += landingBytes;
    answers.placedOne();
    if (!Opcode.carriesData(opcode)) {
      pair.wake();
    } else {
      countReceived(landingBytes);
    }
    if (landingLast) {
      begun = false;
      if (Opcode.takesReceive(opcode)) {
        finishReceive();
      }
    }
  }

  void onReceivePosted() {
    receives.work.fetchReceive(receive);
    hasReceive = true;
    onWaitOver();
  }

  void onWaitOver() {
    waiting = false;
    askForRewind();
  }

  /** Forgets a WR that had only begun to land. Its receive stays set aside. */
  Progress pause(long answered) {
    if (begun && placedBytes == 0) {
      begun = false;
      cutWr = answers.placed() + 1;
    }
    if (staged != null) {
      staged.cancelLanding();
    }
    skipping &= waiting || !established;
    answers.cancelSignal();
    int withdrawn = answers.bytesBeforeWithdrawn();
    int bytes = withdrawn >= 0 ? withdrawn : begun ? placedBytes : 0;
    return new Progress(answers.placed(), bytes, isPartial(), skipping, answered);
  }

  void resume(long answered) {
    if (!answers.repeatAfter(answered)) {
      violation("it resumed from a WR that is not outstanding");
    }
    if (staged != null) {
      staged.catchUp();
    }
    onRequestsDropped();
    pair.checkClosed();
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
  void stop() {
    open = false;
    overBudget = false;
    if (waiting) {
      waiting = false;
      receives.stopWaiting(this);
      if (staged != null) {
        staged.stopWaiting();
      }
    }
  }

  /** Fails the receive in hand and, unless they are shared, all that are posted. */
  Ending flush(Cause cause, boolean ownsReceives) {
    stop();
    ended = true;
    failReceive(WcStatus.FLUSHED);
    if (ownsReceives) {
      flushing = true;
      receives.work.freeze();
    }
    answers.close();
    onRequestsDropped();
    if (staged != null) {
      staged.close();
    }
    long placed = answers.areAllInEffect() ? answers.placed() : Ending.UNKNOWN;
    return new Ending(cause, placed, isPartial());
  }

  /** Reports finished receives, as far as the completion queue has room. True if none is left. */
  boolean report() {
    while (true) {
      if (unreported.isEmpty() && flushing && receives.work.waiting() > 0) {
        receives.work.fetchReceive(receive);
        receive.fail(WcStatus.FLUSHED, false);
        reportLater();
      }
      Request request = unreported.first();
      // A failure waits for the end, which is when the client learns its cause.
      if (request == null
          || (request.status != WcStatus.SUCCESS && !ended)
          || isInDoubt(request.lastWr)
          || !pair.complete(request)) {
        return request == null;
      }
      unreported.dropFirst(proxy.pool);
      onRequestsDropped();
      receives.work.finish(1);
    }
  }

  /** After a flush: forgets what has not been reported. */
  void close() {
    while (!unreported.isEmpty()) {
      unreported.dropFirst(proxy.pool);
      receives.work.finish(1);
    }
    headroom.release();
  }

  private int requestsHeld() {
    return unreported.size() + answers.resultsKept();
  }

  /** A WR can leave a result or a completion behind, unless it is a plain write's. */
  private boolean hasHeadroom(Wr wr) {
    if (wr.opcode == Opcode.WRITE || headroom.reach(requestsHeld() + 1)) {
      return true;
    }
    overBudget = true;
    hold("its client's share of the requests in flight");
    return false;
  }

  private void onRequestsDropped() {
    if (overBudget && requestsHeld() <= headroom.size() / 2) {
      overBudget = false;
      onWaitOver();
    }
    if (requestsHeld() == 0) {
      headroom.release();
    }
  }

  private void countReceived(int bytes) {
    proxy.counters.add(Counter.BYTES_IN, bytes);
    pair.receivedBytes += bytes;
    pair.wakeLazily();
  }

  private boolean isPartial() {
    return begun || cutWr == answers.placed() + 1;
  }

  private boolean isWellFormed(Wr wr) {
    if (wr.first == begun || (begun && wr.opcode != opcode)) {
      return false;
    }
    int left = wr.first ? wr.total : total - placedBytes;
    return left <= Limits.MAX_MESSAGE_BYTES
        && (wr.last ? wr.length == left : wr.length > 0 && wr.length < left)
        && (left == 0 || !Opcode.isAtomic(wr.opcode));
  }

  private boolean begin(Wr wr) {
    if (!established) {
      skipping = true;
      return false;
    }
    opcode = wr.opcode;
    total = wr.total;
    immediate = wr.immediate;
    placedBytes = 0;
    if (grant != null) {
      grant = null;
    }
    begun =
        (Opcode.isSend(opcode) || findGrant(wr)) && (!Opcode.takesReceive(opcode) || findReceive());
    return begun;
  }

  private boolean findGrant(Wr wr) {
    boolean atomic = Opcode.isAtomic(opcode);
    int length = atomic ? Long.BYTES : total;
    if (length == 0) {
      return true;
    }
    int right =
        atomic ? Mix.RIGHT_ATOMIC : opcode == Opcode.READ ? Mix.RIGHT_READ : Mix.RIGHT_WRITE;
    Grant found = memory.grant(wr.key, zone);
    if (found == null) {
      return refuse(
          Refusal.ACCESS_DENIED, "the peer used a key that is wrong, closed or of another zone");
    }
    if (!found.allows(right)) {
      return refuse(
          Refusal.ACCESS_DENIED, "the peer's request needs a right that its grant does not give");
    }
    offset = found.locate(wr.remoteAddress, length);
    if (offset < 0) {
      return refuse(Refusal.ACCESS_DENIED, "the peer's request reaches outside its grant");
    }
    if (atomic && offset % Long.BYTES != 0) {
      return refuse(
          Refusal.MISALIGNED, "the peer's atomic is not at a multiple of 8 in the region");
    }
    grant = found;
    return true;
  }

  private boolean findReceive() {
    hasReceive = hasReceive || receives.take(receive);
    if (!hasReceive) {
      proxy.counters.increment(Counter.RECEIVE_STALLS);
      hold("a receive");
      receives.await(this);
      return false;
    }

    if (!Opcode.isSend(opcode)) {
      return true;
    }
    if (receive.status != WcStatus.SUCCESS || !receive.regionsAreOpen()) {
      return refuseClosedReceive();
    }
    if (total > receive.length) {
      String text =
          "a message of %d bytes met a receive of %d: post larger receives"
              .formatted(total, receive.length);
      failReceive(WcStatus.LOCAL_LENGTH);
      return refuse(Refusal.RECEIVE_TOO_SMALL, text);
    }
    return true;
  }

  private @Nullable Landing stage(StagedIn staging, Wr wr, Spans target) {
    if (wr.length > Limits.MAX_STAGED_BYTES) {
      return violation("a WR for registered memory has over 4 MiB");
    }
    if (staging.place(wr, placedBytes, grant, target)) {
      return this;
    }
    begun = !wr.first;
    hold("its program's copies");
    return null;
  }

  private void hold(String awaited) {
    skipping = true;
    waiting = true;
    waitingSince = proxy.timers.now();
    pair.logStall(awaited);
    answers.signal(Wc.HELD);
    pair.wakeLazily();
  }

  private long applyAtomic(Wr wr) {
    ByteBuffer window = Objects.requireNonNull(grant).memory().window(offset);
    return opcode == Opcode.FETCH_AND_ADD
        ? (long) WORD.getAndAdd(window, Memory.index(offset), wr.operand)
        : (long) WORD.compareAndExchange(window, Memory.index(offset), wr.operand, wr.swap);
  }

  private void finishReceive() {
    proxy.counters.increment(Counter.MCM_QP_RECV);
    hasReceive = false;
    if (opcode != Opcode.SEND) {
      receive.opcode = Opcode.isSend(opcode) ? Opcode.RECEIVE : CompletionSlot.KIND_RECEIVE_WRITE;
      receive.status = WcStatus.SUCCESS;
      receive.completionFlags = CompletionSlot.HAS_IMMEDIATE;
    }
    receive.length = opcode == Opcode.WRITE_WITH_IMM ? earlierBytes + total : total;
    receive.value = opcode == Opcode.SEND ? 0 : immediate;
    if (unreported.isEmpty() && !isInDoubt(answers.placed()) && pair.complete(receive)) {
      receives.work.finish(1);
    } else {
      reportLater();
    }
  }

  private void failReceive(int status) {
    if (hasReceive) {
      hasReceive = false;
      receive.fail(status, isPartial());
      reportLater();
    }
  }

  private void reportLater() {
    Request finished = proxy.pool.take().copyOutcome(receive);
    finished.lastWr = answers.placed();
    unreported.add(finished);
  }

  private boolean isInDoubt(long wr) {
    return staged != null && staged.doubts(wr);
  }

  private void askForRewind() {
    answers.signal(Wc.REWIND);
    pair.wake();
  }

  private boolean refuseClosedReceive() {
    failReceive(WcStatus.LOCAL_PROTECTION);
    return refuse(
        Refusal.MEMORY_GONE,
        "a message came for a receive whose region has been closed: keep a region open until its"
            + " requests end");
  }

  private boolean refuse(Refusal refusal, String text) {
    proxy.counters.increment(Counter.REQUESTS_REFUSED);
    stop();
    answers.refuse(refusal.status, isPartial());
    pair.onRefused(refusal.cause, text);
    return false;
  }

  private @Nullable Landing violation(String rule) {
    stop();
    pair.peerBrokeRule(rule);
    return null;
  }
}
