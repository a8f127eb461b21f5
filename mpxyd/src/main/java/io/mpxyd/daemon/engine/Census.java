package io.mpxyd.daemon.engine;

import io.mpxyd.daemon.config.FabricSettings;
import io.mpxyd.daemon.fabric.Fabric;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.protocol.stat.Snapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.agrona.collections.Object2LongHashMap;

/** Copies the engine's state into a snapshot. */
final class Census {
  private static final String VERSION =
      Objects.requireNonNullElse(Census.class.getPackage().getImplementationVersion(), "unknown");

  private Census() {}

  static Snapshot take(Engine engine) {
    long now = engine.timers().now();
    FabricSettings fabric = engine.fabrics().tcp().settings();
    String listen = String.join(",", fabric.listen().stream().map(IpAddresses::format).toList());
    List<Row> rows = new ArrayList<>();
    rows.add(new Row.Daemon(VERSION, now, listen, fabric.keys().size(), true));

    engine.clients().describe(rows::add);
    Object2LongHashMap<String> credits = new Object2LongHashMap<>(0);
    for (Row row : rows) {
      if (row instanceof Row.Endpoint endpoint && endpoint.credits() > 0) {
        credits.put(endpoint.peer(), credits.getValue(endpoint.peer()) + endpoint.credits());
      }
    }
    rows.add(new Row.Worker("engine", engine.busyNanos));
    engine.movers().describe(rows::add);
    for (Fabric each : engine.fabrics().all()) {
      each.describe(credits::getValue, rows::add);
    }

    engine.accounts().describe(rows::add);
    engine.clients().describeDisconnects(rows::add);
    for (ErrorLog.Entry error : engine.errors().entries()) {
      rows.add(
          new Row.Fault(
              error.counter().name(),
              error.lastSubject(),
              error.text(),
              error.count(),
              now - error.firstSeen(),
              now - error.lastSeen()));
    }
    for (Counter counter : Counter.values()) {
      rows.add(new Row.Count(counter.name(), engine.counters().get(counter)));
    }
    return new Snapshot(rows);
  }
}
