package io.mpxyd.tools.monitor;

import io.mpxyd.protocol.PortNumbers;
import io.mpxyd.protocol.stat.Moved;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.protocol.stat.Snapshot;
import io.mpxyd.tools.console.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/** A snapshot for people. */
public record StatTables(Snapshot snapshot, Users users) {
  /** Of the clients that have left, so many of the busiest are shown. */
  private static final int MOST_DEPARTED = 8;

  public List<String> lines(int mostRows) {
    List<String> lines = new ArrayList<>(heading(snapshot));
    Activity activity = new Activity(snapshot, snapshot);
    List<Activity.Client> clients =
        Stream.concat(
                activity.activeClients().stream(),
                activity.clients().stream().filter(each -> !each.attached()).limit(MOST_DEPARTED))
            .toList();
    Stream.of(
            links(),
            clients(clients),
            userTable(activity),
            listeners(),
            endpoints(),
            disconnects(),
            errors(),
            budgets(),
            threads())
        .forEach(table -> lines.addAll(table.lines(mostRows)));
    lines.addAll(counters());
    return lines;
  }

  /** Only the clients that are attached. */
  public List<String> attached() {
    return clients(new Activity(snapshot, snapshot).activeClients()).lines(Integer.MAX_VALUE);
  }

  static List<String> heading(Snapshot snapshot) {
    Row.Daemon daemon = snapshot.daemon();
    List<String> lines = new ArrayList<>();
    lines.add(
        "mpxyd %s, up %s, %s"
            .formatted(
                daemon.version(),
                Units.time(daemon.uptimeNanos()),
                daemon.listen().isEmpty()
                    ? "for local clients only"
                    : "listening on " + daemon.listen()));
    if (!daemon.seesAll()) {
      lines.add("Only your own clients are shown. Root and the daemon's user see all.");
    }
    Row.Control control = snapshot.control();
    if (control.draining()) {
      lines.add("It is being drained: new clients and connections are refused.");
    }
    if (control.clientBandwidth() != 0 || control.userBandwidth() != 0) {
      lines.add(
          "Bandwidth limit: %s for a client, %s for a user."
              .formatted(limit(control.clientBandwidth()), limit(control.userBandwidth())));
    }
    return lines;
  }

  private static String limit(long bytesPerSecond) {
    return bytesPerSecond == 0 ? "none" : Units.size(bytesPerSecond) + "/s";
  }

  private Table links() {
    Table table =
        new Table(
            "Links", "PEER", "FABRIC", "STATE", ">ROUND TRIP", ">ENDPOINTS", ">CREDITS", "DATA");
    for (Row.Link link : snapshot.all(Row.Link.class)) {
      String roundTrip = link.roundTripNanos() == 0 ? "" : Units.time(link.roundTripNanos());
      table.add(
          link.peer(),
          link.fabric(),
          link.state(),
          roundTrip,
          link.endpoints(),
          link.credits(),
          link.encrypted() ? "encrypted" : "in clear");
    }
    return table;
  }

  private Table clients(List<Activity.Client> clients) {
    Table table =
        new Table(
            "Clients",
            ">CLIENT",
            "USER",
            ">PID",
            ">MEMORY",
            ">REGIONS",
            ">ENDPOINTS",
            ">WATCHED",
            ">SENT",
            ">READ",
            ">RECEIVED",
            "NAME");
    for (Activity.Client each : clients) {
      Row.Client client = each.row();
      Moved total = each.load().total();
      table.add(
          each.attached() ? client.id() : "gone",
          users.name(client.uid()),
          client.pid() == 0 ? "" : client.pid(),
          Units.size(client.memoryBytes()),
          client.regions(),
          client.endpoints(),
          client.watchedRings(),
          Units.size(total.sentBytes()),
          Units.size(total.readBytes()),
          Units.size(total.receivedBytes()),
          client.name());
    }
    return table;
  }

  private Table userTable(Activity activity) {
    Table table =
        new Table(
            "Users", "USER", ">CLIENTS", ">REQUESTS", ">SENT", ">READ", ">RECEIVED", "REFUSED FOR");
    for (Activity.User user : activity.users()) {
      Moved total = user.load().total();
      table.add(
          users.name(user.uid()),
          user.clients(),
          total.requests(),
          Units.size(total.sentBytes()),
          Units.size(total.readBytes()),
          Units.size(total.receivedBytes()),
          user.refusedNanos() == 0 ? "" : Units.time(user.refusedNanos()));
    }
    return table;
  }

