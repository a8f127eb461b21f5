package io.mpxyd.tools.monitor;

import io.mpxyd.protocol.stat.Row;
import io.mpxyd.tools.console.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Activity for people. */
public record TopTables(Activity activity, Users users, Commands commands) {
  /** Of a command, on a screen. Its two ends say the most. */
  private static final int COMMAND_END_CHARS = 24;

  public List<String> lines(int mostRows) {
    List<String> lines = new ArrayList<>(StatTables.heading(activity.now));
    Stream.of(clients(mostRows), userTable(), links())
        .forEach(table -> lines.addAll(table.lines(mostRows)));
    return lines;
  }

  private Table clients(int mostRows) {
    Table table =
        new Table(
            "Clients",
            ">CLIENT",
            "USER",
            ">PID",
            ">RATE",
            ">REQUESTS/S",
            ">TOTAL",
            ">MEMORY",
            "STALLED",
            "NAME",
            "COMMAND");
    for (Activity.Client client : activity.activeClients()) {
      Row.Client row = client.row();
      Activity.Load load = client.load();
      table.add(
          client.attached() ? row.id() : "gone",
          users.name(row.uid()),
          row.pid() == 0 ? "" : row.pid(),
          rate(load.recent().askedBytes()),
          activity.perSecond(load.recent().requests()),
          Units.size(load.total().askedBytes()),
          Units.size(row.memoryBytes()),
          stalls(load),
          row.name(),
          table.size() >= mostRows
              ? ""
              : mostRows == Integer.MAX_VALUE ? commands.of(row) : shorten(commands.of(row)));
    }
    return table;
  }

  private Table userTable() {
    Table table =
        new Table(
            "Users",
            "USER",
            ">CLIENTS",
            ">RATE",
            ">REQUESTS/S",
            ">TOTAL",
            ">MEMORY",
            "STALLED",
            "REFUSED FOR");
    for (Activity.User user : activity.users()) {
      Activity.Load load = user.load();
      table.add(
          users.name(user.uid()),
          user.clients(),
          rate(load.recent().askedBytes()),
          activity.perSecond(load.recent().requests()),
          Units.size(load.total().askedBytes()),
          Units.size(user.memoryBytes()),
          stalls(load),
          user.refusedNanos() == 0 ? "" : Units.time(user.refusedNanos()));
    }
    return table;
  }

  private Table links() {
    Table table =
        new Table(
            "Links",
            "PEER",
            "FABRIC",
            "STATE",
            ">OUT",
            ">IN",
            ">REQUESTS/S",
            ">TOTAL OUT",
            ">TOTAL IN",
            "STALLED");
    for (Activity.Link link : activity.links()) {
      Activity.Load load = link.load();
      table.add(
          link.peer(),
          link.fabric(),
          link.state(),
          rate(Activity.outBytes(load.recent())),
          rate(Activity.inBytes(load.recent())),
          activity.perSecond(load.recent().requests()),
          Units.size(Activity.outBytes(load.total())),
          Units.size(Activity.inBytes(load.total())),
          stalls(load));
    }
    return table;
  }

  private String rate(long bytes) {
    return Units.speed(Units.perSecond((double) bytes, activity.nanos()));
  }

  private static String stalls(Activity.Load load) {
    return load.stalled() == 0 ? "" : load.stalled() + " " + load.stall();
  }

  private static String shorten(String command) {
    int[] points = command.codePoints().toArray();
    return points.length <= 2 * COMMAND_END_CHARS + 3
        ? command
        : new String(points, 0, COMMAND_END_CHARS)
            + "..."
            + new String(points, points.length - COMMAND_END_CHARS, COMMAND_END_CHARS);
  }
}
