package io.mpxyd.daemon.stats;

import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.stat.Row;
import java.util.ArrayDeque;
import java.util.EnumMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the latest connections to end, counts them by cause, and logs those that failed. */
public final class Disconnects {
  private static final Logger LOG = LoggerFactory.getLogger(Disconnects.class);
  private static final int KEPT = 64;

  /** Whose connection it was. */
  public record Owner(long uid, int pid, String clientName) {}

  private record Entry(
      long time, Owner owner, long connection, String peer, Cause cause, String reason) {}

  private final Timers timers;
  private final LogThrottle throttle;
  private final ArrayDeque<Entry> latest = new ArrayDeque<>();
  private final Map<Cause, Long> counts = new EnumMap<>(Cause.class);

  public Disconnects(Timers timers) {
    this.timers = timers;
    throttle = new LogThrottle(timers);
  }

  public void add(Owner owner, long connection, String peer, Cause cause, String reason) {
    if (latest.size() == KEPT) {
      latest.remove();
    }
    latest.add(new Entry(timers.now(), owner, connection, peer, cause, reason));
    counts.merge(cause, 1L, Long::sum);
    log(owner, connection, peer, cause, reason);
  }

  /** Unless both programs chose it. */
  public void log(Owner owner, long connection, String peer, Cause cause, String reason) {
    if (cause != Cause.CLOSED
        && cause != Cause.REJECTED
        && throttle.admits(Words.of(cause) + " for uid " + owner.uid())) {
      LOG.warn(
          "client '{}' (uid {}, pid {}): connection {} with {} has ended ({}): {}",
          owner.clientName(),
          owner.uid(),
          owner.pid(),
          HexFormat.of().toHexDigits(connection),
          peer,
          Words.of(cause),
          reason);
    }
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
