package io.mpxyd.daemon.proxy.wire;

import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.fabric.LaterCopy;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.Wr;
import org.jspecify.annotations.Nullable;

/** Joins two queue pairs of this daemon, by one copy from region to region. */
final class LocalCopier {
  /** What a WR or a WC counts as, at least. */
  private static final int LEAST_COST_BYTES = 1 << 10;

  private static final int RUN_BYTES = 32 << 10;

  private final RunFrames runs = new RunFrames();
  private final ResultFrames resultRuns = new ResultFrames();
  private final Wr wr = new Wr();
  private final Wc wc = new Wc();
  private final Spans source = new Spans(Limits.MAX_SPANS);
  private final Spans target = new Spans(Limits.MAX_SPANS);

  // Of the delivery in progress.
  private int cost;
  private boolean waitsForCopy;

  /** Returns the cost. */
  int deliver(WorkFrames from, WorkFrames to, int budgetBytes, LaterCopy later) {
    cost = 0;
    waitsForCopy = false;
    answer(from, to, budgetBytes, false, later);
    if (to.owesResults()) {
      answer(to, from, cost + budgetBytes, true, later);
    }
    while (cost < budgetBytes && !waitsForCopy) {
      if (from.out.nextRun(runs.run, LEAST_COST_BYTES, RUN_BYTES)) {
        runs.deliver(to.in);
        cost += runs.run.count * LEAST_COST_BYTES;
      } else if (from.out.nextWr(wr, source, budgetBytes)) {
        copy(to.in.onWr(wr, target), false, later);
      } else {
        break;
      }
    }
    int tail = from.out.nextTail();
    if (tail >= 0) {
      to.in.onTail(tail);
    }
    // Answering now keeps completions flowing while the sender waits for its next share.
    if (cost >= budgetBytes || (cost > 0 && later.holdsOtherEnd())) {
      answer(to, from, cost + budgetBytes, false, later);
    }
    return cost;
  }

  private void answer(
      WorkFrames responder, WorkFrames requester, int mostCost, boolean results, LaterCopy later) {
    while (cost < mostCost && !waitsForCopy) {
      if (results && responder.in.nextResults(resultRuns.run, LEAST_COST_BYTES, RUN_BYTES)) {
        resultRuns.deliver(requester.out);
        cost += resultRuns.run.count * LEAST_COST_BYTES;
      } else if (responder.in.nextWc(wc, source, results)) {
        copy(requester.out.onWc(wc, target), true, later);
      } else {
        return;
      }
    }
  }

  private void copy(@Nullable Landing landing, boolean isResult, LaterCopy later) {
    if (landing != null && later.takes(target, source, landing, isResult)) {
      waitsForCopy = true;
      return;
    }
    if (landing != null) {
      target.fill(source);
      landing.landed();
    }
    cost += Math.max(source.bytes(), LEAST_COST_BYTES);
  }
}
