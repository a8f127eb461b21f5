package io.mpxyd.daemon.proxy.out;

import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.fabric.Run;
import io.mpxyd.daemon.fabric.WorkConnection;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.memory.Zone;
import io.mpxyd.daemon.proxy.pair.PairState;
import io.mpxyd.daemon.proxy.pair.Refusal;
import io.mpxyd.daemon.proxy.queue.Reporter;
import io.mpxyd.daemon.proxy.queue.Request;
import io.mpxyd.daemon.proxy.queue.WorkQueue;
import io.mpxyd.daemon.proxy.ring.Headroom;
import io.mpxyd.daemon.proxy.staging.CopyRing;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Stall;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Ending;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Progress;
import io.mpxyd.protocol.mcm.RingIndex;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mcm.Wr;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A queue pair's sending half: cuts requests into WRs, and finishes them in order by their WCs. */
public final class ProxyOut implements WorkConnection.Sender {
  /** While so many finished requests wait for room in the completion queue, no more are taken. */
  private static final int MOST_UNREPORTED = 256;

  private final PairState pair;
  private final Reporter reporter;
  private final int segmentBytes;
  private final WorkQueue queue;

  /** Oldest first: finished ones that wait to be reported, then sent ones, then rewound ones. */
  private final SendWindow requests;

  /** Newer than all of those. */
  private final SentRuns runs;

  /** The positions of the oldest request that has not finished, and that is not wholly sent. */
  private long unfinished;

  private long sending;
  private int sentBytes;

  private RingIndex wrs = new RingIndex(1);
  private final WcRing wcs = new WcRing();
  private State state = State.UNOPENED;

  private int unansweredReads;
  private int nextFlushStatus = WcStatus.FLUSHED;

  private final Credits credits = new Credits();
  private final SendStalls stalls;
  private final Results results;

  /** Null unless the client registers memory. */
  @Nullable StagedOut staged;

  public ProxyOut(
      PairState pair, WorkQueue queue, Reporter reporter, RequestArrays arrays, int segmentBytes) {
    this.pair = pair;
    this.queue = queue;
    this.reporter = reporter;
    this.segmentBytes = segmentBytes;
    this.results = new Results(this, pair);
    this.stalls = new SendStalls(pair);
    this.requests = new SendWindow(arrays, new Headroom(pair.owner));
    this.runs = new SentRuns(pair, queue, credits, arrays.shapes);
  }

  public void stageThrough(CopyRing ring, Zone zone) {
    staged = new StagedOut(ring, zone, pair, this, requests);
  }

  public void open(int theirWrEnd, int ourWcEnd) {
    wrs = new RingIndex(theirWrEnd);
    wcs.open(ourWcEnd);
    state = State.SENDING;
  }

  /** Whether everything posted has finished, though perhaps not been reported. */
  public boolean isIdle() {
    return settled() == requests.end() && runs.count() == 0 && queue.waiting() == 0;
  }

  public boolean usesClosedMemory() {
    return requests.useClosedMemory(unfinished, sending);
  }

  public int credits() {
    return isOpen() ? credits.ready : 0;
  }

  public @Nullable Stall stall(long linkFullSince) {
    if (!isOpen() || isIdle()) {
      return null;
    }
    Stall copying = staged == null ? null : staged.pieces.stall();
    return copying != null
        ? copying
        : stalls.describe(state == State.HELD, oldest(), linkFullSince, wrs);
  }

  @Override
  public boolean nextRun(Run run, int maxLength, int maxBytes) {
    if (!maySend()
        || queue.waiting() == 0
        || sending != requests.end()
        || (staged != null && !staged.readsHaveLanded())) {
      return false;
    }
    boolean reads = unansweredReads > 0 || queue.nextOpcode() == Opcode.READ;
    int most = Math.min(Math.min(queue.waiting(), Wr.MAX_RUN), wrs.roomInARow());
    int longest = Math.min(maxLength, segmentBytes);
    int bytes = Math.min(maxBytes, pair.room());
    most = pair.awaitsBandwidth() ? 0 : roomFor(most);
    if (!runs.take(run, reads, most, longest, bytes)) {
      return false;
    }
    stalls.beforeWr(wrs);
    run.slot = wrs.nextSlot();
    run.tail = wcs.takeTail();
    wrs.take(run.count);
    unansweredReads += reads ? run.count : 0;
    return true;
  }

