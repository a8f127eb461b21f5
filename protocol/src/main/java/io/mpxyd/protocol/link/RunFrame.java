package io.mpxyd.protocol.link;

import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.ImmediateWord;
import java.nio.ByteBuffer;

/**
 * Small whole requests in consecutive slots, in one frame. It is short, so it is read only once it
 * has all come.
 *
 * <pre>
 * 8 count (u16), 10 WC tail (u16), 12 payload bytes (u16), 14 table bytes (u16); the payloads; and the table. That
 * has a group for the next requests of one kind: the opcode (u8), how many follow the first (u8) and
 * the length of each (u16); then, where they apply, all their lengths (u16, if that is 0), all their
 * immediates (u32), and each one's address (u64) and key (u32).
 * </pre>
 */
public final class RunFrame {
  public static final int HEADER_BYTES = 16;

  /** Of the payloads and the table together. */
  public static final int MAX_BODY_BYTES = 32 << 10;

  public static final int TARGET_BYTES = 12;

  private RunFrame() {}

  public static int count(ByteBuffer buffer, int at) {
    return buffer.getChar(at + 8);
  }

  public static int wcTail(ByteBuffer buffer, int at) {
    return buffer.getChar(at + 10);
  }

  public static int payloadBytes(ByteBuffer buffer, int at) {
    return buffer.getChar(at + 12);
  }

  public static int tableBytes(ByteBuffer buffer, int at) {
    return buffer.getChar(at + 14);
  }

  /** Of all the frame. Throws {@link ProtocolViolation} if that is too long. */
  static int bytes(ByteBuffer buffer, int at) {
    int body = payloadBytes(buffer, at) + tableBytes(buffer, at);
    if (body > MAX_BODY_BYTES) {
      throw new ProtocolViolation("a run is longer than 32 KiB");
    }
    return HEADER_BYTES + body;
  }

  /** Puts what comes before the two sizes. */
  public static void putHeader(
      ByteBuffer buffer, int at, int connection, int slot, int count, int wcTail) {
    buffer.putInt(at, ImmediateWord.of(0, LinkFrames.RUN, slot)).putInt(at + 4, connection);
    buffer.putInt(at + 8, count << 16 | wcTail);
  }

  public static void putSizes(ByteBuffer buffer, int at, int payloadBytes, int tableBytes) {
    buffer.putInt(at + 12, payloadBytes << 16 | tableBytes);
  }

  /** The u32 that begins a group. */
  public static int group(int opcode, int count, int length) {
    return opcode << 24 | (count - 1) << 16 | length;
  }

  public static int opcode(int group) {
    return group >>> 24;
  }

  public static int members(int group) {
    return (group >>> 16 & 0xff) + 1;
  }

  public static int length(int group) {
    return (char) group;
  }
}
