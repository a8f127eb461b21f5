package io.mpxyd.daemon.proxy.out;

import io.mpxyd.daemon.fabric.Run;
import io.mpxyd.daemon.proxy.pair.PairState;
import io.mpxyd.daemon.proxy.queue.Reporter;
import io.mpxyd.daemon.proxy.queue.Request;
import io.mpxyd.daemon.proxy.queue.WorkQueue;
import io.mpxyd.daemon.proxy.ring.Headroom;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mcm.Opcode;

/**
 * The requests that went in runs and are not yet answered. They are proxy-out's newest, with one WR
 * each, and it keeps only their kinds and lengths: their slots stay theirs until they finish, and
 * are read again if they are needed. A client that rewrites one changes only which of its own bytes
 * are used, and what it is told.
 */
final class SentRuns {
  /** A shape is an opcode above a length. */
  private static final int LENGTH_BITS = 13;

  private static final int LONGEST = (1 << LENGTH_BITS) - 1;

  /** So many shapes take no more heap than one request. */
  private static final int SHAPES_PER_REQUEST = 64;

  private static final int MIXED = 0;
  private static final char[] NONE = {};

  private final PairState pair;
  private final WorkQueue queue;
  private final Credits credits;
  private final ShapeArrays arrays;
  private int count;

  /** The newest so many, as only READs follow one that is unanswered. */
  private int reads;

  /** Like the next, it holds until none is left. */
  private boolean anySignalled;

  /** Of all; or MIXED, and then each has its own, at its slot's place in the array. */
  private int commonShape;

  private char[] shapes = NONE;
  private final Headroom shapesRoom;

  SentRuns(PairState pair, WorkQueue queue, Credits credits, ShapeArrays arrays) {
    this.pair = pair;
    this.queue = queue;
    this.credits = credits;
    this.arrays = arrays;
    shapesRoom = new Headroom(pair.owner);
  }

  int count() {
    return count;
  }

  int reads() {
    return reads;
  }

  /** Takes the next run, of READs or else of the others, if the next request can start one. */
  boolean take(Run run, boolean ofReads, int most, int maxLength, int maxBytes) {
    int longest = Math.min(maxLength, LONGEST);
    queue.peekRun(run, ofReads, most, credits.left(), longest, maxBytes);
    if (run.count == 0 || !keepShapes(run)) {
      return false;
    }
    for (int i = 0, alike; i < run.count; i += alike) {
      alike = run.alikeFrom(i);
      credits.used += Opcode.takesReceive(run.opcode(i)) ? alike : 0;
      pair.countRequests(run.opcode(i), alike);
    }
    anySignalled = run.anySignalled || (anySignalled && count > 0);
    queue.skip(run.count);
    count += run.count;
    reads += ofReads ? run.count : 0;
    pair.onAsked(run.opcode(0), run.count, run.bytes(0, run.count));
    return true;
  }

  /** Finishes up to so many but no READ, as far as completions have room. Returns how many. */
  int finish(int acknowledged, Reporter reporter) {
    int most = Math.min(acknowledged, count - reads);
    long first = queue.finished();
    boolean alike = commonShape != MIXED && !anySignalled;
    int done = alike ? most : 0;
    long bytes = (long) lengthOf(commonShape) * done;
    int receives = Opcode.takesReceive(opcodeOf(commonShape)) ? done : 0;
    for (; done < most && report(first + done, reporter); done++) {
      int shape = shapeAt(first + done);
      bytes += lengthOf(shape);
      receives += opcodeOf(shape) == Opcode.WRITE ? 0 : 1;
    }
    credits.used -= receives;
    pair.countSent(bytes);
    return forget(done);
  }

  /** All are READs. Finishes up to so many of them with those results. Returns how many. */
  int land(Run results, int from, int most, Reporter reporter) {
    long first = queue.finished();
    int done = 0;
    while (done < most
        && results.lengths[from + done] == lengthOf(shapeAt(first + done))
        && queue.land(first + done, results, from + done)
        && report(first + done, reporter)) {
      done++;
    }
    reads -= done;
    pair.countReceived(results.bytes(from, from + done));
    return forget(done);
  }

  /** Makes ordinary sent requests of the oldest so many. The newest of all had that WR. */
  void spellOut(int many, SendWindow requests, long newestWr) {
    for (int left = count - many; count > left; count--) {
      Request request = requests.add();
      long position = queue.fetched() - count;
      int shape = shapeAt(position);
      queue.refetch(request, position, opcodeOf(shape), lengthOf(shape));
      request.firstWr = newestWr - count + 1;
      request.lastWr = request.firstWr;
    }
    reads = Math.min(reads, count);
  }

  /** Once none is left. */
  void dropShapes() {
    if (shapes.length > 0) {
      arrays.give(shapes);
      shapes = NONE;
      shapesRoom.release();
    }
  }

  /** False if there is no room for them. */
  private boolean keepShapes(Run run) {
    int common = count == 0 ? shapeOf(run, 0) : commonShape;
    if (run.isEven() && run.alikeFrom(0) == run.count && shapeOf(run, 0) == common) {
      commonShape = common;
      return true;
    }
    if (shapes.length == 0) {
      if (!shapesRoom.reach(queue.slots() / SHAPES_PER_REQUEST)) {
        shapesRoom.release();
        return false;
      }
      shapes = arrays.take(queue.slots());
    }
    int next = (int) queue.fetched();
    for (int i = common == MIXED ? 0 : -count; i < 0; i++) {
      shapes[(next + i) & (shapes.length - 1)] = (char) common;
    }
    for (int i = 0; i < run.count; ) {
      int kind = run.opcode(i) << LENGTH_BITS;
      for (int end = run.endOfStretch(i); i < end; i++) {
        shapes[(next + i) & (shapes.length - 1)] = (char) (kind | run.lengths[i]);
      }
    }
    commonShape = MIXED;
    return true;
  }

  /** False if its completion must wait. */
  private boolean report(long position, Reporter reporter) {
    if (!anySignalled || !queue.isSignalledAt(position)) {
      return true;
    }
    int shape = shapeAt(position);
    return reporter.succeed(queue.idAt(position), opcodeOf(shape), (int) position, lengthOf(shape));
  }

  private int forget(int done) {
    count -= done;
    queue.finish(done);
    pair.counters.add(Counter.REQUESTS_DONE, done);
    return done;
  }

  private int shapeAt(long position) {
    return commonShape == MIXED ? shapes[(int) position & (shapes.length - 1)] : commonShape;
  }

  private static int shapeOf(Run run, int index) {
    return run.opcode(index) << LENGTH_BITS | run.lengths[index];
  }

  private static int opcodeOf(int shape) {
    return shape >> LENGTH_BITS;
  }

  private static int lengthOf(int shape) {
    return shape & LONGEST;
  }
}