  @Override
  public boolean nextWr(Wr wr, Spans source, int maxBytes) {
    if (!maySend()) {
      return false;
    }
    if (wrs.isFull()) {
      if (sending < requests.end() || queue.waiting() > 0) {
        stalls.onRingFull(wrs);
      }
      return false;
    }
    if (sending == requests.end() && (runMustWait() || pair.awaitsBandwidth() || !fetch())) {
      return false;
    }
    Request request = requests.get(sending);
    if (!isSound(request)
        || (sentBytes > 0 && !requests.hasRoomForSegment(sending, unfinished, wrs))) {
      return false;
    }
    int most = Math.min(Math.min(maxBytes, Limits.MAX_STAGED_BYTES), segmentBytes);
    most = Math.min(most, pair.room());
    if (most == 0) {
      return false;
    }
    if (staged != null) {
      most = staged.prepare(sending, sentBytes, most, unansweredReads > 0);
    }
    wr.first = request.firstWr == Request.UNSENT;
    if (most < 0 || (wr.first && !begin(request, wr))) {
      return false;
    }
    wr.opcode = request.opcode;
    wr.length = Math.min(request.length - sentBytes, most);
    stalls.beforeWr(wrs);
    wr.slot = wrs.take();
    wr.wcTail = wcs.takeTail();
    source.clear();
    if (staged != null && request.isStaged()) {
      staged.onSent(wr, wrs.head(), source);
    } else if (Opcode.carriesData(request.opcode)) {
      request.addRange(sentBytes, wr.length, source);
    }
    if (!wr.first) {
      requests.segmentStarts.put(wrs.head(), sentBytes, wrs.tail());
    }
    pair.onAsked(wr.opcode, wr.first ? 1 : 0, wr.length);
    sentBytes += wr.length;
    wr.last = sentBytes == request.length;
    if (wr.last) {
      request.lastWr = wrs.head();
      sending++;
      sentBytes = 0;
    }
    return true;
  }

  /** Takes the next posted request into the window. False if there is none, or no room. */
  boolean fetch() {
    if (queue.waiting() == 0 || roomFor(1) == 0) {
      return false;
    }
    spellOutRuns();
    Request fetched = requests.add();
    queue.fetchSend(fetched);
    pair.countRequests(fetched.opcode, 1);
    return true;
  }

  @Override
  public int nextTail() {
    return isOpen() && wcs.isTailDue() ? wcs.takeTail() : -1;
  }

  /** Takes only what needs no second look, and leaves all else to {@link #onWc}. */
  @Override
  public int onResults(Run run, int from) {
    if (!isOpen()
        || runs.reads() != wrs.outstanding()
        || wrs.slotOf(wrs.tail() + 1) != run.tail + from
        || unfinished != requests.end()
        || !reportFinished()) {
      return 0;
    }
    int inARow = Math.min(wcs.roomFrom(run.slot + from), wrs.end() + 1 - (run.tail + from));
    int most = Math.min(Math.min(run.count - from, runs.reads()), inARow);
    int landed = runs.land(run, from, most, reporter);
    if (landed > 0) {
      wrs.releaseTo(wrs.tail() + landed);
      wcs.takeResults(landed);
      unansweredReads -= landed;
      credits.ready = run.credits;
      stalls.onProgress();
      progressed();
    }
    return landed;
  }

  @Override
  public @Nullable Landing onWc(Wc wc, Spans readTarget) {
    if (!isOpen()) {
      return null;
    }
    if (!wcs.isNext(wc.slot)) {
      return violation("a WC came out of turn");
    }
    long answered = wrs.countOf(wc.wrTail);
    if (answered < 0 || (wc.has(Wc.DATA) && answered == wrs.tail())) {
      return violation("a WC answers a WR that is not outstanding");
    }
    if (wc.isPlainResult()) {
      spellOutRunsThrough(answered);
    } else if (wc.flags != 0 || wc.status != WcStatus.SUCCESS) {
      spellOutRuns();
    }
    // A WC with data counts only once that has landed: until then the peer must keep it.
    if (wc.has(Wc.DATA)) {
      wrs.releaseTo(answered - 1);
    } else {
      wrs.releaseTo(answered);
      wcs.take(wc.has(Wc.VALUE));
    }
    stalls.onProgress();
    long finishedBefore = unfinished;
    credits.ready = wc.credits;
    finishDataRequestsThrough(wrs.tail());
    finishRuns();
    Landing landing = null;
    if (wc.has(Wc.DATA)) {
      landing = results.onReadData(wc, readTarget);
    } else if (wc.has(Wc.VALUE)) {
      finish(results.onAtomicValue(wc) ? 1 : 0);
    } else if (unfinished < requests.end() && requests.get(unfinished).lastWr <= wrs.tail()) {
      violation("a READ or an atomic was acknowledged without its result");
    } else if (wc.status != WcStatus.SUCCESS) {
      onRefusal(wc);
    } else if (wc.has(Wc.HELD | Wc.REWIND)) {
      rewind(wc);
    }
    if (landing == null || unfinished != finishedBefore) { // Else its landing does it.
      progressed();
    }
    return landing;
  }

