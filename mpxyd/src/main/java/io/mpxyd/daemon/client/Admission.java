package io.mpxyd.daemon.client;

import io.mpxyd.daemon.cm.ConnectionManager;
import io.mpxyd.daemon.time.Timers;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Whom the administrator keeps out. A reload changes none of it, and a restart forgets it. */
final class Admission {
  private record Refusal(long until, String eviction) {}

  private final Timers timers;
  private final ConnectionManager connections;
  private final Map<Long, Refusal> refusals = new HashMap<>();

  Admission(Timers timers, ConnectionManager connections) {
    this.timers = timers;
    this.connections = connections;
  }

  boolean isDraining() {
    return connections.isDraining();
  }

  void setDraining(boolean draining) {
    connections.setDraining(draining);
  }

  /** Replaces any earlier refusal. The eviction says by whom and why. */
  void refuse(long uid, long forMs, String eviction) {
    refusals.put(uid, new Refusal(timers.now() + TimeUnit.MILLISECONDS.toNanos(forMs), eviction));
  }

  /** False if the user was not refused. */
  boolean readmit(long uid) {
    forgetPast();
    return refusals.remove(uid) != null;
  }

  /** If it may not open, it has been told why and is ending. */
  boolean admits(Client client) {
    Refusal refusal = refusals.get(client.uid());
    if (refusal != null && refusal.until() > timers.now()) {
      long seconds = TimeUnit.NANOSECONDS.toSeconds(refusal.until() - timers.now() - 1) + 1;
      client.turnAway(
          "the daemon refuses this user for another %d s, after an eviction %s"
              .formatted(seconds, refusal.eviction()),
          "its user is refused, after an eviction");
      return false;
    }
    if (isDraining()) {
      client.turnAway(
          "the daemon is being drained by its administrator, and takes no new clients: try later",
          "the daemon is being drained");
    }
    return !isDraining();
  }

  /** For how much longer each user is refused. */
  Map<Long, Long> refusedNanos() {
    forgetPast();
    Map<Long, Long> left = new HashMap<>();
    refusals.forEach((uid, refusal) -> left.put(uid, refusal.until() - timers.now()));
    return left;
  }

  private void forgetPast() {
    refusals.values().removeIf(refusal -> refusal.until() <= timers.now());
  }
}
