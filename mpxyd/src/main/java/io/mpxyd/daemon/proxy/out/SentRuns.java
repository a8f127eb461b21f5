package io.mpxyd.daemon.proxy.out;

import io.mpxyd.daemon.fabric.Run;
import io.mpxyd.daemon.proxy.pair.PairState;
import io.mpxyd.daemon.proxy.queue.Reporter;
import io.mpxyd.daemon.proxy.queue.Request;
import io.mpxyd.daemon.proxy.queue.Targets;
import io.mpxyd.daemon.proxy.queue.WorkQueue;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mcm.Opcode;
import java.util.Arrays;

/**
 * The requests that went in runs and are not yet acknowledged. They are proxy-out's newest, with
 * one WR each, and it keeps only their kinds: their slots stay theirs until they finish, and are
 * read again if they are needed. A client that rewrites one changes only what it sends and is told.
 */
final class SentRuns {
  private static final byte[] NONE = {};

  private final PairState pair;
  private final WorkQueue queue;
  private final Credits credits;
  private final Targets scratch;
  private int count;

  /** For each slot of the ring, from the first that is not a plain SEND's on. */
  private byte[] opcodes = NONE;

  /** Of each, or 0 if they differ or one is signalled: then finishing them needs their slots. */
  private int plainLength;

  SentRuns(PairState pair, WorkQueue queue, Credits credits, Targets scratch) {
    this.pair = pair;
    this.queue = queue;
    this.credits = credits;
    this.scratch = scratch;
  }

  int count() {
    return count;
  }

  /** Takes the next run, if the next request can start one. */
  boolean take(Run run, int most, int maxLength, int maxBytes) {
    boolean signalled = queue.peekRun(run, scratch, most, credits.left(), maxLength, maxBytes);
    if (run.count == 0) {
      return false;
    }
    int length = count == 0 ? run.lengths[0] : plainLength;
    int differences = 0;
    int otherKinds = 0;
    for (int i = 0; i < run.count; i++) {
      differences |= run.lengths[i] ^ length;
      otherKinds |= run.opcodes[i] ^ Opcode.SEND;
    }
    if (otherKinds != 0 || opcodes.length > 0) {
      keepKinds(run);
    } else {
      countRequests(Opcode.SEND, run.count);
    }
    plainLength = signalled || differences != 0 ? 0 : length;
    queue.skip(run.count);
    count += run.count;
    pair.onAsked(Opcode.SEND, run.count, run.bytes(0, run.count));
    return true;
  }

  /** Finishes up to so many, as far as the completion queue has room. Returns how many. */
  int finish(int most, Reporter reporter) {
    long first = queue.finished();
    long bytes = (long) plainLength * most;
    int done = plainLength == 0 ? 0 : most;
    for (; done < most; done++) {
      long position = first + done;
      int length = queue.lengthAt(position);
      if (queue.isSignalledAt(position)
          && !reporter.succeed(queue.idAt(position), opcodeAt(position), (int) position, length)) {
        break;
      }
      bytes += length;
    }
    credits.used -= done;
    for (int i = 0; opcodes.length > 0 && i < done; i++) {
      credits.used += opcodeAt(first + i) == Opcode.WRITE ? 1 : 0;
    }
    count -= done;
    queue.finish(done);
    pair.countSent(bytes);
    pair.counters.add(Counter.REQUESTS_DONE, done);
    return done;
  }

  /** Makes ordinary sent requests of them all. The newest had the WR with that count. */
  void spellOut(SendWindow requests, long newestWr) {
    for (; count > 0; count--) {
      Request request = requests.add();
      long position = queue.fetched() - count;
      queue.refetch(request, position, opcodeAt(position));
      request.firstWr = newestWr - count + 1;
      request.lastWr = request.firstWr;
    }
  }

  private void keepKinds(Run run) {
    if (opcodes.length == 0) {
      opcodes = new byte[queue.slots()];
      Arrays.fill(opcodes, (byte) Opcode.SEND);
    }
    for (int i = 0; i < run.count; i++) {
      opcodes[(int) (queue.fetched() + i) & (opcodes.length - 1)] = (byte) run.opcodes[i];
    }
    for (int i = 0, alike; i < run.count; i += alike) {
      alike = run.alikeFrom(i);
      countRequests(run.opcodes[i], alike);
    }
  }

  private void countRequests(int opcode, int many) {
    credits.used += Opcode.takesReceive(opcode) ? many : 0;
    pair.countRequests(opcode, many);
  }

  private int opcodeAt(long position) {
    return opcodes.length == 0 ? Opcode.SEND : opcodes[(int) position & (opcodes.length - 1)];
  }
}
