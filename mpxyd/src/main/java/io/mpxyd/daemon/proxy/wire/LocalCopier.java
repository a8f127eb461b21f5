package io.mpxyd.daemon.proxy.wire;

import io.mpxyd.channel.Memory;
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

  /** Up to this length, a second copy costs less than handling each SEND alone. */
  private static final int RUN_LENGTH = 256;

  private static final int RUN_BYTES = 16 << 10;

  private final Memory run = Memory.allocate(RUN_BYTES);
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
      if (from.out.nextRun(wr, run.window(0), 0, RUN_LENGTH, RUN_BYTES)) {
        cost += placeRun(to);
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

  private int placeRun(WorkFrames receiver) {
    int count = wr.repeats + 1;
    for (int placed = 0; placed < count; ) {
      int taken = receiver.in.onRun(wr, count - placed, run.window(0), placed * wr.length);
      if (taken == 0) {
        taken = 1;
        source.clear();
        source.add(run, (long) placed * wr.length, wr.length);
        copy(receiver.in.onWr(wr, target));
      }
      placed += taken;
      wr.slot += taken;
    }
    return count * LEAST_COST_BYTES;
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
