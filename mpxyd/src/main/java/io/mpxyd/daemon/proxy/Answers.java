package io.mpxyd.daemon.proxy;

import io.mpxyd.daemon.memory.Grant;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.RingIndex;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import org.jspecify.annotations.Nullable;

/**
 * The WCs that proxy-in owes. Each READ segment and atomic gets its own; one more acknowledges all
 * the rest, and carries any hold, rewind or refusal.
 */
final class Answers {
  private final Proxy proxy;
  private final RequestList results = new RequestList();

  /** The head counts WRs placed, and the tail those answered. */
  private RingIndex wrs = new RingIndex(1);

  private RingIndex wcs = new RingIndex(1);
  private int flags;
  private int status;
  private boolean closed;

  Answers(Proxy proxy) {
    this.proxy = proxy;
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

  long placed() {
    return wrs.head();
  }

  boolean isNewTail(int wcSlot) {
    return wcSlot != wcs.tailSlot();
  }

  boolean releaseThrough(int wcSlot) {
    return wcs.releaseThrough(wcSlot);
  }

  /** For the WR being placed. There is no grant if the READ is empty. */
  void oweData(@Nullable Grant grant, long offset, int length) {
    Request answer = owe(Opcode.READ, grant);
    answer.offset = offset;
    answer.length = length;
  }

  /** For the WR being placed. */
  void oweValue(long value) {
    owe(Opcode.FETCH_AND_ADD, null).value = value;
  }

  /** A later signal replaces one that has not gone yet. */
  void signal(int flag) {
    flags = flag;
  }

  void refuse(int wcStatus, boolean partial) {
    status = wcStatus;
    flags = partial ? Wc.PARTIAL : 0;
  }

  /** Whether something is owed that a DREQ's count of placed WRs could not stand in for. */
  boolean owesResults() {
    return !results.isEmpty() || status != WcStatus.SUCCESS;
  }

  boolean isDue() {
    return !closed && (owesResults() || flags != 0 || wrs.outstanding() > 0);
  }

  /** If the next answer needs a closed grant, takes back that READ and the READs after it. */
  boolean withdrawClosedRead() {
    Request answer = results.first();
    if (answer == null || answer.grant == null || answer.grant.isOpen()) {
      return false;
    }
    wrs.retractTo(answer.lastWr - 1);
    results.dropAll(proxy.pool);
    return true;
  }

  boolean next(Wc wc, Spans readData) {
    if (!isDue() || wcs.isFull()) {
      return false;
    }
    wc.slot = wcs.take();
    wc.status = WcStatus.SUCCESS;
    wc.length = 0;
    readData.clear();
    Request answer = results.first();
    if (answer == null) {
      wrs.releaseTo(wrs.head());
      wc.flags = flags;
      wc.status = status;
      flags = 0;
      status = WcStatus.SUCCESS;
    } else {
      wrs.releaseTo(answer.lastWr);
      describe(answer, wc, readData);
      results.dropFirst(proxy.pool);
    }
    wc.wrTail = wrs.tailSlot();
    return true;
  }

  void close() {
    closed = true;
    results.dropAll(proxy.pool);
  }

  private Request owe(int opcode, @Nullable Grant grant) {
    Request answer = proxy.pool.take();
    answer.opcode = opcode;
    answer.grant = grant;
    answer.lastWr = wrs.head() + 1;
    results.add(answer);
    return answer;
  }

  private void describe(Request answer, Wc wc, Spans readData) {
    if (answer.opcode != Opcode.READ) {
      wc.flags = Wc.VALUE;
      wc.value = answer.value;
      return;
    }
    wc.flags = Wc.DATA;
    wc.length = answer.length;
    if (answer.grant != null) {
      readData.add(answer.grant.memory(), answer.offset, answer.length);
      proxy.counters.add(Counter.BYTES_OUT, answer.length);
    }
  }
}
