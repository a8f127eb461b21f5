package io.mpxyd.protocol.link;

import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.VerbsExtension;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.Wr;
import java.nio.ByteBuffer;

/**
 * The frames of an authenticated link, big-endian. Each starts with the immediate word and the
 * receiver's number for the connection.
 *
 * <pre>
 * WR    8 opcode, 10 WC tail (u16), 12 length (u32); then in a first segment, where they
 *       apply: total (u32, unless it is also the last), immediate (u32), address (u64) and
 *       key (u32), operand and swap (u64); then the payload. Flags: 1 first, 2 last,
 *       4 solicited.
 * WC    8 status, 9 RNR timer, 10 WR tail (u16), 12 credits (u32); then length (u32) and READ data,
 *       or an atomic's value (u64). Flags: see {@link Wc}.
 * TAIL  nothing more: the slot is the last WC consumed.
 * CM    8 an mcm_msg.
 * PING  8 a token (u64), which PONG echoes.
 * PAD   as many bytes as the slot says, which mean nothing. Flags: 1 asks for a PAD in return.
 * BYE   nothing more: the slot is the cause for which the sender gives up on the receiver.
 * DATAGRAMS  as many bytes as the slot says, of a stream of {@link Datagram}s.
 * RUN   see {@link RunFrame}. All of it counts as its header.
 * STREAM  see {@link StreamFrame}.
 * JOIN, RESUME, VERBS and ANNEX: see {@link ControlFrame}.
 * </pre>
 */
public final class LinkFrames {
  public static final int MAGIC = 0x4d505859;
  public static final int VERSION = 3;

  public static final int WR = ImmediateWord.TYPE_WR;
  public static final int WC = ImmediateWord.TYPE_WC;
  public static final int TAIL = VerbsExtension.TYPE_TAIL;
  public static final int CM = 4;
  public static final int PING = 5;
  public static final int PONG = 6;
  public static final int JOIN = 7;
  public static final int RESUME = 8;
  public static final int PAD = 9;
  public static final int BYE = 11;

  public static final int FIRST = 1;
  public static final int LAST = 2;
  public static final int SOLICITED = 4;
  public static final int PAD_BACK = 1;

  /** In a PING: its sender keeps its bytes in flight few. */
  public static final int NARROW = 1;

  /** Only to a daemon whose hello has {@link LinkHello#HAS_VERBS}. */
  public static final int VERBS = 12;

  /** Only to a daemon whose hello has {@link LinkHello#TAKES_ANNEX}. */
  public static final int ANNEX = 20;

  public static final int DATAGRAMS = 21;

  /** Only to a daemon whose hello has {@link LinkHello#CARRIES_STREAMS}. */
  public static final int STREAM = 22;

  public static final int RUN = 23;

  public static final int PREFIX_BYTES = 8;

  /** Of any frame but a RUN. */
  public static final int MAX_HEADER_BYTES = PREFIX_BYTES + McmMsg.LAYOUT.size();

  public static final int MAX_SEGMENT_BYTES = Wr.MAX_BYTES;

  /** All of a plain SEND's header. */
  private static final int FIXED_BYTES = 16;

  /** The header of a WC with READ data. */
  public static final int RESULT_BYTES = FIXED_BYTES + 4;

  private LinkFrames() {}

  public static int connection(ByteBuffer buffer, int at) {
    return buffer.getInt(at + 4);
  }

  /**
   * The size of the frame at that offset without its payload, or more than is available if that
   * cannot be told yet.
   *
   * @throws ProtocolViolation on an unknown type, or a run past its limits
   */
  public static int headerBytes(ByteBuffer buffer, int at, int available) {
    if (available < PREFIX_BYTES) {
      return PREFIX_BYTES;
    }
    int word = buffer.getInt(at);
    int flags = ImmediateWord.flags(word);
    return switch (ImmediateWord.type(word)) {
      case WR -> available < FIXED_BYTES ? FIXED_BYTES : wrBytes(flags, buffer.get(at + 8));
      case WC -> FIXED_BYTES + ((flags & Wc.DATA) != 0 ? 4 : 0) + ((flags & Wc.VALUE) != 0 ? 8 : 0);
      case RUN -> available < FIXED_BYTES ? FIXED_BYTES : RunFrame.bytes(buffer, at);
      case TAIL, PAD, BYE, DATAGRAMS -> PREFIX_BYTES;
      case STREAM -> StreamFrame.BYTES;
      case CM -> MAX_HEADER_BYTES;
      case PING, PONG -> FIXED_BYTES;
      case JOIN -> ControlFrame.Join.BYTES;
      case VERBS -> ControlFrame.Verbs.BYTES;
      case ANNEX -> ControlFrame.Annex.BYTES;
      case RESUME -> ControlFrame.Resume.BYTES;
      default -> throw new ProtocolViolation("a frame has an unknown type");
    };
  }

