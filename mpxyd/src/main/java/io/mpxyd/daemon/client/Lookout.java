package io.mpxyd.daemon.client;

import io.mpxyd.channel.Ring;
import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.proxy.ring.Rings;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.time.Timers;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * Rings the doorbell for a client that cannot. A ring that has moved is then polled and served as
 * any other is, so it gains no turn. The longer all have been idle, the rarer the looks.
 */
final class Lookout {
  private static final long SHORTEST_GAP_NANOS = 100_000;
  private static final long LONGEST_GAP_NANOS = 16_000_000;

  /** The gap between looks is the idle time divided by this. */
  private static final int IDLE_PER_GAP = 16;

  /** Until the gap is a millisecond, which is the engine's shortest sleep. */
  private static final long AWAKE_NANOS = IDLE_PER_GAP * 1_000_000L;

  private static final class Sighting {
    final Runnable onBell;
    long positions;

    Sighting(Runnable onBell) {
      this.onBell = onBell;
    }
  }

  private final Client client;
  private final Rings rings;
  private final Timers.Timer timer;
  private final Map<Ring, Sighting> watched = new LinkedHashMap<>();
  private final BiConsumer<Ring, Sighting> lookAt = this::lookAt;
  private long lastMoved;
  private long nextLook = Long.MAX_VALUE;

  Lookout(Client client, Rings rings) {
    this.client = client;
    this.rings = rings;
    timer = client.timers.create(this::look);
  }

  int size() {
    return watched.size();
  }

  void add(Ring ring, Runnable onBell) {
    client.account.charge(Quota.WATCHED_RINGS, 1);
    watched.put(ring, new Sighting(onBell));
    expectMoves();
  }

  void remove(Ring ring) {
    if (watched.remove(ring) != null) {
      client.account.refund(Quota.WATCHED_RINGS, 1);
    }
  }

  /** Either side has moved a ring. After our own move, the client is likely to answer. */
  void expectMoves() {
    if (!watched.isEmpty()) {
      lastMoved = client.timers.now();
      rings.stayAwakeUntil(lastMoved + AWAKE_NANOS);
      if (nextLook > lastMoved + SHORTEST_GAP_NANOS) {
        lookAfter(SHORTEST_GAP_NANOS);
      }
    }
  }

  /** Rings are left only after a fault, and their memory may be about to go. */
  void close() {
    client.account.refund(Quota.WATCHED_RINGS, watched.size());
    watched.clear();
    timer.cancel();
  }

  private void look() {
    if (watched.isEmpty()) {
      nextLook = Long.MAX_VALUE;
      return;
    }
    client.count(Counter.WATCHED_LOOKS);
    watched.forEach(lookAt);
    long gap = (client.timers.now() - lastMoved) / IDLE_PER_GAP;
    lookAfter(Math.max(SHORTEST_GAP_NANOS, Math.min(gap, LONGEST_GAP_NANOS)));
  }

  private void lookAt(Ring ring, Sighting last) {
    long positions = ring.produced() + ring.released();
    if (positions != last.positions) {
      last.positions = positions;
      last.onBell.run();
      expectMoves();
    }
  }

  private void lookAfter(long nanos) {
    nextLook = client.timers.now() + nanos;
    timer.startAt(nextLook);
  }
}
