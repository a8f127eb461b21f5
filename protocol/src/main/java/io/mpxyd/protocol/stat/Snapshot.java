package io.mpxyd.protocol.stat;

import io.mpxyd.protocol.ProtocolViolation;
import java.util.List;

/** A daemon at one moment. Each client's row is followed by its listeners and its endpoints. */
public record Snapshot(List<Row> rows) {
  public Snapshot {
    rows = List.copyOf(rows);
  }

  public <R extends Row> List<R> all(Class<R> kind) {
    return rows.stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  /** A daemon of release 0.1.0 has no such row, and nothing set. */
  public Row.Control control() {
    return all(Row.Control.class).stream().findFirst().orElse(new Row.Control("", false, 0, 0));
  }

  public Row.Daemon daemon() {
    return all(Row.Daemon.class).stream()
        .findFirst()
        .orElseThrow(() -> new ProtocolViolation("the statistics do not describe the daemon"));
  }
}
