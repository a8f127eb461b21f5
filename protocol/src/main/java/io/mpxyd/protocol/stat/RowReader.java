package io.mpxyd.protocol.stat;

import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mix.MixStatPage;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes the rows out of STAT_PAGE events. */
public final class RowReader {
  private final ByteBuffer fields;

  private RowReader(ByteBuffer fields) {
    this.fields = fields;
  }

  /** The page's rows of the kinds that this release knows. */
  public static List<Row> read(ByteBuffer page) {
    List<Row> rows = new ArrayList<>();
    try {
      ByteBuffer all = page.slice(MixStatPage.ROWS.offset(), MixStatPage.SIZE.get(page));
      while (all.hasRemaining()) {
        int kind = all.get();
        Row row = new RowReader(ByteBuffer.wrap(counted(all))).row(kind);
        if (row != null) {
          rows.add(row);
        }
      }
    } catch (BufferUnderflowException | IndexOutOfBoundsException cut) {
      throw new ProtocolViolation("a row of statistics is cut short");
    }
    return rows;
  }

  long number() {
    return fields.getLong();
  }

  /** An older daemon's rows end sooner. */
  boolean hasMore() {
    return fields.hasRemaining();
  }

  boolean flag() {
    return number() != 0;
  }

  Moved moved() {
    return new Moved(number(), number(), number(), number(), number());
  }

  String text() {
    return new String(counted(fields), StandardCharsets.UTF_8);
  }

  private @Nullable Row row(int kind) {
    return switch (kind) {
      case Row.Daemon.KIND -> Row.Daemon.read(this);
      case Row.Link.KIND -> Row.Link.read(this);
      case Row.Client.KIND -> Row.Client.read(this);
      case Row.Listener.KIND -> Row.Listener.read(this);
      case Row.Endpoint.KIND -> Row.Endpoint.read(this);
      case Row.Disconnect.KIND -> Row.Disconnect.read(this);
      case Row.Fault.KIND -> Row.Fault.read(this);
      case Row.Count.KIND -> Row.Count.read(this);
      case Row.Ends.KIND -> Row.Ends.read(this);
      case Row.Budget.KIND -> Row.Budget.read(this);
      case Row.Worker.KIND -> Row.Worker.read(this);
      case Row.ClientTotal.KIND -> Row.ClientTotal.read(this);
      case Row.Departed.KIND -> Row.Departed.read(this);
      case Row.UserTotal.KIND -> Row.UserTotal.read(this);
      case Row.PeerTotal.KIND -> Row.PeerTotal.read(this);
      case Row.Control.KIND -> Row.Control.read(this);
      default -> null;
    };
  }

  private static byte[] counted(ByteBuffer source) {
    byte[] bytes = new byte[Short.toUnsignedInt(source.getShort())];
    source.get(bytes);
    return bytes;
  }
}
