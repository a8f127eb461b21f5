package io.mpxyd.daemon.metrics;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.EndpointState;
import io.mpxyd.daemon.stats.LinkState;
import io.mpxyd.daemon.stats.Stall;
import io.mpxyd.daemon.stats.Words;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.protocol.stat.Snapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sums a snapshot up. Every label's values are fixed by the release: none is a client's or a
 * peer's.
 */
final class Metrics {
  private static final double NANOS_PER_SECOND = 1e9;

  private final Snapshot snapshot;
  private final MetricSnapshots.Builder all = MetricSnapshots.builder();

  private Metrics(Snapshot snapshot) {
    this.snapshot = snapshot;
  }

  static MetricSnapshots of(Snapshot snapshot) {
    Metrics metrics = new Metrics(snapshot);
    metrics.addDaemon();
    metrics.addEndpoints();
    metrics.addBudgets();
    metrics.addThreads();
    metrics.addCounters();
    return metrics.all.build();
  }

  private void addDaemon() {
    Row.Daemon daemon = snapshot.daemon();
    gauges("build_info", "The daemon's version.", "version", Map.of(daemon.version(), 1L));
    gauge(
        "uptime_seconds",
        "Time since the daemon started.",
        daemon.uptimeNanos() / NANOS_PER_SECOND);
    List<Row.Client> clients = snapshot.all(Row.Client.class);
    gauge("clients", "Attached programs.", clients.size());
    gauge(
        "client_memory_bytes",
        "Clients' memory that the daemon has mapped.",
        (double) clients.stream().mapToLong(Row.Client::memoryBytes).sum());
    gauge(
        "draining",
        "1 while new clients and connections are refused.",
        snapshot.control().draining() ? 1 : 0);
    gauge(
        "refused_users",
        "Users who are refused after an eviction.",
        (double)
            snapshot.all(Row.UserTotal.class).stream()
                .filter(user -> user.refusedNanos() > 0)
                .count());
    gauge("listeners", "Listening ports.", snapshot.all(Row.Listener.class).size());
    List<Row.Link> links = snapshot.all(Row.Link.class);
    gauges(
        "links",
        "Links to other daemons.",
        "state",
        tally(LinkState.values(), links.stream().map(Row.Link::state)));
    gauge(
        "longest_round_trip_seconds",
        "The latest round trip of the slowest link.",
        longest(links, Row.Link::roundTripNanos));
    gauges(
        "peer_encrypted",
        "1 if all data to that daemon is encrypted, and 0 if any goes in clear.",
        "peer",
        links.stream()
            // Any client can have an address dialled, but only a daemon can answer.
            .filter(link -> !link.state().equals(Words.of(LinkState.CONNECTING)))
            .collect(
                Collectors.toMap(Row.Link::peer, link -> link.encrypted() ? 1L : 0L, Math::min)));
  }

  private void addEndpoints() {
    List<Row.Endpoint> endpoints = snapshot.all(Row.Endpoint.class);
    gauges(
        "endpoints",
        "Clients' endpoints.",
        "state",
        tally(EndpointState.values(), endpoints.stream().map(Row.Endpoint::state)));
    gauges(
        "stalled_endpoints",
        "Endpoints that make no progress.",
        "reason",
        tally(Stall.Reason.values(), endpoints.stream().map(Row.Endpoint::stall)));
    gauge(
        "longest_stall_seconds",
        "The age of the oldest stall that still lasts.",
        longest(endpoints, Row.Endpoint::stalledNanos));
    counters(
        "disconnects",
        "Connections that ended or never stood.",
        "cause",
        snapshot.all(Row.Ends.class).stream()
            .collect(Collectors.toMap(Row.Ends::cause, Row.Ends::count)));
  }

  private void addBudgets() {
    List<Row.Budget> budgets = snapshot.all(Row.Budget.class);
    gauges(
        "budget_used",
        "What all clients together hold.",
        "resource",
        budgets.stream().collect(Collectors.toMap(Row.Budget::resource, Row.Budget::used)));
    gauges(
        "budget_capacity",
        "What the daemon has for its clients.",
        "resource",
        budgets.stream().collect(Collectors.toMap(Row.Budget::resource, Row.Budget::capacity)));
  }

  private void addThreads() {
    counters(
        "thread_busy_seconds",
        "For how long the engine and each mover have had work.",
        "thread",
        snapshot.all(Row.Worker.class).stream()
            .collect(
                Collectors.toMap(Row.Worker::name, each -> each.busyNanos() / NANOS_PER_SECOND)));
  }

  private void addCounters() {
    Map<String, Long> counts = new HashMap<>();
    snapshot.all(Row.Count.class).forEach(count -> counts.put(count.name(), count.value()));
    counter(
        "sent_bytes", "Bytes taken from clients' memory.", counts.remove(Counter.BYTES_OUT.name()));
    counter(
        "received_bytes",
        "Bytes placed in clients' memory.",
        counts.remove(Counter.BYTES_IN.name()));
    counter(
        "requests",
        "Clients' requests that succeeded.",
        counts.remove(Counter.REQUESTS_DONE.name()));
    counters("events", "The other counters of mpxy stat.", "name", counts);
  }

  private static Map<String, Long> tally(Enum<?>[] possible, Stream<String> seen) {
    Map<String, Long> counts = new HashMap<>();
    Arrays.stream(possible).forEach(each -> counts.put(Words.of(each), 0L));
    seen.forEach(label -> counts.computeIfPresent(label, (same, count) -> count + 1));
    return counts;
  }

  private static <R> double longest(List<R> rows, ToLongFunction<R> nanos) {
    return rows.stream().mapToLong(nanos).max().orElse(0) / NANOS_PER_SECOND;
  }

  private void gauge(String name, String help, double value) {
    all.metricSnapshot(
        GaugeSnapshot.builder()
            .name("mpxyd_" + name)
            .help(help)
            .dataPoint(GaugeDataPointSnapshot.builder().value(value).build())
            .build());
  }

  private void gauges(String name, String help, String label, Map<String, Long> values) {
    GaugeSnapshot.Builder family = GaugeSnapshot.builder().name("mpxyd_" + name).help(help);
    values.forEach(
        (key, value) ->
            family.dataPoint(
                GaugeDataPointSnapshot.builder()
                    .labels(Labels.of(label, key))
                    .value(value.doubleValue())
                    .build()));
    all.metricSnapshot(family.build());
  }

  private void counter(String name, String help, @Nullable Long value) {
    all.metricSnapshot(
        CounterSnapshot.builder()
            .name("mpxyd_" + name)
            .help(help)
            .dataPoint(
                CounterDataPointSnapshot.builder()
                    .value(Objects.requireNonNull(value).doubleValue())
                    .build())
            .build());
  }

  private void counters(
      String name, String help, String label, Map<String, ? extends Number> values) {
    CounterSnapshot.Builder family = CounterSnapshot.builder().name("mpxyd_" + name).help(help);
    values.forEach(
        (key, value) ->
            family.dataPoint(
                CounterDataPointSnapshot.builder()
                    .labels(Labels.of(label, key))
                    .value(value.doubleValue())
                    .build()));
    all.metricSnapshot(family.build());
  }
}
