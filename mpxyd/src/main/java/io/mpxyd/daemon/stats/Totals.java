package io.mpxyd.daemon.stats;

import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.stat.Moved;
import io.mpxyd.protocol.stat.Row;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;

/** Traffic that outlives endpoints and clients. Of too many, those idle longest are forgotten. */
public final class Totals {
  private static final int MOST_USERS_OR_PEERS = 1024;
  private static final int MOST_DEPARTED = 256;

  private record Departure(long client, long time, Moved moved) {}

  private final Timers timers;
  private final Map<Long, Moved> users = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<String, Moved> peers = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<Disconnects.Owner, Departure> departed = new LinkedHashMap<>(16, 0.75f, true);

  public Totals(Timers timers) {
    this.timers = timers;
  }

  public void add(long uid, String peer, Moved moved) {
    merge(users, MOST_USERS_OR_PEERS, uid, moved, Moved::plus);
    merge(peers, MOST_USERS_OR_PEERS, peer, moved, Moved::plus);
  }

  /** With all that the client has moved. */
  public void onLeft(long client, Disconnects.Owner owner, Moved moved) {
    if (!moved.equals(Moved.NOTHING)) {
      merge(
          departed,
          MOST_DEPARTED,
          owner,
          new Departure(client, timers.now(), moved),
          (old, last) -> new Departure(client, last.time(), old.moved().plus(moved)));
    }
  }

  /** Each user who is refused has a row too. */
  public void describe(Map<Long, Long> refusedNanos, Consumer<Row> rows) {
    departed.forEach(
        (owner, last) ->
            rows.accept(
                new Row.Departed(
                    last.client(),
                    owner.uid(),
                    owner.pid(),
                    owner.clientName(),
                    timers.now() - last.time(),
                    last.moved())));
    Map<Long, Moved> all = new HashMap<>(users);
    refusedNanos.keySet().forEach(uid -> all.putIfAbsent(uid, Moved.NOTHING));
    all.forEach(
        (uid, moved) ->
            rows.accept(new Row.UserTotal(uid, refusedNanos.getOrDefault(uid, 0L), moved)));
    peers.forEach((peer, moved) -> rows.accept(new Row.PeerTotal(peer, moved)));
  }

  private static <K, V> void merge(Map<K, V> map, int most, K key, V value, BinaryOperator<V> sum) {
    map.merge(key, value, sum);
    if (map.size() > most) {
      map.remove(map.keySet().iterator().next());
    }
  }
}
