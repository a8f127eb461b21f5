package io.mpxyd.daemon.proxy.out;

import io.mpxyd.daemon.proxy.queue.Reporter;
import io.mpxyd.daemon.proxy.queue.Request;
import io.mpxyd.daemon.proxy.queue.Run;
import io.mpxyd.daemon.proxy.queue.WorkQueue;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Wr;
import java.nio.ByteBuffer;

/**
 * The SENDs that went in runs and are not yet acknowledged. They are proxy-out's newest requests,
 * with one WR each, and it keeps no copy of them: their slots stay theirs until they finish, and
 * are read again if they are needed. A client that rewrites one changes only what it sends and is
 * told.
 */
final class SentRuns {
  private final WorkQueue queue;
  private final Run scratch;
  private int count;

  /** Of each, or 0 if they differ or one is signalled: then finishing them needs their slots. */
  private int plainLength;

  /** Of those that the last call of finish finished. */
  long finishedBytes;

  SentRuns(WorkQueue queue, Run scratch) {
    this.queue = queue;
    this.scratch = scratch;
  }

  int count() {
    return count;
  }

  /** Copies out the next run, if the next request can start one. Returns its size. */
  int send(Wr wr, int most, ByteBuffer target, int at, int maxLength, int maxBytes) {
    Run run = scratch;
    if (!queue.peekSends(run, most, maxLength, maxBytes)) {
      return 0;
    }
    run.copyTo(target, at);
    queue.skip(run.count);
    plainLength = !run.signalled && (count == 0 || plainLength == run.length) ? run.length : 0;
    count += run.count;
    wr.opcode = Opcode.SEND;
    wr.first = true;
    wr.last = true;
    wr.length = run.length;
    wr.total = run.length;
    wr.solicited = false;
    wr.repeats = run.count - 1;
    return run.count;
  }

  /** Finishes up to so many, as far as the completion queue has room. Returns how many. */
  int finish(int most, Reporter reporter) {
    int done = most;
    finishedBytes = (long) plainLength * most;
    if (plainLength == 0) {
      long first = queue.finished();
      for (done = 0; done < most; done++) {
        int length = queue.lengthAt(first + done);
        if (queue.isSignalledAt(first + done)
            && !reporter.completeSend(queue.idAt(first + done), (int) first + done, length)) {
          break;
        }
        finishedBytes += length;
      }
    }
    count -= done;
    queue.finish(done);
    return done;
  }

  /** Makes ordinary sent requests of them all. The newest had the WR with that count. */
  void spellOut(SendWindow requests, long newestWr) {
    for (; count > 0; count--) {
      Request request = requests.add();
      queue.refetchSend(request, count);
      request.firstWr = newestWr - count + 1;
      request.lastWr = request.firstWr;
    }
  }
}
