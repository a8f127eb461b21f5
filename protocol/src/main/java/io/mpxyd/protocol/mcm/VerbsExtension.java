package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.ProtocolViolation;
import java.nio.ByteBuffer;

/**
 * What two of our daemons add to upstream's structures on an RDMA fabric, once they have agreed to
 * on their link. docs/protocol/verbs.md has the meanings.
 */
public final class VerbsExtension {
  /** The type of an immediate word that comes with no bytes, and whose slot is a WC tail. */
  public static final int TYPE_TAIL = 3;

  /** A datagram that asks for, or gives, proof that datagrams get through. */
  public static final Layout PROBE = new Layout("verbs_probe", 24);

  public static final Field.Unsigned PROBE_MAGIC = PROBE.u32("magic");
  public static final Field.Unsigned PROBE_IS_ECHO = PROBE.u32("is_echo");
  public static final Field.Unsigned PROBE_TOKEN = PROBE.u64("token");
  public static final Field.Unsigned PROBE_STAMP = PROBE.u64("stamp");

  public static final Layout CM = new Layout("verbs_cm", 268);

  static {
    CM.nested("msg", McmMsg.LAYOUT);
  }

  public static final Field.Unsigned CM_TOKEN = CM.u64("token");
  public static final Field.Unsigned CM_USER = CM.u32("user");

  public static final Layout WC = new Layout("verbs_wc", 112);

  static {
    WC.nested("wc", McmWcRx.LAYOUT);
  }

  private static final Field.Unsigned WC_FLAGS = WC.u32("flags");
  private static final Field.Unsigned WC_CREDITS = WC.u32("credits");
  private static final Field.Unsigned WC_VALUE = WC.u64("value");
  private static final int WC_DATA_AT = WC.nested("data", MixSge.LAYOUT);

  // In bytes of a WR that upstream sends as zero.
  private static final int OPERAND_AT = 40;
  private static final int SWAP_AT = 48;
  private static final Field.Unsigned TOTAL = McmWrRx.M_IDX;
  private static final Field.Unsigned READ_BYTES = McmWrRx.QCNT;

  /** Where in a WR's slot a write's final byte travels, so that it can be stored last. */
  public static final int LAST_BYTE_AT = McmWrRx.S_IDX.offset();

  private VerbsExtension() {}

  /** Into a zeroed slot. The ring's form has its source set already. */
  public static void putWr(ByteBuffer buffer, int at, Wr wr, RingWr form, boolean inline) {
    boolean remote = wr.first && !Opcode.isSend(wr.opcode);
    form.opcode = wr.opcode;
    form.immediate = wr.first && Opcode.hasImmediate(wr.opcode) ? wr.immediate : 0;
    form.remoteAddress = remote ? wr.remoteAddress : 0;
    form.key = remote ? wr.key : 0;
    form.wcTail = wr.wcTail;
    form.flags =
        RingWr.FROM_DAEMON
            | (wr.first ? RingWr.FIRST : 0)
            | (wr.last ? RingWr.LAST : 0)
            | (inline ? RingWr.INLINE : 0);
    form.put(buffer, at);
    TOTAL.put(buffer, at, wr.first ? wr.total : 0);
    if (wr.opcode == Opcode.READ) {
      READ_BYTES.put(buffer, at, wr.length);
    } else if (Opcode.isAtomic(wr.opcode)) {
      buffer.putLong(at + OPERAND_AT, wr.operand).putLong(at + SWAP_AT, wr.swap);
    }
  }

  /** Fills in both but for the slot. Throws {@link ProtocolViolation} if they make no sense. */
  public static void getWr(ByteBuffer buffer, int at, Wr wr, RingWr form) {
    form.get(buffer, at);
    if (!Opcode.isOutbound(form.opcode)) {
      throw new ProtocolViolation("a WR has an unknown opcode");
    }
    if (form.source.count()
        > (!Opcode.carriesData(form.opcode) ? 0 : form.has(RingWr.INLINE) ? 1 : 4)) {
      throw new ProtocolViolation("a WR has more scatter-gather entries than its kind may");
    }
    wr.opcode = form.opcode;
    wr.first = form.has(RingWr.FIRST);
    wr.last = form.has(RingWr.LAST);
    wr.wcTail = form.wcTail;
    wr.length =
        Wr.checkedLength(
            form.opcode == Opcode.READ ? READ_BYTES.get(buffer, at) : form.source.bytes());
    wr.total = TOTAL.get(buffer, at);
    wr.immediate = form.immediate;
    wr.remoteAddress = form.remoteAddress;
    wr.key = form.key;
    wr.operand = buffer.getLong(at + OPERAND_AT);
    wr.swap = buffer.getLong(at + SWAP_AT);
  }

  /** Into a zeroed slot. */
  public static void putWc(ByteBuffer buffer, int at, Wc wc, RemoteSpans readData) {
    MixWc.STATUS.put(buffer, at, wc.status);
    McmWcRx.WR_IDX.put(buffer, at, wc.wrTail);
    McmWcRx.WR_TL.put(buffer, at, wc.wrTail);
    WC_FLAGS.put(buffer, at, wc.flags);
    WC_CREDITS.put(buffer, at, wc.credits);
    WC_VALUE.put(buffer, at, wc.has(Wc.VALUE) ? wc.value : 0);
    readData.put(buffer, at + WC_DATA_AT);
  }

  /** Fills in both but for the slot. */
  public static void getWc(ByteBuffer buffer, int at, Wc wc, RemoteSpans readData) {
    wc.status = MixWc.STATUS.get(buffer, at);
    wc.wrTail = McmWcRx.WR_TL.get(buffer, at);
    wc.flags = WC_FLAGS.get(buffer, at);
    wc.credits = WC_CREDITS.get(buffer, at);
    wc.value = WC_VALUE.getLong(buffer, at);
    readData.get(buffer, at + WC_DATA_AT, wc.has(Wc.DATA) ? 1 : 0);
    wc.length = Wr.checkedLength(readData.bytes());
  }
}
