package io.mpxyd.daemon.client;

import io.mpxyd.daemon.time.Timers;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Keeps a port for its user for a while after its listener has gone, so that another user cannot
 * slip in while a service restarts.
 */
final class HeldPorts {
  static final int SECONDS = 60;

  /** Or one user could keep every port from the rest. */
  private static final int MAX_PER_USER = 1024;

  private record Hold(long uid, long until) {}

  private final Timers timers;
  private final Map<Integer, Hold> oldestFirst = new LinkedHashMap<>();
  private final Map<Long, Set<Integer>> byUser = new HashMap<>();

  HeldPorts(Timers timers) {
    this.timers = timers;
  }

  void hold(int port, long uid) {
    release(port);
    expire();
    Set<Integer> own = byUser.computeIfAbsent(uid, unused -> new LinkedHashSet<>());
    own.add(port);
    oldestFirst.put(port, new Hold(uid, timers.now() + TimeUnit.SECONDS.toNanos(SECONDS)));
    if (own.size() > MAX_PER_USER) {
      release(own.iterator().next());
    }
  }

  boolean isAnothers(int port, long uid) {
    Hold hold = oldestFirst.get(port);
    return hold != null && hold.uid() != uid && hold.until() > timers.now();
  }

  private void expire() {
    while (!oldestFirst.isEmpty()) {
      Map.Entry<Integer, Hold> oldest = oldestFirst.entrySet().iterator().next();
      if (oldest.getValue().until() > timers.now()) {
        return;
      }
      release(oldest.getKey());
    }
  }

  private void release(int port) {
    Hold hold = oldestFirst.remove(port);
    if (hold != null) {
      byUser.computeIfPresent(
          hold.uid(), (uid, own) -> own.remove(port) && own.isEmpty() ? null : own);
    }
  }
}
