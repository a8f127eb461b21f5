package io.mpxyd.protocol.stat;

import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatPage;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.StandardCharsets;
import java.util.Iterator;

/** Cuts rows into STAT_PAGE events. A number is a u64; a text is a u16 and that much UTF-8. */
public final class RowWriter {
  /** Longer text is cut, so that any row fits in a page. */
  private static final int MAX_TEXT_BYTES = 800;

  private static final int HEADER_BYTES = 3;

  private final Iterator<Row> rows;

  /** The row that goes next. */
  private final ByteBuffer row = ByteBuffer.allocate(MixStatPage.ROWS.size());

  private final CharsetEncoder encoder =
      StandardCharsets.UTF_8.newEncoder().onMalformedInput(CodingErrorAction.REPLACE);

  public RowWriter(Iterator<Row> rows) {
    this.rows = rows;
    advance();
  }

  public boolean hasMore() {
    return row.hasRemaining();
  }

  public ByteBuffer nextPage() {
    ByteBuffer page = Mix.message(MixOp.STAT_PAGE);
    ByteBuffer room = page.slice(MixStatPage.ROWS.offset(), MixStatPage.ROWS.size());
    while (hasMore() && row.remaining() <= room.remaining()) {
      room.put(row);
      advance();
    }
    MixStatPage.SIZE.put(page, room.position());
    MixStatPage.MORE.put(page, hasMore() ? 1 : 0);
    return page;
  }

  RowWriter kind(int kind) {
    row.put((byte) kind).putShort((short) 0);
    return this;
  }

  RowWriter number(long value) {
    row.putLong(value);
    return this;
  }

  RowWriter flag(boolean value) {
    return number(value ? 1 : 0);
  }

  RowWriter moved(Moved value) {
    return number(value.requests())
        .number(value.sentBytes())
        .number(value.readBytes())
        .number(value.receivedBytes())
        .number(value.servedBytes());
  }

  RowWriter text(String value) {
    ByteBuffer room = row.slice(row.position() + Short.BYTES, MAX_TEXT_BYTES);
    encoder.reset().encode(CharBuffer.wrap(value), room, true);
    row.putShort((short) room.position()).position(row.position() + room.position());
    return this;
  }

  private void advance() {
    row.clear();
    if (rows.hasNext()) {
      rows.next().write(this);
      row.putShort(1, (short) (row.position() - HEADER_BYTES));
    }
    row.flip();
  }
}