  /** That of the next WR, which may be its READ's last. */
  void onDataLanded(boolean last) {
    wrs.releaseTo(wrs.tail() + 1);
    wcs.take(true);
    if (last) {
      unansweredReads--;
      finish(1);
    }
    progressed();
  }

  /** For how many WRs the whole answer has come. */
  public long answered() {
    return wrs.tail();
  }

  /** How many WRs have gone, and not been taken back. */
  public long sent() {
    return wrs.head();
  }

  public void resume(Progress theirs) {
    if (!isOpen()) {
      return;
    }
    if (theirs.placed() < wrs.tail() || theirs.placed() > wrs.head()) {
      violation("it resumed from a WR that is not outstanding");
      return;
    }
    spellOutRuns();
    wcs.restart();
    rewindTo(theirs.placed(), theirs.placedBytes(), theirs.held());
    if (!requests.resumeAt(sending, sentBytes, theirs.partial())) {
      violation("it resumed from a byte that was never sent");
    }
  }

  /** Finishes what the peer's ending, if any, says has landed. Returns whether any is left. */
  public boolean finishPlaced(@Nullable Ending theirs) {
    spellOutRuns();
    if (isOpen() && theirs != null && theirs.isWithin(wrs.head())) {
      finishDataRequestsThrough(theirs.placed());
    }
    queue.freeze();
    return oldest() != null || queue.waiting() > 0;
  }

  /**
   * Fails the rest too, the oldest with that status. Returns whether any got other than FLUSHED.
   */
  public boolean flush(@Nullable Ending theirs, int firstStatus) {
    boolean failed = finishPlaced(theirs) && firstStatus != WcStatus.FLUSHED;
    if (failed && oldest() != null) {
      requests.get(unfinished++).failUnlessFaulty(firstStatus);
    } else if (failed) {
      nextFlushStatus = firstStatus;
    }
    flushRest(isOpen() && theirs != null ? theirs.mayHaveLanded(wrs.head()) : wrs.head());
    if (staged != null) {
      staged.pieces.close();
    }
    return failed;
  }

  /** Reports finished requests, as far as the completion queue has room. True if none is left. */
  public boolean report() {
    boolean blocked = !reportFinished();
    boolean flushes = state == State.FLUSHING && pair.phase != PairState.Phase.ORPHANED;
    while (flushes && !blocked && queue.waiting() > 0) {
      Request unsent = requests.add();
      queue.fetchSend(unsent);
      unsent.fail(nextFlushStatus, false);
      nextFlushStatus = WcStatus.FLUSHED;
      unfinished++;
      sending++;
      blocked = !reportFinished();
    }
    queue.setBlocked(blocked && reporter.awaitsRoom());
    if (runs.count() == 0) {
      runs.dropShapes();
      requests.releaseIfEmpty();
    }
    return requests.first() == requests.end();
  }

  public void close() {

    requests.dropTo(requests.end());
    requests.releaseIfEmpty();
    runs.dropShapes();
    queue.close();
  }

  /** How many more may be taken, up to the most. A pair that is closing sends all that it can. */
  private int roomFor(int most) {
    boolean blocked =
        unfinished - requests.first() >= MOST_UNREPORTED && pair.phase != PairState.Phase.DRAINING;
    return blocked ? 0 : requests.roomFor(most, runs.count());
  }

  /** The end of the finished requests, less any whose copies can still fail. */
  private long settled() {
    return staged == null ? unfinished : Math.min(unfinished, staged.pieces.doubts.from());
  }

  private boolean reportFinished() {
    requests.report(settled(), reporter, queue);
    return requests.first() == unfinished;
  }

  private boolean maySend() {
    return state == State.SENDING && pair.failure == null;
  }

  boolean isOpen() {
    return state == State.SENDING || state == State.HELD;
  }

  @Nullable Request oldest() {
    return unfinished < requests.end() ? requests.get(unfinished) : null;
  }

  /** A faulty request fails only once it is the oldest, so that earlier ones keep their success. */
  private boolean isSound(Request request) {
    if (request.status == WcStatus.SUCCESS && request.regionsAreOpen()) {
      return true;
    }
    if (sending == unfinished) {
      failLocally();
    }
    return false;
  }

  private boolean begin(Request request, Wr wr) {
    // The peer reads its memory as late as it can, so a later write could change what a READ sees.
    if (unansweredReads > 0 && request.opcode != Opcode.READ) {
      return false;
    }
    if (Opcode.takesReceive(request.opcode)) {
      if (credits.left() == 0) {
        return false;
      }
      credits.used++;
    } else if (request.opcode == Opcode.READ) {
      unansweredReads++;
    }
    request.firstWr = wrs.head() + 1;
    request.describe(wr);
    return true;
  }

