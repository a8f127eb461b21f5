package io.mpxyd.daemon.proxy.in;

import io.mpxyd.daemon.fabric.Run;
import io.mpxyd.daemon.memory.Grant;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.proxy.pair.PairState;
import io.mpxyd.daemon.proxy.queue.Chain;
import io.mpxyd.daemon.proxy.queue.Pool;
import io.mpxyd.daemon.proxy.staging.Piece;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.RingIndex;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mcm.Wr;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The WCs that proxy-in owes. Each READ segment and atomic gets its own; one more acknowledges all
 * the rest, and carries any hold, rewind or refusal.
 */
final class Answers {

  private final PairState pair;

  /** Each is kept until the WC tail passes it, in case a link is cut and it must go again. */
  private final Chain<Answer> results;

  private @Nullable Answer unsent;

  /** The head counts WRs placed, and the tail those answered. */
  private RingIndex wrs = new RingIndex(1);

  private RingIndex wcs = new RingIndex(1);
  private int flags;
  private int status;
  private int refusalFlags;
  private boolean refusalDue;
  private boolean closed;
  private int bytesBeforeWithdrawn = -1;

  /** WRs after this count are placed in staging, and wait for the client to copy them. */
  private long answerable = Long.MAX_VALUE;

  /** The newest WR whose READ data has been counted, as a cut can make it go twice. */
  private long counted;

  Answers(PairState pair, Pool<Answer> pool) {
    results = new Chain<>(pool);

    this.pair = pair;
  }

  void open(int ourWrEnd, int theirWcEnd) {
    wrs = new RingIndex(ourWrEnd);
    wcs = new RingIndex(theirWcEnd);
  }

  boolean isNextWr(int slot) {
    return slot == wrs.nextSlot() && !wrs.isFull();
  }

  void placedOne() {
    wrs.take();
  }

  /** How many WRs may come in a row, from that slot on. */
  int roomFrom(int slot) {
    return slot == wrs.nextSlot() ? wrs.roomInARow() : 0;
  }

  void placedRun(int count) {
    wrs.take(count);
  }

  int resultsKept() {
    return results.size();
  }

  long placed() {
    return wrs.head();
  }

  long answered() {
    return wrs.tail();
  }

  boolean isNewTail(int wcSlot) {
    return wcSlot != wcs.tailSlot();
  }

  boolean releaseThrough(int wcSlot) {
    if (!wcs.releaseThrough(wcSlot)) {
      return false;
    }
    for (Answer kept = results.first();
        kept != null && kept != unsent && kept.wc <= wcs.tail();
        kept = results.first()) {
      results.dropFirst();
    }
    return true;
  }

  /** Starts the WC ring afresh, and owes again all that follows that WR. False if it is absurd. */
  boolean repeatAfter(long answered) {
    if (answered > wrs.tail() || answered < Math.max(0, wrs.head() - wrs.end())) {
      return false;
    }
    for (Answer kept = results.first();
        kept != null && kept.wr <= answered;
        kept = results.first()) {
      results.dropFirst();
    }
    unsent = results.first();
    refusalDue = status != WcStatus.SUCCESS;
    wrs.releaseTo(answered);
    wcs = new RingIndex(wcs.end());
    return true;
  }

  void cancelSignal() {
    flags = 0;
  }

  /** For the WR being placed. There is no grant if the READ is empty. */
  void oweData(@Nullable Grant grant, long offset, int length, int earlierBytes) {
    Answer answer = owe(Opcode.READ, grant);
    answer.earlierBytes = earlierBytes;
    answer.offset = offset;
    answer.length = length;
  }

  /** For the WR being placed. */
  void oweValue(long value) {
    owe(Opcode.FETCH_AND_ADD, null).value = value;
  }

  /** For the WR being placed: a READ, with its grant, or an atomic. */
  void oweStaged(int opcode, @Nullable Grant grant, Piece piece, int earlierBytes) {
    Answer answer = owe(opcode, grant);
    answer.earlierBytes = earlierBytes;
    answer.piece = piece;
    answer.length = piece.length;
  }

  void answerOnlyThrough(long wr) {
    answerable = wr;
  }

  /** Whether all that has been placed has taken effect. */
  boolean areAllInEffect() {
    return answerable >= wrs.head();
  }

  /** The count of the oldest WR whose result is still kept. */
  long neededFrom() {
    Answer oldest = results.first();
    return oldest == null ? Long.MAX_VALUE : oldest.wr;
  }

  /** A later signal replaces one that has not gone yet. */
  void signal(int flag) {
    flags = flag;
  }

  void refuse(int wcStatus, boolean partial) {
    status = wcStatus;
    refusalFlags = partial ? Wc.PARTIAL : 0;
    refusalDue = true;
  }

  /** Whether the peer is known to have all that a DREQ's count of placed WRs could not tell it. */
  boolean areConfirmed() {
    return results.isEmpty() && status == WcStatus.SUCCESS && areAllInEffect();
  }

