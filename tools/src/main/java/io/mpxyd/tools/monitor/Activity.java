package io.mpxyd.tools.monitor;

import io.mpxyd.protocol.stat.Moved;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.protocol.stat.Snapshot;
import io.mpxyd.tools.console.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What clients, users and links have moved, in all and since an earlier snapshot. Busiest first.
 */
public final class Activity {
  /** Some endpoints: their traffic, and of those that are stalled, the longest. */
  record Load(Moved total, Moved recent, long endpoints, long stalled, String stall) {
    static Load of(Moved total, Moved recent, List<Row.Endpoint> endpoints) {
      List<Row.Endpoint> stalled =
          endpoints.stream().filter(each -> !each.stall().isEmpty()).toList();
      String longest =
          stalled.stream()
              .max(Comparator.comparingLong(Row.Endpoint::stalledNanos))
              .map(Row.Endpoint::stall)
              .orElse("");
      return new Load(total, recent, endpoints.size(), stalled.size(), longest);
    }
  }

  /** One that has left has the id that it had last, and holds nothing. */
  record Client(Row.Client row, boolean attached, Load load) {}

  record User(long uid, long clients, long memoryBytes, long refusedNanos, Load load) {}

  /** All rails and fabrics to one daemon. */
  record Link(String peer, String fabric, String state, Load load) {}

  /** Clients with the same are taken for one program, which opens its adapter again and again. */
  private record Program(long uid, long pid, String name) {}

  private static final Comparator<Load> BUSIEST =
      Comparator.<Load>comparingLong(load -> load.recent().askedBytes())
          .thenComparingLong(load -> load.recent().requests())
          .thenComparingLong(load -> load.recent().receivedBytes() + load.recent().servedBytes())
          .thenComparingLong(load -> load.total().askedBytes())
          .reversed();

  final Snapshot now;
  private final Snapshot before;
  private final Map<Long, List<Row.Endpoint>> endpointsByClient;

  public Activity(Snapshot before, Snapshot now) {
    this.before = before;
    this.now = now;
    endpointsByClient =
        now.all(Row.Endpoint.class).stream().collect(Collectors.groupingBy(Row.Endpoint::client));
  }

  long nanos() {
    return now.daemon().uptimeNanos() - before.daemon().uptimeNanos();
  }

  long perSecond(long amount) {
    return Math.round(Units.perSecond((double) amount, nanos()));
  }

  /** A program's newest client also has all that those moved which have left. */
  List<Client> clients() {
    Map<Long, Moved> own = ownTotals(now);
    Map<Long, Moved> ownBefore = ownTotals(before);
    Map<Program, Moved> unclaimed = programTotals(now);
    Map<Program, Moved> recent = new HashMap<>(unclaimed);
    programTotals(before)
        .forEach(
            (program, moved) -> recent.computeIfPresent(program, (same, all) -> all.minus(moved)));
    Map<Program, Row.Client> newest = new HashMap<>();
    now.all(Row.Departed.class)
        .forEach(
            left ->
                newest.put(
                    programOf(left),
                    new Row.Client(
                        left.client(), left.uid(), left.pid(), left.name(), 0, 0, 0, 0)));
    now.all(Row.Client.class).forEach(row -> newest.put(programOf(row), row));
    List<Client> clients = new ArrayList<>();
    for (Row.Client row : now.all(Row.Client.class)) {
      if (!row.equals(newest.get(programOf(row)))) {
        Moved total = own.getOrDefault(row.id(), Moved.NOTHING);
        Moved lately = total.minus(ownBefore.getOrDefault(row.id(), Moved.NOTHING));
        unclaimed.merge(programOf(row), total, Moved::minus);
        recent.merge(programOf(row), lately, Moved::minus);
        clients.add(new Client(row, true, Load.of(total, lately, endpointsOf(row))));
      }
    }
    Set<Row.Client> attached = Set.copyOf(now.all(Row.Client.class));
    newest.forEach(
        (program, row) ->
            clients.add(
                new Client(
                    row,
                    attached.contains(row),
                    Load.of(
                        unclaimed.getOrDefault(program, Moved.NOTHING),
                        recent.getOrDefault(program, Moved.NOTHING),
                        endpointsOf(row)))));
    clients.sort(
        Comparator.comparing(Client::load, BUSIEST).thenComparing(each -> each.row().id()));
    return clients;
  }

  /** Without those that left before the earlier snapshot. */
  List<Client> activeClients() {
    return clients().stream()
        .filter(each -> each.attached() || !each.load().recent().equals(Moved.NOTHING))
        .toList();
  }

