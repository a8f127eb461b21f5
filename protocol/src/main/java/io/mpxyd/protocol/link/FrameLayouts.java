package io.mpxyd.protocol.link;

import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.McmAddr;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Wc;
import java.nio.ByteBuffer;
import java.util.Optional;

/** The frames field by field, for tools. {@link LinkFrames} is the daemon's faster codec. */
public final class FrameLayouts {
  public static final Layout PREFIX = prefixed("link_prefix", LinkFrames.PREFIX_BYTES);
  public static final Layout WR = wr(0, 0);
  public static final Layout RUN = prefixed("link_run", RunFrame.HEADER_BYTES);
  public static final Layout WC = wc(0);
  public static final Layout CM = prefixed("link_cm", LinkFrames.MAX_HEADER_BYTES);
  public static final Layout ECHO = prefixed("link_echo", 16);
  public static final Layout RAIL = new Layout("link_rail", 18);
  public static final Layout JOIN = prefixed("link_join", 160);
  public static final Layout RESUME = prefixed("link_resume", 32);
  public static final Layout VERBS = prefixed("link_verbs", 44);
  public static final Layout ANNEX = prefixed("link_annex", ControlFrame.Annex.BYTES);
  public static final Layout STREAM = prefixed("link_stream", StreamFrame.BYTES);

  static {
    RUN.u16("count");
    RUN.u16("wc_tail");
    RUN.u16("payload_bytes");
    RUN.u16("table_bytes");
    CM.nested("msg", McmMsg.LAYOUT);
    ECHO.u64("token");
    RAIL.bytes("ip", 16);
    RAIL.u16("port");
    JOIN.u64("session");
    JOIN.array("rails", RAIL, Limits.MAX_RAILS);
    RESUME.u32("epoch");
    RESUME.u32("placed_bytes");
    RESUME.u64("placed");
    RESUME.u64("answered");
    ANNEX.bytes("annex", Limits.ANNEX_BYTES);
    STREAM.u32("length");
    STREAM.u32("room");
    STREAM.u64("placed");
    VERBS.u64("token");
    VERBS.nested("address", McmAddr.LAYOUT);
  }

  private FrameLayouts() {}

  /** All that comes before the payload; empty for an unknown type. Only a WR has an opcode. */
  public static Optional<Layout> header(int type, int flags, int opcode) {
    return Optional.ofNullable(
        switch (type) {
          case LinkFrames.WR -> wr(flags, opcode);
          case LinkFrames.RUN -> RUN;
          case LinkFrames.WC -> wc(flags);
          case LinkFrames.TAIL, LinkFrames.PAD, LinkFrames.BYE, LinkFrames.DATAGRAMS -> PREFIX;
          case LinkFrames.CM -> CM;
          case LinkFrames.PING, LinkFrames.PONG -> ECHO;
          case LinkFrames.JOIN -> JOIN;
          case LinkFrames.RESUME -> RESUME;
          case LinkFrames.VERBS -> VERBS;
          case LinkFrames.ANNEX -> ANNEX;
          case LinkFrames.STREAM -> STREAM;
          default -> null;
        });
  }

  /** How many bytes follow that header. */
  public static long payloadBytes(ByteBuffer header) {
    if (header.get(1) == LinkFrames.WR && Opcode.carriesData(header.get(8))) {
      return Integer.toUnsignedLong(header.getInt(12));
    }
    if (header.get(1) == LinkFrames.RUN) {
      return (long) RunFrame.payloadBytes(header, 0) + RunFrame.tableBytes(header, 0);
    }
    if (header.get(1) == LinkFrames.PAD || header.get(1) == LinkFrames.DATAGRAMS) {
      return header.getChar(2);
    }
    if (header.get(1) == LinkFrames.STREAM) {
      return Integer.toUnsignedLong(header.getInt(StreamFrame.LENGTH_AT));
    }
    boolean readData = header.get(1) == LinkFrames.WC && (header.get(0) & Wc.DATA) != 0;
    return readData ? Integer.toUnsignedLong(header.getInt(16)) : 0;
  }

  private static Layout wr(int flags, int opcode) {
    boolean first = (flags & LinkFrames.FIRST) != 0;
    int total = first && (flags & LinkFrames.LAST) == 0 ? 4 : 0;
    int immediate = first && Opcode.hasImmediate(opcode) ? 4 : 0;
    int target = first && !Opcode.isSend(opcode) ? 12 : 0;
    int operands = first && Opcode.isAtomic(opcode) ? 16 : 0;
    Layout wr = prefixed("link_wr", 16 + total + immediate + target + operands);
    wr.u8("opcode");
    wr.skip(1);
    wr.u16("wc_tail");
    wr.u32("length");
    if (total > 0) {
      wr.u32("total");
    }
    if (immediate > 0) {
      wr.u32("immediate");
    }
    if (target > 0) {
      wr.u64("address");
      wr.u32("key");
    }
    if (operands > 0) {
      wr.u64("operand");
      wr.u64("swap");
    }
    return wr;
  }

  private static Layout wc(int flags) {
    int length = (flags & Wc.DATA) != 0 ? 4 : 0;
    int value = (flags & Wc.VALUE) != 0 ? 8 : 0;
    Layout wc = prefixed("link_wc", 16 + length + value);
    wc.u8("status");
    wc.u8("rnr_timer");
    wc.u16("wr_tail");
    wc.u32("credits");
    if (length > 0) {
      wc.u32("length");
    }
    if (value > 0) {
      wc.u64("value");
    }
    return wc;
  }

  private static Layout prefixed(String name, int size) {
    Layout layout = new Layout(name, size);
    layout.u8("flags");
    layout.u8("type");
    layout.u16("slot");
    layout.u32("connection");
    return layout;
  }
}
