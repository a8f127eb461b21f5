package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.ProtocolViolation;
import java.nio.ByteBuffer;

/** What upstream uses of an {@link McmWrRx}. Mutable, so that one object serves many. */
public final class RingWr {
  public static final int SLOT_BYTES = McmWrRx.LAYOUT.size();
  public static final int INLINE_AT = McmWrRx.INLINE_DATA.offset();
  public static final int INLINE_BYTES = McmWrRx.INLINE_DATA.size();

  /** The sender wants a WC for this slot. */
  public static final int SIGNALLED = 0x8;

  public static final int FIRST = 0x10;
  public static final int LAST = 0x20;

  /** SEND_PI and READ_FROM_DONE, which are on every WR of a daemon's. */
  public static final int FROM_DAEMON = 0x40 | 0x10000;

  /** The sender has no daemon. Its num_sge is its program's, and only the first entry is set. */
  public static final int DIRECT = 0x20000;

  /** The first entry's bytes are in the slot too. */
  public static final int INLINE = 0x40000;

  /** The bits in which upstream's proxy-in keeps its own state. */
  private static final int RECEIVERS_STATE = 0x3f00;

  private static final int SEND_FLAG_SIGNALLED = 2;

  public final RemoteSpans source = new RemoteSpans();
  public int opcode;
  public int immediate;
  public long remoteAddress;
  public int key;

  /** The sender's name for it, which its WC echoes. */
  public long token;

  public int wcTail;
  public int flags;

  public boolean has(int flag) {
    return (flags & flag) != 0;
  }

  /** Reads each field once. Throws {@link ProtocolViolation} if its payload cannot be found. */
  public void get(ByteBuffer buffer, int at) {
    opcode = MixWr.OPCODE.get(buffer, at);
    immediate = MixWr.IMM_DATA.get(buffer, at);
    remoteAddress = MixWr.REMOTE_ADDR.getLong(buffer, at);
    key = MixWr.RKEY.get(buffer, at);
    token = McmWrRx.ORG_ID.getLong(buffer, at);
    wcTail = McmWrRx.W_IDX.get(buffer, at);
    flags = McmWrRx.FLAGS.get(buffer, at) & ~RECEIVERS_STATE;
    long entries = MixWr.NUM_SGE.getLong(buffer, at);
    if (entries > Limits.MAX_SPANS) {
      throw new ProtocolViolation("a WR has over 4 scatter-gather entries");
    }
    source.get(buffer, at + McmWrRx.SG_AT, (int) (has(DIRECT) ? Math.min(entries, 1) : entries));
    if (has(INLINE) && source.count() > 0 && source.length(0) > INLINE_BYTES) {
      throw new ProtocolViolation("a WR has over 96 bytes inline");
    }
  }

  /** Into a zeroed slot. The caller adds any inline bytes. */
  public void put(ByteBuffer buffer, int at) {
    MixWr.NUM_SGE.put(buffer, at, source.count());
    MixWr.OPCODE.put(buffer, at, opcode);
    MixWr.SEND_FLAGS.put(buffer, at, SEND_FLAG_SIGNALLED);
    MixWr.IMM_DATA.put(buffer, at, immediate);
    MixWr.REMOTE_ADDR.put(buffer, at, remoteAddress);
    MixWr.RKEY.put(buffer, at, key);
    source.put(buffer, at + McmWrRx.SG_AT);
    McmWrRx.ORG_ID.put(buffer, at, token);
    McmWrRx.W_IDX.put(buffer, at, wcTail);
    McmWrRx.FLAGS.put(buffer, at, flags);
  }

  /** Writes upstream's answer to it into a zeroed slot of a WC ring. */
  public void putAnswer(ByteBuffer buffer, int at, int wrSlot, int status) {
    MixWc.WR_ID.put(buffer, at, token);
    MixWc.STATUS.put(buffer, at, status);
    MixWc.OPCODE.put(buffer, at, Opcode.isWrite(opcode) ? RingWc.OPCODE_WRITE : 0);
    MixWc.BYTE_LEN.put(buffer, at, source.bytes());
    MixWc.WC_FLAGS.put(buffer, at, opcode == Opcode.WRITE_WITH_IMM ? RingWc.WITH_IMMEDIATE : 0);
    McmWcRx.WR_IDX.put(buffer, at, wrSlot);
    McmWcRx.WR_TL.put(buffer, at, wrSlot);
    McmWcRx.FLAGS.put(buffer, at, flags | RingWc.DELIVERED);
  }
}
