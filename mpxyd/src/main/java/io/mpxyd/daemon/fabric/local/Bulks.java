package io.mpxyd.daemon.fabric.local;

import io.mpxyd.daemon.fabric.FairQueue;
import io.mpxyd.daemon.fabric.Roll;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.movers.Movers;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Set;

/** The large copies within this host, at which clients take equal turns. */
final class Bulks {
  private static final int TURN_BYTES = 1 << 20;

  /** One keeps the movers busy while the other is followed up. More would take unequal turns. */
  private static final int AT_ONCE = 2;

  /** A copy that waits for its turn. */
  record Entry(Bulk bulk, FairQueue.Share<Entry> share, Runnable done) {}

  final FairQueue<Entry> waiting = new FairQueue<>();
  private final Set<Bulk> all = new HashSet<>();
  private final ArrayDeque<SplitCopy> free = new ArrayDeque<>();

  Bulks(Movers movers) {
    for (int i = 0; i < AT_ONCE; i++) {
      free.add(new SplitCopy(movers));
    }
  }

  void add(Entry entry) {
    all.add(entry.bulk());
    waiting.add(entry.share(), entry);
  }

  boolean mayStart() {
    return !waiting.isEmpty() && !free.isEmpty();
  }

  void start() {
    while (mayStart()) {
      start(waiting.next(TURN_BYTES), free.remove());
    }
  }

  /** Runs done once no copy touches that region. */
  void detach(Region region, Runnable done) {
    Roll.call(
        all.stream().filter(bulk -> region.isMapped() && bulk.uses(region.memory())).toList(),
        Bulk::whenOver,
        done);
  }

  private void start(Entry entry, SplitCopy copy) {
    entry.share().charge(entry.bulk().bytes());
    entry
        .bulk()
        .start(
            copy,
            () -> {
              all.remove(entry.bulk());
              free.add(copy);
              entry.done().run();
            });
  }
}
