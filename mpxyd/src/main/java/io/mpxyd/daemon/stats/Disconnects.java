package io.mpxyd.daemon.stats;

import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.stat.Row;
import java.util.ArrayDeque;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.Consumer;

/** The latest connections to end, and how many have ended for each cause. */
public final class Disconnects {
  private static final int KEPT = 64;

  /** Whose connection it was. */
  public record Owner(long uid, String clientName) {}

  private record Entry(
      long time, Owner owner, long connection, String peer, Cause cause, String reason) {}

  private final Timers timers;
  private final ArrayDeque<Entry> latest = new ArrayDeque<>();
  private final Map<Cause, Long> counts = new EnumMap<>(Cause.class);

  public Disconnects(Timers timers) {
    this.timers = timers;
  }

  public void add(Owner owner, long connection, String peer, Cause cause, String reason) {
    if (latest.size() == KEPT) {
      latest.remove();
    }
    latest.add(new Entry(timers.now(), owner, connection, peer, cause, reason));
    counts.merge(cause, 1L, Long::sum);
  }

  /** The oldest comes first. */
  public void describe(Consumer<Row> rows) {
    for (Entry entry : latest) {
      rows.accept(
          new Row.Disconnect(
              timers.now() - entry.time(),
              entry.owner().uid(),
              entry.owner().clientName(),
              entry.connection(),
              entry.peer(),
              Words.of(entry.cause()),
              entry.reason()));
    }
    for (Cause cause : Cause.values()) {
      rows.accept(new Row.Ends(Words.of(cause), counts.getOrDefault(cause, 0L)));
    }
  }
}
