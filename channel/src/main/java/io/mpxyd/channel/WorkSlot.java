package io.mpxyd.channel;

import java.nio.ByteBuffer;

/**
 * The offsets in a slot of a send or receive {@link Ring}. A receive's slot ends after its span.
 *
 * <p>A span is a region's id (u32), a length (u32) and an offset (u64). With two to four spans, the
 * slot's own span names the memory that holds their list.
 */
public final class WorkSlot {
  public static final int RECEIVE_BYTES = 32;
  public static final int SEND_BYTES = 64;

  public static final int ID = 0;

  /** The opcode, the flags and the span count (u8 each), a zero, and the immediate (u32). */
  public static final int OPCODE = 8;

  public static final int SPAN = 16;
  public static final int REMOTE_ADDRESS = 32;
  public static final int REMOTE_KEY = 40;
  public static final int OPERAND = 48;
  public static final int SWAP = 56;

  // The same places in an array of longs, or in a ring's words.
  public static final int ID_WORD = ID / Long.BYTES;
  public static final int HEAD_WORD = OPCODE / Long.BYTES;
  public static final int SPAN_WORD = SPAN / Long.BYTES;
  public static final int OFFSET_WORD = SPAN_WORD + 1;
  public static final int ADDRESS_WORD = REMOTE_ADDRESS / Long.BYTES;
  public static final int KEY_WORD = REMOTE_KEY / Long.BYTES;

  public static final int SIGNALLED = 1;
  public static final int SOLICITED = 2;

  public static final int SPAN_BYTES = 16;
  public static final int SPAN_REGION = 0;
  public static final int SPAN_LENGTH = 4;
  public static final int SPAN_OFFSET = 8;

  private WorkSlot() {}

  /** Writes the first 16 bytes. */
  public static void putHead(
      ByteBuffer ring, int at, long id, int opcode, int flags, int spans, int immediate) {
    ring.putLong(at + ID, id);
    ring.putLong(at + OPCODE, head(opcode, flags, spans, immediate));
  }

  /** The u64 at {@link #OPCODE}. */
  public static long head(int opcode, int flags, int spans, int immediate) {
    return (long) immediate << 32 | spans << 16 | flags << 8 | opcode;
  }

  /** The u64 at the start of a span. */
  public static long span(int region, int length) {
    return (long) length << 32 | Integer.toUnsignedLong(region);
  }

  /** Of the u64 at {@link #OPCODE}: whether it has one span, and no flag but SIGNALLED. */
  public static boolean isPlain(long head) {
    return ((int) head & ~(SIGNALLED << 8 | 0xff)) == 1 << 16;
  }

  /** Of two such: whether they differ at most in SIGNALLED and the immediate. */
  public static boolean areAlike(long head, long other) {
    return ((int) (head ^ other) & ~(SIGNALLED << 8)) == 0;
  }

  /** This and the next four take the u64 at {@link #OPCODE}. */
  public static int opcode(long head) {
    return (int) head & 0xff;
  }

  public static boolean isSignalled(long head) {
    return (head >>> 8 & SIGNALLED) != 0;
  }

  public static boolean isSolicited(long head) {
    return (head >>> 8 & SOLICITED) != 0;
  }

  public static int spanCount(long head) {
    return (int) head >>> 16 & 0xff;
  }

  public static int immediate(long head) {
    return (int) (head >>> 32);
  }

  public static void putSpan(ByteBuffer buffer, int at, int region, long offset, int length) {
    buffer.putLong(at + SPAN_REGION, span(region, length));
    buffer.putLong(at + SPAN_OFFSET, offset);
  }
}