  /** Whether frames of that type belong to a connection's traffic, and not to the link. */
  public static boolean isTraffic(int type) {
    return switch (type) {
      case WR, RUN, WC, TAIL, DATAGRAMS, STREAM -> true;
      default -> false;
    };
  }

  /**
   * What follows the header at that offset.
   *
   * @throws ProtocolViolation if the end of the frame cannot be trusted
   */
  public static int payloadBytes(ByteBuffer buffer, int at) {
    int word = buffer.getInt(at);
    int flags = ImmediateWord.flags(word);
    return switch (ImmediateWord.type(word)) {
      case WR -> checkedPayloadBytes(buffer.get(at + 8), buffer.getInt(at + 12));
      case WC -> (flags & Wc.DATA) != 0 ? Wr.checkedLength(buffer.getInt(at + FIXED_BYTES)) : 0;
      case STREAM -> Wr.checkedLength(buffer.getInt(at + StreamFrame.LENGTH_AT));
      case PAD, DATAGRAMS -> ImmediateWord.slot(word);
      default -> 0;
    };
  }

  private static int checkedPayloadBytes(int opcode, int length) {
    Wr.checkedLength(length);
    if (!Opcode.isOutbound(opcode)) {
      throw new ProtocolViolation("a WR has an unknown opcode");
    }
    return Opcode.carriesData(opcode) ? length : 0;
  }

  private static int wrBytes(int flags, int opcode) {
    if ((flags & FIRST) == 0) {
      return FIXED_BYTES;
    }
    return FIXED_BYTES
        + ((flags & LAST) == 0 ? 4 : 0)
        + (Opcode.hasImmediate(opcode) ? 4 : 0)
        + (Opcode.isSend(opcode) ? 0 : RunFrame.TARGET_BYTES)
        + (Opcode.isAtomic(opcode) ? 16 : 0);
  }

  /** Like every put, returns the offset after the header. */
  public static int putWr(ByteBuffer buffer, int at, int connection, Wr wr) {
    int flags = (wr.first ? (wr.solicited ? FIRST | SOLICITED : FIRST) : 0) | (wr.last ? LAST : 0);
    buffer.putLong(at, pair(ImmediateWord.of(flags, WR, wr.slot), connection));
    buffer.putLong(at + 8, pair(wr.opcode << 24 | wr.wcTail, wr.length));
    int next = at + FIXED_BYTES;
    if (!wr.first) {
      return next;
    }
    if (!wr.last) {
      buffer.putInt(next, wr.total);
      next += 4;
    }
    if (Opcode.hasImmediate(wr.opcode)) {
      next = putImmediate(buffer, next, wr.immediate);
    }
    if (!Opcode.isSend(wr.opcode)) {
      next = putTarget(buffer, next, wr.remoteAddress, wr.key);
    }
    if (Opcode.isAtomic(wr.opcode)) {
      buffer.putLong(next, wr.operand).putLong(next + 8, wr.swap);
      next += 16;
    }
    return next;
  }

  public static int putImmediate(ByteBuffer buffer, int at, int immediate) {
    buffer.putInt(at, immediate);
    return at + 4;
  }

  public static int putTarget(ByteBuffer buffer, int at, long address, int key) {
    buffer.putLong(at, address).putInt(at + 8, key);
    return at + RunFrame.TARGET_BYTES;
  }

  /** Puts the header of a WC that {@link Wc#isPlainResult}. */
  public static int putResult(
      ByteBuffer buffer, int at, int connection, int slot, int wrTail, int credits, int length) {
    buffer.putLong(at, pair(ImmediateWord.of(Wc.DATA, WC, slot), connection));
    buffer.putLong(at + 8, pair(wrTail, credits)).putInt(at + FIXED_BYTES, length);
    return at + RESULT_BYTES;
  }

  /** If such a header lies at that offset, its length. Else 0. */
  public static int resultLength(
      ByteBuffer buffer, int at, int connection, int slot, int wrTail, int credits) {
    boolean plain =
        (slot | wrTail) <= Character.MAX_VALUE
            && buffer.getLong(at) == pair(ImmediateWord.of(Wc.DATA, WC, slot), connection)
            && buffer.getLong(at + 8) == pair(wrTail, credits);
    return plain ? buffer.getInt(at + FIXED_BYTES) : 0;
  }