  private Table listeners() {
    Table table = new Table("Listeners", ">CLIENT", ">PORT", ">PENDING", ">BACKLOG");
    for (Row.Listener listener : snapshot.all(Row.Listener.class)) {
      table.add(
          listener.client(),
          PortNumbers.format(listener.port()),
          listener.pending(),
          listener.backlog());
    }
    return table;
  }

  /** The longest stalled comes first. */
  private Table endpoints() {
    Table table =
        new Table(
            "Endpoints",
            ">CLIENT",
            "CONNECTION",
            "STATE",
            ">PORT",
            "PEER",
            ">SENDS",
            ">RECEIVES",
            ">SENT",
            ">RECEIVED",
            "STALL");
    snapshot.all(Row.Endpoint.class).stream()
        .sorted(Comparator.comparingLong(Row.Endpoint::stalledNanos).reversed())
        .forEach(
            each ->
                table.add(
                    each.client(),
                    connection(each.connection()),
                    each.state(),
                    each.port(),
                    each.connection() == 0 ? "" : each.peer() + "/" + each.peerPort(),
                    each.queuedSends(),
                    each.postedReceives(),
                    Units.size(each.sentBytes()),
                    Units.size(each.receivedBytes()),
                    each.stall().isEmpty()
                        ? ""
                        : each.stall() + " for " + Units.time(each.stalledNanos())));
    return table;
  }

  private Table disconnects() {
    Table table =
        new Table("Recent disconnects", ">AGO", "CONNECTION", "USER", "NAME", "PEER", "REASON");
    snapshot.all(Row.Disconnect.class).stream()
        .sorted(Comparator.comparingLong(Row.Disconnect::ageNanos))
        .forEach(
            each ->
                table.add(
                    Units.time(each.ageNanos()),
                    connection(each.connection()),
                    users.name(each.uid()),
                    each.clientName(),
                    each.peer(),
                    each.reason()));
    return table;
  }

  private Table errors() {
    Table table = new Table("Errors", ">COUNT", ">FIRST AGO", ">LAST AGO", "ERROR");
    snapshot.all(Row.Fault.class).stream()
        .sorted(Comparator.comparingLong(Row.Fault::lastAgeNanos))
        .forEach(
            each ->
                table.add(
                    each.count(),
                    Units.time(each.firstAgeNanos()),
                    Units.time(each.lastAgeNanos()),
                    each.subject() + ": " + each.text()));
    return table;
  }

  private Table budgets() {
    Table table = new Table("Budgets", "RESOURCE", ">USED", ">CAPACITY");
    for (Row.Budget budget : snapshot.all(Row.Budget.class)) {
      LongFunction<String> shown =
          budget.resource().endsWith("_bytes") ? Units::size : Long::toString;
      table.add(budget.resource(), shown.apply(budget.used()), shown.apply(budget.capacity()));
    }
    return table;
  }

  private Table threads() {
    Table table = new Table("Threads", "THREAD", ">BUSY", ">OF UPTIME");
    for (Row.Worker thread : snapshot.all(Row.Worker.class)) {
      long percent = 100 * thread.busyNanos() / Math.max(1, snapshot.daemon().uptimeNanos());
      table.add(thread.name(), Units.time(thread.busyNanos()), percent + "%");
    }
    return table;
  }

  /** Three abreast, as there are many and they are narrow. */
  private List<String> counters() {
    Table table =
        new Table("Counters that are not 0", "NAME", ">VALUE", "NAME", ">VALUE", "NAME", ">VALUE");
    List<Row.Count> counts =
        snapshot.all(Row.Count.class).stream().filter(count -> count.value() != 0).toList();
    int height = (counts.size() + 2) / 3;
    for (int row = 0; row < height; row++) {
      List<Object> cells = new ArrayList<>();
      for (int at = row; at < 3 * height; at += height) {
        cells.add(at < counts.size() ? counts.get(at).name() : " ");
        cells.add(at < counts.size() ? counts.get(at).value() : " ");
      }
      table.add(cells.toArray());
    }
    return table.lines(height);
  }

  /** As in the daemons' logs and in exceptions. Empty if there has been none. */
  static String connection(long id) {
    return id == 0 ? "" : HexFormat.of().toHexDigits(id);
  }
}
