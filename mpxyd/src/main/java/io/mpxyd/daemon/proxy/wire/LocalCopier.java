package io.mpxyd.daemon.proxy.wire;

import io.mpxyd.daemon.fabric.Landing;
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
  private final Wr wr = new Wr();
  private final Wc wc = new Wc();
  private final Spans source = new Spans(Limits.MAX_SPANS);
  private final Spans target = new Spans(Limits.MAX_SPANS);

  /** Returns the cost. */
  int deliver(WorkFrames from, WorkFrames to, int budgetBytes) {
    int cost = answer(from, to, budgetBytes, false);
    if (to.owesResults()) {
      cost += answer(to, from, budgetBytes, true);
    }
    while (cost < budgetBytes) {
      if (from.out.nextRun(runs.run, LEAST_COST_BYTES, RUN_BYTES)) {
        runs.deliver(to.in);
        cost += runs.run.count * LEAST_COST_BYTES;
      } else if (from.out.nextWr(wr, source, budgetBytes)) {
        cost += copy(to.in.onWr(wr, target));
      } else {
        break;
      }
    }
    int tail = from.out.nextTail();
    if (tail >= 0) {
      to.in.onTail(tail);
    }
    // Answering now keeps completions flowing while the sender waits for its next share.
    return cost < budgetBytes ? cost : cost + answer(to, from, budgetBytes, false);
  }

  private int answer(WorkFrames responder, WorkFrames requester, int budgetBytes, boolean results) {
    int cost = 0;
    while (cost < budgetBytes && responder.in.nextWc(wc, source, results)) {
      cost += copy(requester.out.onWc(wc, target));
    }
    return cost;
  }

  private int copy(@Nullable Landing landing) {
    if (landing != null) {
      target.fill(source);
      landing.landed();
    }
    return Math.max(source.bytes(), LEAST_COST_BYTES);
  }
}
