package io.mpxyd.protocol.link;

import io.mpxyd.protocol.mcm.ImmediateWord;
import java.nio.ByteBuffer;

/**
 * The header of a stream's next bytes, which also answers for the other direction. The slot is the
 * growth of its sender's ring.
 *
 * <pre>
 * 8 length (u32), 12 room (u32), 16 placed (u64). Flags: 1 the stream ends after these bytes.
 * </pre>
 */
public final class StreamFrame {
  public static final int BYTES = 24;
  public static final int END = 1;
  static final int LENGTH_AT = 8;
  private static final int ROOM_AT = 12;
  private static final int PLACED_AT = 16;

  public int length;
  public boolean ends;
  public int growth;

  /** How much has come the other way. An end counts as one byte. */
  public long placed;

  /** How much more may. */
  public long room;

  /** Returns the offset after the header. */
  public int put(ByteBuffer buffer, int at, int connection) {
    buffer.putInt(at, ImmediateWord.of(ends ? END : 0, LinkFrames.STREAM, growth));
    buffer.putInt(at + Integer.BYTES, connection).putInt(at + LENGTH_AT, length);
    buffer.putInt(at + ROOM_AT, (int) room).putLong(at + PLACED_AT, placed);
    return at + BYTES;
  }

  /** The link has checked the length. */
  public void get(ByteBuffer buffer, int at) {
    int word = buffer.getInt(at);
    ends = (ImmediateWord.flags(word) & END) != 0;
    growth = ImmediateWord.slot(word);
    length = buffer.getInt(at + LENGTH_AT);
    room = Integer.toUnsignedLong(buffer.getInt(at + ROOM_AT));
    placed = buffer.getLong(at + PLACED_AT);
  }
}
