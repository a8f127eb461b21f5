package io.mpxyd.daemon.stats;

import io.mpxyd.daemon.time.Timers;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lets only so many lines of each kind into the log in a minute, and then says how many it has left
 * out. One kind's flood hides no other's lines, unless there are hundreds of kinds.
 */
final class LogThrottle {
  private static final Logger LOG = LoggerFactory.getLogger(LogThrottle.class);
  private static final int LINES_PER_KIND = 20;
  private static final int MOST_KINDS = 256;
  private static final long PERIOD_NANOS = TimeUnit.MINUTES.toNanos(1);

  private final Timers timers;
  private final Timers.Timer summary;
  private final Map<String, Long> seen = new LinkedHashMap<>();
  private long periodEnd;

  LogThrottle(Timers timers) {
    this.timers = timers;
    summary = timers.create(this::endPeriod);
  }

  /** The kind completes "lines about". */
  boolean admits(String kind) {
    if (timers.now() >= periodEnd) {
      endPeriod();
      periodEnd = timers.now() + PERIOD_NANOS;
    }
    boolean fits = seen.size() < MOST_KINDS || seen.containsKey(kind);
    long count = seen.merge(fits ? kind : "further users", 1L, Long::sum);
    if (count == LINES_PER_KIND + 1) {
      summary.startAt(periodEnd);
    }
    return count <= LINES_PER_KIND;
  }

  private void endPeriod() {
    summary.cancel();
    seen.forEach(
        (kind, count) -> {
          if (count > LINES_PER_KIND) {
            LOG.warn("{} more lines about {} were left out", count - LINES_PER_KIND, kind);
          }
        });
    seen.clear();
  }
}
