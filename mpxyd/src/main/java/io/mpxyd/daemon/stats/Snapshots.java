package io.mpxyd.daemon.stats;

import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.stat.Snapshot;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Takes snapshots for all who ask. Those who wait together share one, and the pause after each
 * grows with its size. So however often they ask, snapshots get a small share of the engine's time.
 */
public final class Snapshots {
  private static final long LEAST_PAUSE_NANOS = 10_000_000;
  private static final long PAUSE_NANOS_PER_ROW = 25_000;

  /** Or those who wait would take the engine for stuck. */
  private static final long LONGEST_PAUSE_NANOS = 2_000_000_000;

  private final Timers timers;
  private final Supplier<Snapshot> census;
  private final Timers.Timer timer;
  private final Set<Consumer<Snapshot>> waiting = new LinkedHashSet<>();
  private long earliest;

  public Snapshots(Timers timers, Supplier<Snapshot> census) {
    this.timers = timers;
    this.census = census;
    timer = timers.create(this::take);
  }

  /** The snapshot is taken after this returns. */
  public void request(Consumer<Snapshot> reader) {
    if (waiting.isEmpty()) {
      timer.startAt(earliest);
    }
    waiting.add(reader);
  }

  public void cancel(Consumer<Snapshot> reader) {
    if (waiting.remove(reader) && waiting.isEmpty()) {
      timer.cancel();
    }
  }

  private void take() {
    List<Consumer<Snapshot>> readers = List.copyOf(waiting);
    waiting.clear();
    Snapshot snapshot = census.get();
    long pause = Math.min(PAUSE_NANOS_PER_ROW * snapshot.rows().size(), LONGEST_PAUSE_NANOS);
    earliest = timers.now() + Math.max(LEAST_PAUSE_NANOS, pause);

    readers.forEach(reader -> reader.accept(snapshot));
  }
}
