package io.mpxyd.daemon.engine;

import io.mpxyd.daemon.client.Client;
import io.mpxyd.daemon.client.Services;
import io.mpxyd.daemon.config.FabricSettings;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.protocol.stat.Snapshot;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.agrona.collections.Object2LongHashMap;

/** Copies the engine's state into a snapshot, and changes none of it. */
final class Census {
  private static final String VERSION =
      Objects.requireNonNullElse(Census.class.getPackage().getImplementationVersion(), "unknown");

  private Census() {}

  /** Each client comes with its id. */
  static Snapshot take(Services services, Map<Client, Long> clients) {
    long now = services.timers().now();
    FabricSettings fabric = services.fabric().settings();
    String listen = String.join(",", fabric.listen().stream().map(IpAddresses::format).toList());
    List<Row> rows = new ArrayList<>();
    rows.add(new Row.Daemon(VERSION, now, listen, fabric.keys().size(), true));

    Map<Optional<InetSocketAddress>, String> peerNames = new HashMap<>();
    clients.forEach((client, id) -> client.describe(id, peerNames, rows::add));
    Object2LongHashMap<String> credits = new Object2LongHashMap<>(0);
    for (Row row : rows) {
      if (row instanceof Row.Endpoint endpoint && endpoint.credits() > 0) {
        credits.put(endpoint.peer(), credits.getValue(endpoint.peer()) + endpoint.credits());
      }
    }
    services.fabrics().describe(credits::getValue, rows::add);

    services.accounts().describe(rows::add);
    services.disconnects().describe(rows::add);
    for (ErrorLog.Entry error : services.errors().entries()) {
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
      rows.add(new Row.Count(counter.name(), services.counters().get(counter)));
    }
    return new Snapshot(rows);
  }
}
