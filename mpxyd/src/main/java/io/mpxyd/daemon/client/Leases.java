package io.mpxyd.daemon.client;

import io.mpxyd.protocol.stat.Snapshot;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The snapshots that are being read. If they have too many rows, the oldest are taken back. */
final class Leases {
  /** A snapshot that any number of readers share. */
  final class Lease {
    private final Snapshot snapshot;
    private final Set<Runnable> readers = new LinkedHashSet<>();

    private Lease(Snapshot snapshot) {
      this.snapshot = snapshot;
    }

    void leave(Runnable reader) {
      if (readers.remove(reader) && readers.isEmpty()) {
        oldestFirst.remove(this);
        rows -= snapshot.rows().size();
      }
    }
  }

  long mostRows;
  private final ArrayDeque<Lease> oldestFirst = new ArrayDeque<>();
  private long rows;

  /** The reader is run if it must leave. */
  @SuppressWarnings("ReferenceEquality") // Equal rows would still be held twice.
  Lease join(Snapshot snapshot, Runnable reader) {
    if (oldestFirst.isEmpty() || oldestFirst.getLast().snapshot != snapshot) {
      oldestFirst.add(new Lease(snapshot));
      rows += snapshot.rows().size();
    }
    Lease newest = oldestFirst.getLast();
    newest.readers.add(reader);
    while (rows > mostRows && oldestFirst.size() > 2) {
      List.copyOf(oldestFirst.element().readers).forEach(Runnable::run);
    }
    return newest;
  }
}
