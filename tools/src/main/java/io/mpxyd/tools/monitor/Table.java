package io.mpxyd.tools.monitor;

import io.mpxyd.protocol.Text;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Rows under a title, in columns. A heading that starts with '>' is aligned to the right. */
final class Table {
  private final String title;
  private final List<String> headings;
  private final List<List<String>> rows = new ArrayList<>();

  Table(String title, String... headings) {
    this.title = title;
    this.headings = List.of(headings);
  }

  void add(Object... cells) {
    rows.add(
        Arrays.stream(cells)
            .map(cell -> Text.printable(cell.toString()))
            .map(cell -> cell.isEmpty() ? "-" : cell)
            .toList());
  }

  int size() {
    return rows.size();
  }

  /** Starts with an empty line. */
  List<String> lines(int mostRows) {
    if (rows.isEmpty()) {
      return List.of("", title + ": none");
    }
    List<List<String>> shown = new ArrayList<>(rows.subList(0, Math.min(mostRows, rows.size())));
    shown.add(0, headings.stream().map(heading -> heading.replace(">", "")).toList());
    int[] widths =
        IntStream.range(0, headings.size())
            .map(column -> shown.stream().mapToInt(row -> row.get(column).length()).max().orElse(0))
            .toArray();
    List<String> lines = new ArrayList<>(List.of("", title));
    shown.forEach(row -> lines.add(line(row, widths)));
    if (rows.size() > mostRows) {
      lines.add("  and " + (rows.size() - mostRows) + " more");
    }
    return lines;
  }

  private String line(List<String> row, int[] widths) {
    StringBuilder line = new StringBuilder();
    for (int column = 0; column < widths.length; column++) {
      String cell = row.get(column);
      String padding = " ".repeat(widths[column] - cell.length());
      line.append("  ")
          .append(headings.get(column).startsWith(">") ? padding + cell : cell + padding);
    }
    return line.toString().stripTrailing();
  }
}