  List<User> users() {
    Map<Long, Row.UserTotal> totals = index(now, Row.UserTotal.class, Row.UserTotal::uid);
    Map<Long, Row.UserTotal> earlier = index(before, Row.UserTotal.class, Row.UserTotal::uid);
    Map<Long, List<Row.Client>> clients =
        now.all(Row.Client.class).stream().collect(Collectors.groupingBy(Row.Client::uid));
    List<User> users = new ArrayList<>();
    for (long uid : union(totals, clients)) {
      Row.UserTotal none = new Row.UserTotal(uid, 0, Moved.NOTHING);
      Row.UserTotal total = totals.getOrDefault(uid, none);
      List<Row.Client> own = clients.getOrDefault(uid, List.of());
      Load load =
          Load.of(
              total.moved(),
              total.moved().minus(earlier.getOrDefault(uid, none).moved()),
              own.stream().flatMap(client -> endpointsOf(client).stream()).toList());
      users.add(
          new User(
              uid,
              own.size(),
              own.stream().mapToLong(Row.Client::memoryBytes).sum(),
              total.refusedNanos(),
              load));
    }
    users.sort(Comparator.comparing(User::load, BUSIEST));
    return users;
  }

  /** A link carries what both ends ask for, so all of its bytes make it busy. */
  List<Link> links() {
    Map<String, Row.PeerTotal> totals = index(now, Row.PeerTotal.class, Row.PeerTotal::peer);
    Map<String, Row.PeerTotal> earlier = index(before, Row.PeerTotal.class, Row.PeerTotal::peer);
    Map<String, List<Row.Link>> rails =
        now.all(Row.Link.class).stream().collect(Collectors.groupingBy(Row.Link::peer));
    Map<String, List<Row.Endpoint>> endpoints =
        now.all(Row.Endpoint.class).stream()
            .filter(each -> each.connection() != 0)
            .collect(Collectors.groupingBy(Row.Endpoint::peer));
    List<Link> links = new ArrayList<>();
    for (String peer : union(totals, rails)) {
      Row.PeerTotal none = new Row.PeerTotal(peer, Moved.NOTHING);
      Moved total = totals.getOrDefault(peer, none).moved();
      List<Row.Link> own = rails.getOrDefault(peer, List.of());
      Load load =
          Load.of(
              total,
              total.minus(earlier.getOrDefault(peer, none).moved()),
              endpoints.getOrDefault(peer, List.of()));
      links.add(new Link(peer, words(own, Row.Link::fabric), words(own, Row.Link::state), load));
    }
    links.sort(
        Comparator.comparingLong(
            link -> -outBytes(link.load().recent()) - inBytes(link.load().recent())));
    return links;
  }

  static long outBytes(Moved moved) {
    return moved.sentBytes() + moved.servedBytes();
  }

  static long inBytes(Moved moved) {
    return moved.receivedBytes() + moved.readBytes();
  }

  private List<Row.Endpoint> endpointsOf(Row.Client client) {
    return endpointsByClient.getOrDefault(client.id(), List.of());
  }

  private static Map<Long, Moved> ownTotals(Snapshot snapshot) {
    return snapshot.all(Row.ClientTotal.class).stream()
        .collect(Collectors.toMap(Row.ClientTotal::client, Row.ClientTotal::moved));
  }

  private static Map<Program, Moved> programTotals(Snapshot snapshot) {
    Map<Long, Moved> own = ownTotals(snapshot);
    Map<Program, Moved> totals = new HashMap<>();
    snapshot.all(Row.Departed.class).forEach(left -> totals.put(programOf(left), left.moved()));
    snapshot
        .all(Row.Client.class)
        .forEach(
            row ->
                totals.merge(
                    programOf(row), own.getOrDefault(row.id(), Moved.NOTHING), Moved::plus));
    return totals;
  }

  private static Program programOf(Row.Client row) {
    return new Program(row.uid(), row.pid(), row.name());
  }

  private static Program programOf(Row.Departed row) {
    return new Program(row.uid(), row.pid(), row.name());
  }

  private static <K, R extends Row> Map<K, R> index(
      Snapshot snapshot, Class<R> kind, Function<R, K> key) {
    return snapshot.all(kind).stream().collect(Collectors.toMap(key, row -> row));
  }

  private static <K extends Comparable<K>> List<K> union(Map<K, ?> one, Map<K, ?> other) {
    return Stream.concat(one.keySet().stream(), other.keySet().stream())
        .distinct()
        .sorted()
        .toList();
  }

  private static String words(List<Row.Link> rails, Function<Row.Link, String> word) {
    return rails.stream().map(word).distinct().collect(Collectors.joining(","));
  }
}
