package io.mpxyd.test.links;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.tools.monitor.Observer;
import java.util.List;

/** Asks daemons what has become of their links. */
abstract class LinksTestBase extends SystemTestBase {
  /** Longer than the tests wait, so nothing that they see is the time-out's doing. */
  static final String NO_TIMEOUT = "fabric_timeout_ms 40000";

  static long count(Host host, Counter counter) {
    return rows(host, Row.Count.class).stream()
        .filter(row -> row.name().equals(counter.name()))
        .findFirst()
        .orElseThrow()
        .value();
  }

  static <R extends Row> List<R> rows(Host host, Class<R> kind) {
    try (Observer observer = Observer.open(host.ready().socket, "test")) {
      return observer.snapshot().all(kind);
    }
  }
}
