package io.mpxyd.daemon.stats;

import io.mpxyd.daemon.time.Timers;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts errors, and logs each distinct one when it is first seen and then once a minute at most.
 */
public final class ErrorLog {
  /** What a program is told of a fault of our own. */
  public static final String INTERNAL = "our daemon had an internal error: see its log";

  private static final Logger LOG = LoggerFactory.getLogger(ErrorLog.class);
  private static final int MAX_DISTINCT = 256;
  private static final long QUIET_NANOS = TimeUnit.MINUTES.toNanos(1);

  /** One distinct error. Times are the engine's. */
  public record Entry(
      Counter counter,
      String lastSubject,
      String text,
      long count,
      long firstSeen,
      long lastSeen,
      long lastLogged) {}

  private final Timers timers;
  private final Counters counters;
  private final LogThrottle throttle;
  private final LinkedHashMap<String, Entry> entries = new LinkedHashMap<>(16, 0.75f, true);

  public ErrorLog(Timers timers, Counters counters) {
    this.timers = timers;
    this.counters = counters;
    throttle = new LogThrottle(timers);
  }

  /** Errors with the same text are one error, whatever their subject. */
  public void report(Counter counter, String subject, String text) {
    log(counter, subject, text, null);
  }

  /** A fault of our own. */
  public void reportInternal(String subject, RuntimeException fault) {
    log(Counter.INTERNAL_ERRORS, subject, "internal error: " + fault, fault);
  }

  /** The least recently seen comes first. */
  public List<Entry> entries() {
    return List.copyOf(entries.values());
  }

  private void log(Counter counter, String subject, String text, @Nullable Throwable fault) {
    counters.increment(counter);
    long now = timers.now();
    Entry before = entries.get(text);
    if (before == null) {
      if (throttle.admits(counter.name())) {
        LOG.error("{}: {}", subject, text, fault);
      }
      entries.put(text, new Entry(counter, subject, text, 1, now, now, now));
      if (entries.size() > MAX_DISTINCT) {
        entries.remove(entries.keySet().iterator().next());
      }
      return;
    }
    long count = before.count() + 1;
    boolean due = now - before.lastLogged() >= QUIET_NANOS;
    if (due && throttle.admits(counter.name())) {
      LOG.error("{}: {} ({} times so far)", subject, text, count);
    }
    entries.put(
        text,
        new Entry(
            counter,
            subject,
            text,
            count,
            before.firstSeen(),
            now,
            due ? now : before.lastLogged()));
  }
}