  /** Throws {@link ProtocolViolation} if the end of the frame cannot be trusted. */
  public static void getWr(ByteBuffer buffer, int at, Wr wr) {
    int word = buffer.getInt(at);
    long fields = buffer.getLong(at + 8);
    wr.slot = ImmediateWord.slot(word);
    wr.first = (ImmediateWord.flags(word) & FIRST) != 0;
    wr.last = (ImmediateWord.flags(word) & LAST) != 0;
    wr.opcode = (int) (fields >>> 56);
    wr.wcTail = (int) (fields >>> 32) & 0xffff;
    wr.length = (int) fields;
    checkedPayloadBytes(wr.opcode, wr.length);
    if (!wr.first) {
      return;
    }
    int next = at + FIXED_BYTES;
    wr.solicited = (ImmediateWord.flags(word) & SOLICITED) != 0;
    wr.total = wr.length;
    if (!wr.last) {
      wr.total = buffer.getInt(next);
      next += 4;
    }
    if (Opcode.hasImmediate(wr.opcode)) {
      wr.immediate = buffer.getInt(next);
      next += 4;
    }
    if (!Opcode.isSend(wr.opcode)) {
      wr.remoteAddress = buffer.getLong(next);
      wr.key = buffer.getInt(next + 8);
      next += RunFrame.TARGET_BYTES;
    }
    if (Opcode.isAtomic(wr.opcode)) {
      wr.operand = buffer.getLong(next);
      wr.swap = buffer.getLong(next + 8);
    }
  }

  public static int putWc(ByteBuffer buffer, int at, int connection, Wc wc) {
    buffer.putLong(at, pair(ImmediateWord.of(wc.flags, WC, wc.slot), connection));
    buffer.putLong(at + 8, pair(wc.status << 24 | wc.rnrTimer << 16 | wc.wrTail, wc.credits));
    int next = at + FIXED_BYTES;
    if (wc.has(Wc.DATA)) {
      buffer.putInt(next, wc.length);
      next += 4;
    }
    if (wc.has(Wc.VALUE)) {
      buffer.putLong(next, wc.value);
      next += 8;
    }
    return next;
  }

  /** Throws {@link ProtocolViolation} if the end of the frame cannot be trusted. */
  public static void getWc(ByteBuffer buffer, int at, Wc wc) {
    int word = buffer.getInt(at);
    long fields = buffer.getLong(at + 8);
    wc.slot = ImmediateWord.slot(word);
    wc.flags = ImmediateWord.flags(word);
    wc.status = (int) (fields >>> 56);
    wc.rnrTimer = (int) (fields >>> 48) & 0xff;
    wc.wrTail = (int) (fields >>> 32) & 0xffff;
    wc.credits = (int) fields;
    int next = at + FIXED_BYTES;
    wc.length = 0;
    if (wc.has(Wc.DATA)) {
      wc.length = Wr.checkedLength(buffer.getInt(next));
      next += 4;
    }
    if (wc.has(Wc.VALUE)) {
      wc.value = buffer.getLong(next);
    }
  }

  public static int putTail(ByteBuffer buffer, int at, int connection, int wcSlot) {
    buffer.putLong(at, pair(ImmediateWord.of(0, TAIL, wcSlot), connection));
    return at + PREFIX_BYTES;
  }

  public static int putDatagrams(ByteBuffer buffer, int at, int connection, int bytes) {
    buffer.putLong(at, pair(ImmediateWord.of(0, DATAGRAMS, bytes), connection));
    return at + PREFIX_BYTES;
  }

  public static int putBye(ByteBuffer buffer, int at, Cause cause) {
    buffer.putLong(at, pair(ImmediateWord.of(0, BYE, cause.code), 0));
    return at + PREFIX_BYTES;
  }

  public static int putPad(ByteBuffer buffer, int at, int flags, int bytes) {
    buffer.putLong(at, pair(ImmediateWord.of(flags, PAD, bytes), 0));
    return at + PREFIX_BYTES;
  }

  public static int putCm(ByteBuffer buffer, int at, CmMessage message) {
    buffer.putLong(at, pair(ImmediateWord.of(0, CM, 0), 0));
    message.encode(buffer, at + PREFIX_BYTES);
    return at + MAX_HEADER_BYTES;
  }

  /** Puts a PING or a PONG. */
  public static int putEcho(ByteBuffer buffer, int at, int flags, int type, long token) {
    buffer.putLong(at, pair(ImmediateWord.of(flags, type, 0), 0)).putLong(at + PREFIX_BYTES, token);
    return at + FIXED_BYTES;
  }

  public static long echoToken(ByteBuffer buffer, int at) {
    return buffer.getLong(at + PREFIX_BYTES);
  }

  private static long pair(int high, int low) {
    return (long) high << 32 | Integer.toUnsignedLong(low);
  }
}
