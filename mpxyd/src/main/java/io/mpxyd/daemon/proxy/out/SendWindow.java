package io.mpxyd.daemon.proxy.out;

import io.mpxyd.daemon.proxy.queue.Reporter;
import io.mpxyd.daemon.proxy.queue.Request;
import io.mpxyd.daemon.proxy.queue.WorkQueue;
import io.mpxyd.daemon.proxy.ring.Headroom;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.RingIndex;
import io.mpxyd.protocol.mcm.WcStatus;
import java.util.function.IntPredicate;

/**
 * The requests that proxy-out holds, by position. They lie in an array and are filled in again in
 * place: following a linked list of thousands cost a cache miss at each step. The array is borrowed
 * from the pool only while there are any.
 */
final class SendWindow {
  private static final Request[] NONE = new Request[0];

  final SegmentStarts segmentStarts = new SegmentStarts();
  private final RequestArrays pool;
  private final Headroom headroom;
  private Request[] requests = NONE;

  /** The position that was put at index 0, so that a few requests at a time stay in cache. */
  private long base;

  private long first;
  private long end;

  /** The length to start with, so that each burst need not grow its array again. */
  private int usualLength = Headroom.OWN;

  SendWindow(RequestArrays pool, Headroom headroom) {
    this.headroom = headroom;
    this.pool = pool;
  }

  long first() {
    return first;
  }

  long end() {
    return end;
  }

  Request get(long position) {
    return requests[(int) (position - base) & (requests.length - 1)];
  }

  /** How many more fit, up to the most, beside those in runs, which may have to be added. */
  int roomFor(int most, int inRuns) {
    int taken = (int) (end - first) + inRuns;
    return headroom.reach(taken + most) ? most : Math.max(0, headroom.size() - taken);
  }

  /** The oldest request's data never waits, as an upstream peer may answer only its last WR. */
  boolean hasRoomForSegment(long position, long oldest, RingIndex wrs) {
    return headroom.reach(wrs.outstanding() / SegmentStarts.PER_REQUEST + 1)
        || (position == oldest && get(position).opcode != Opcode.READ);
  }

  /** No run may be unacknowledged. */
  void releaseIfEmpty() {
    if (first == end) {
      headroom.release();
      segmentStarts.trim();
    }
  }

  /** Returns the request to fill in. There must be room. */
  Request add() {
    if (end - first == requests.length) {
      grow();
    }
    return get(end++);
  }

  /** Whether one in that range, which includes both ends, has been sent from a closed region. */
  boolean useClosedMemory(long from, long to) {
    for (long at = from; at <= to && at < end; at++) {
      Request request = get(at);
      if (request.firstWr != Request.UNSENT && !request.regionsAreOpen()) {
        return true;
      }
    }
    return false;
  }

  /**
   * Forgets the WRs after that count, in a range that includes both ends. Returns the position of
   * the first request that is then not wholly sent.
   */
  long takeBack(long from, long to, long placed) {
    long unsent = to;
    for (long at = Math.min(to, end - 1); at >= from; at--) {
      Request request = get(at);
      if (request.lastWr > placed) {
        request.lastWr = Request.UNSENT;
        unsent = at;
      }
      if (request.firstWr > placed) {
        request.firstWr = Request.UNSENT;
      }
    }
    return unsent;
  }

  /** How much of the oldest request its answered WRs hold, when so much of it has been sent. */
  int bytesAnswered(Request oldest, RingIndex wrs, int sentBytes) {
    if (oldest.firstWr > wrs.tail()) {
      return 0;
    }
    return wrs.outstanding() == 0 ? sentBytes : segmentStarts.get(wrs.tail() + 1);
  }

  /** The request there goes on after so many bytes. False unless it can have been cut there. */
  boolean resumeAt(long position, int bytes, boolean partlyLanded) {
    Request next = position < end ? get(position) : null;
    int limit = next != null && next.firstWr != Request.UNSENT ? next.length : 0;
    boolean possible = limit == 0 ? bytes == 0 : bytes > 0 && bytes < limit;
    if (possible && next != null && partlyLanded) {
      next.markPartlyDelivered();
    }
    return possible;
  }

  /** How many from that position on have a WR out, and such an opcode. */
  int countBegun(long from, IntPredicate opcodes) {
    int count = 0;
    for (long at = from; at < end && get(at).firstWr != Request.UNSENT; at++) {
      count += opcodes.test(get(at).opcode) ? 1 : 0;
    }
    return count;
  }

  /** Completes those before that position, as far as there is room. */
  void report(long settled, Reporter reporter, WorkQueue queue) {
    long next = first;
    for (; next < settled; next++) {
      Request request = get(next);
      if ((request.signalled || request.status != WcStatus.SUCCESS)
          && !reporter.complete(request)) {
        break;
      }
    }
    if (next > first) {
      queue.finish((int) (next - first));
      dropTo(next);
    }
  }

  /**
   * Fails those from that position on. One whose first WR is among so many may have taken effect.
   */
  void flush(long from, long wrsThatMayHaveLanded) {
    for (long at = from; at < end; at++) {
      get(at).fail(WcStatus.FLUSHED, get(at).firstWr <= wrsThatMayHaveLanded);
    }
  }

  /** Forgets the requests before that position. */
  void dropTo(long position) {
    first = position;
    if (first == end && requests.length > 0) {
      usualLength =
          Math.max(requests.length / (end - base > requests.length / 4 ? 1 : 2), Headroom.OWN);
      pool.give(requests);
      requests = NONE;
    }
  }

  private void grow() {
    if (requests.length == 0) {
      headroom.reach(usualLength);
      requests = pool.take(Math.min(usualLength, headroom.size()));
    } else {
      Request[] larger = pool.take(2 * requests.length);
      for (int i = 0; i < requests.length; i++) {
        int at = (int) (first + i - base) & (requests.length - 1);
        Request unused = larger[i];
        larger[i] = requests[at];
        requests[at] = unused;
      }
      pool.give(requests);
      requests = larger;
    }
    base = first;
  }
}