  /** Whether READ data that the peer has not confirmed is in a grant that is now closed. */
  boolean useClosedGrant() {
    for (Answer sent = results.first(); sent != null && sent != unsent; sent = sent.next()) {
      if (sent.grant != null && !sent.grant.isOpen()) {
        return true;
      }
    }
    return false;
  }

  boolean isDue() {
    if (!areAllInEffect()) {
      return !closed && wrs.tail() < answerable;
    }
    return !closed && (nextResult() != null || refusalDue || flags != 0 || wrs.outstanding() > 0);
  }

  boolean isResultDue() {
    return nextResult() != null && isDue() && !wcs.isFull();
  }

  /** If the next answer needs a closed grant, takes back that READ and the READs after it. */
  boolean withdrawClosedRead() {
    Answer answer = nextResult();
    if (answer == null || answer.grant == null || answer.grant.isOpen()) {
      return false;
    }
    withdrawFrom(answer.wr, answer.earlierBytes);
    return true;
  }

  /** Takes back that WR, which follows so many bytes of its request, and all after it. */
  void withdrawFrom(long wr, int earlierBytes) {
    wrs.retractTo(wr - 1);
    bytesBeforeWithdrawn = earlierBytes;
  }

  /** How much of its request came before the segment that was taken back; -1 if none was. */
  int bytesBeforeWithdrawn() {
    return bytesBeforeWithdrawn;
  }

  boolean next(Wc wc, Spans readData, boolean mayCarryData) {
    Answer answer = nextResult();
    if (!isDue() || wcs.isFull() || (answer != null && !mayCarryData)) {
      return false;
    }
    wc.slot = wcs.take();
    wc.status = WcStatus.SUCCESS;
    wc.length = 0;
    readData.clear();
    if (answer == null && !areAllInEffect()) {
      wrs.releaseTo(answerable);
      wc.flags = 0;
    } else if (answer == null) {
      wrs.releaseTo(wrs.head());
      wc.flags = refusalDue ? refusalFlags : flags;
      wc.status = refusalDue ? status : WcStatus.SUCCESS;
      flags = 0;
      refusalDue = false;
    } else {
      wrs.releaseTo(answer.wr);
      describe(answer, wc, readData);
      answer.wc = wcs.head();
      unsent = answer.next();
    }
    wc.wrTail = wrs.tailSlot();
    return true;
  }

  /**
   * Takes the next results, while they are short, of consecutive WRs and in open, mapped grants.
   */
  boolean nextRun(Run run, int maxLength, int maxBytes) {
    if (!isResultDue()) {
      return false;
    }
    long first = Objects.requireNonNull(unsent).wr;
    run.slot = wcs.nextSlot();
    run.tail = wrs.slotOf(first);
    int most = Math.min(Wr.MAX_RUN, Math.min(wcs.roomInARow(), wrs.end() + 1 - run.tail));
    run.clear();
    int count = 0;
    int bytesLeft = maxBytes;
    for (Answer answer = nextResult(); answer != null && count < most; answer = nextResult()) {
      Grant grant = answer.grant;
      bytesLeft -= answer.length + Run.HEADER_BYTES;
      if (!answer.isRead
          || answer.piece != null
          || grant == null
          || !grant.isOpen()
          || answer.wr != first + count
          || answer.wr <= counted
          || answer.length == 0
          || answer.length > maxLength
          || (bytesLeft < 0 && count > 0)) {
        break;
      }
      run.addResult(grant.memory(), answer.offset, answer.length);
      answer.wc = wcs.head() + ++count;
      unsent = answer.next();
    }
    if (count > 0) {
      wcs.take(count);
      wrs.releaseTo(first + count - 1);
      countServed(wrs.tail(), run.bytes(0, count));
    }
    return count > 0;
  }

  void close() {
    closed = true;
    unsent = null;
    results.dropAll();
  }

  /** Answers to WRs that have been taken back stay in the list, but are not owed. */
  private @Nullable Answer nextResult() {
    return unsent != null && unsent.wr <= Math.min(wrs.head(), answerable) ? unsent : null;
  }

  private Answer owe(int opcode, @Nullable Grant grant) {
    Answer answer = results.add();
    answer.isRead = opcode == Opcode.READ;
    answer.grant = grant;
    answer.piece = null;
    answer.wr = wrs.head() + 1;

    if (unsent == null) {
      unsent = answer;
    }
    return answer;
  }

  private void describe(Answer answer, Wc wc, Spans readData) {
    if (!answer.isRead) {
      wc.flags = Wc.VALUE;
      wc.value = answer.piece == null ? answer.value : answer.piece.word();
      return;
    }
    wc.flags = Wc.DATA;
    wc.length = answer.length;
    if (answer.piece != null) {
      answer.piece.addRange(0, answer.length, readData);
    } else if (answer.grant != null) {
      readData.add(answer.grant.memory(), answer.offset, answer.length);
    }
    if (answer.wr > counted) {
      countServed(answer.wr, answer.length);
    }
  }

  private void countServed(long throughWr, int bytes) {
    counted = throughWr;
    pair.countSent(bytes);
    pair.tally.servedBytes += bytes;
  }
}
