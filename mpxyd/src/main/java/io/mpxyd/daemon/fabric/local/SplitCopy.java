package io.mpxyd.daemon.fabric.local;

import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.movers.Job;
import io.mpxyd.daemon.movers.Movers;
import java.util.ArrayList;
import java.util.List;

/** One large copy at a time, in parts that any thread can do. */
final class SplitCopy {
  /** More than one, so that no thread idles for long while another ends its last. */
  private static final int PARTS_PER_THREAD = 2;

  private final Movers movers;
  private final List<Part> parts = new ArrayList<>();
  private Spans target = new Spans(0);
  private Spans source = target;
  private Runnable done = () -> {};
  private int partCount;
  private int partsOut;

  SplitCopy(Movers movers) {
    this.movers = movers;
  }

  /** The lists must stay as they are. The final byte is left out. */
  void start(Spans to, Spans from, Runnable whenDone) {
    target = to;
    source = from;
    done = whenDone;
    int bytes = from.bytes();
    partCount = Math.min(bytes / movers.leastJobBytes(), PARTS_PER_THREAD * movers.threads());
    partsOut = partCount;
    int each = bytes / partCount;
    for (int i = 0; i < partCount; i++) {
      if (i == parts.size()) {
        parts.add(new Part());
      }
      Part part = parts.get(i);
      part.start = i * each;
      part.end = i == partCount - 1 ? bytes - 1 : part.start + each;
      movers.offer(part);
    }
  }

  /** Afterwards no other thread touches the memory. */
  void finish() {
    parts.forEach(movers::finish);
  }

  void rethrow() {
    for (int i = 0; i < partCount; i++) {
      parts.get(i).rethrow();
    }
  }

  private final class Part extends Job {
    int start;
    int end;

    @Override
    protected void work() {
      target.copyRange(source, start, end);
    }

    @Override
    protected void onDone() {
      if (--partsOut == 0) {
        done.run();
      }
    }
  }
}