  /** Fetching the next request would only cost the runs their short form. */
  private boolean runMustWait() {
    if (runs.count() == 0) {
      return false;
    }
    int next = queue.nextOpcode();
    return (unansweredReads > 0 && next != Opcode.READ)
        || (credits.left() == 0 && Opcode.takesReceive(next));
  }

  private void spellOutRuns() {
    spellOutRunsThrough(wrs.head());
  }

  private void spellOutRunsThrough(long wr) {
    int many = runs.count() - (int) (wrs.head() - wr);
    if (many > 0) {
      runs.spellOut(many, requests, wrs.head());
      sending = requests.end();
    }
  }

  private void finishRuns() {
    int acknowledged = runs.count() - wrs.outstanding();
    if (acknowledged <= 0) {
      return;
    }
    if (unfinished == requests.end() && reportFinished()) {
      acknowledged -= runs.finish(acknowledged, reporter);
    }
    if (acknowledged > 0) {
      spellOutRuns();
      finishDataRequestsThrough(wrs.tail());
    }
  }

  private void progressed() {
    if (staged != null) {
      staged.pieces.freeThrough(wrs.tail());
    }
    report();
    pair.onProgress();
    if (sending < requests.end() || queue.waiting() > 0) {
      pair.lane.wake();
    } else if (wcs.isTailDue()) {
      pair.lane.wakeLazily();
    }
  }

  private void finishDataRequestsThrough(long wr) {
    long bytes = 0;
    int receivesTaken = 0;
    long next = unfinished;
    for (; next < sending; next++) {
      Request request = requests.get(next);
      if (request.lastWr > wr || !Opcode.carriesData(request.opcode)) {
        break;
      }
      receivesTaken += Opcode.takesReceive(request.opcode) ? 1 : 0;
      bytes += request.length;
    }
    credits.used -= receivesTaken;
    pair.countSent(bytes);
    finish(next - unfinished);
  }

  private void finish(long count) {
    pair.counters.add(Counter.REQUESTS_DONE, count);
    unfinished += count;
  }

  private void onRefusal(Wc wc) {
    Request request = oldest();
    Optional<Refusal> refusal =
        request == null ? Optional.empty() : Refusal.of(wc.status, request.opcode);
    if (request == null || refusal.isEmpty()) {
      violation("a WC has an unknown status, or refuses a request that was not sent");
      return;
    }
    request.fail(
        refusal.get().status, wc.has(Wc.PARTIAL | Wc.GOES_ON) || request.firstWr <= wrs.tail());
    unfinished++;
    flushRest(wc.has(Wc.GOES_ON) ? wrs.head() : wrs.tail());
    pair.fail(refusal.get().cause, refusal.get().explainToSender(request.length));
  }

  private void rewind(Wc wc) {
    Request oldest = oldest();
    if (oldest == null) {
      violation("a rewind does not start at an unanswered request");
      return;
    }
    if (state != State.HELD) {
      pair.counters.increment(Counter.REWINDS);
    }
    rewindTo(wrs.tail(), requests.bytesAnswered(oldest, wrs, sentBytes), wc.has(Wc.HELD));
    if (pair.terms != null) {
      pair.terms.onRewind(wc.has(Wc.HELD) ? wc.rnrTimer : 0);
    }
  }

  /** Takes back the WRs after that count. A request that they cut goes on after its first bytes. */
  private void rewindTo(long placed, int placedBytes, boolean andWait) {
    sending = requests.takeBack(unfinished, sending, placed);
    credits.used = requests.countBegun(unfinished, Opcode::takesReceive);
    unansweredReads = requests.countBegun(unfinished, opcode -> opcode == Opcode.READ);
    if (staged != null) {
      staged.rewindTo(placed);
    }
    wrs.retractTo(placed);
    sentBytes = placedBytes;
    state = andWait ? State.HELD : State.SENDING;
    stalls.onHeld();
  }

  void failLocally() {
    String fault = staged == null ? null : staged.faultOf(unfinished);
    Request oldest = requests.get(unfinished++);
    oldest.failUnlessFaulty(WcStatus.LOCAL_PROTECTION);
    flushRest(wrs.head());
    pair.fail(Cause.REGION_CLOSED, "a request needed " + (fault == null ? oldest.lack() : fault));
  }

  /** A request whose first WR is among the first so many may have taken effect. */
  void flushRest(long wrsThatMayHaveLanded) {
    pair.lane.awaitMovers();
    spellOutRuns();
    requests.flush(unfinished, wrsThatMayHaveLanded);
    unfinished = requests.end();
    sending = unfinished;
    state = State.FLUSHING;
    queue.freeze();
  }

  @Nullable Landing violation(String rule) {
    flushRest(wrs.head());
    pair.peerBrokeRule(rule);
    return null;
  }
}
