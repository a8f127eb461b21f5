package io.mpxyd.test.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.device.ReliablePair;
import io.mpxyd.daemon.device.SendRequest;
import io.mpxyd.daemon.device.SendRequest.Opcode;
import io.mpxyd.daemon.device.WorkCompletion;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mcm.McmWcRx;
import io.mpxyd.protocol.mcm.McmWrRx;
import io.mpxyd.protocol.mcm.McmWrcInfo;
import io.mpxyd.protocol.mcm.MixSge;
import io.mpxyd.protocol.mcm.MixWc;
import io.mpxyd.protocol.mcm.MixWr;
import io.mpxyd.test.device.ScriptedPeer.Kind;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** The data paths of a {@link ScriptedPeer}. It sends by ring; an HST receives directly. */
public final class ScriptedRings {
  /** What has taken one of its receives: a SEND's bytes, or a write's immediate. */
  public record Message(ByteBuffer bytes, int immediate) {}

  public static final int WRITE = 0;
  public static final int WRITE_WITH_IMMEDIATE = 1;
  public static final int SEND = 2;
  public static final int WINDOW_BYTES = 512 << 10;
  static final int LONGEST_FETCH = 3 << 20;

  /** Unlike the daemon's, so that each side must wrap at the other's end. */
  private static final int SLOTS = 16;

  private static final int WC_STRIDE = 128;
  private static final int SEGMENT_BYTES = 128 << 10;
  private static final int DIRECT_RECEIVES = 4;
  private static final int INLINE_BYTES = 96;
  private static final int REGION_ID = 1;
  private static final long REGION_ADDRESS = 0x7f0000001000L;

  private static final int CONSUMER_SIGNAL = 0x2;
  private static final int WANTS_WC = 0x8;
  private static final int FIRST = 0x10;
  private static final int LAST = 0x20;
  private static final int PROXY_IN = 0x40;
  private static final int RECEIVERS_OWN = 0x3f00;
  private static final int DIRECT = 0x20000;
  private static final int INLINE = 0x40000;

  /** What the daemon may write, and what is sent from. */
  public final ByteBuffer target;

  public final ByteBuffer source;

  /** Of each request that has been answered. */
  public final List<Integer> statuses = new ArrayList<>();

  /** Each sees what it is about to send, and may spoil it. */
  Consumer<ByteBuffer> spoilWr = wr -> {};

  Consumer<ByteBuffer> spoilWc = wc -> {};
  IntUnaryOperator spoilWord = word -> word;

  private final ScriptedPort port;
  private final Kind kind;
  private final ReliablePair first;
  private final ReliablePair second;
  private final int wrStride;
  private final int wrRingAt;
  private final int wcRingAt;
  private final int targetAt;
  private final int sourceAt;
  private final int inboxAt;
  private final ArrayDeque<Message> messages = new ArrayDeque<>();
  private final Map<Integer, Long> tokens = new HashMap<>();
  private ByteBuffer theirs = McmWrcInfo.LAYOUT.allocate();
  private int requests;
  private long lastToken = 0x7f55aa000000L;
  private int wrHead;
  private int wrTail;
  private int wcTaken;
  private int wrTaken;
  private int wcHead;
  private int wcTail;

  ScriptedRings(ScriptedPort port, Kind kind, ReliablePair first, ReliablePair second) {
    this.port = port;
    this.kind = kind;
    this.first = first;
    this.second = second;
    wrStride = kind == Kind.MFO_2014 ? 192 : 256;
    wrRingAt = port.reserve(SLOTS * wrStride);
    wcRingAt = port.reserve(SLOTS * WC_STRIDE);
    targetAt = port.reserve(WINDOW_BYTES);
    sourceAt = port.reserve(WINDOW_BYTES);
    inboxAt = port.reserve(Math.max(LONGEST_FETCH, DIRECT_RECEIVES * WINDOW_BYTES));
    target = port.memory.slice(targetAt, WINDOW_BYTES);
    source = port.memory.slice(sourceAt, WINDOW_BYTES);
    IntStream.range(0, 2 * SLOTS).forEach(unused -> second.postReceive(0, null, 0, 0));
    if (kind == Kind.HST) {
      IntStream.range(0, DIRECT_RECEIVES).forEach(this::postDirectReceive);
    }
  }

  /** An HST hands out its device's own address and key, and an MFO its daemon's. */
  public long targetAddress() {
    return kind == Kind.HST ? port.keys.address(targetAt) : REGION_ADDRESS;
  }

  public int targetKey() {
    return kind == Kind.HST ? port.keys.remoteKey() : REGION_ID;
  }

  /** Sends from the source's start, and waits only for room in the ring. */
  public void post(int opcode, int length, long address, int key, int immediate) {
    int most = opcode == SEND ? length : SEGMENT_BYTES;
    for (int at = 0; at < length; at += most) {
      int bytes = Math.min(most, length - at);
      boolean last = at + bytes == length;
      ByteBuffer wr = McmWrRx.LAYOUT.allocate();
      MixWr.OPCODE.put(wr, last ? opcode : WRITE);
      MixWr.NUM_SGE.put(wr, 1);
      MixWr.IMM_DATA.put(wr, immediate);
      MixWr.REMOTE_ADDR.put(wr, address + at);
      MixWr.RKEY.put(wr, key);
      MixSge.ADDR.put(wr, McmWrRx.SG_AT, port.keys.address(sourceAt + at));
      MixSge.LENGTH.put(wr, McmWrRx.SG_AT, bytes);
      MixSge.LKEY.put(wr, McmWrRx.SG_AT, port.keys.remoteKey());
      int flags = PROXY_IN | (at == 0 ? FIRST : 0) | (last ? LAST | WANTS_WC | CONSUMER_SIGNAL : 0);
      if (kind == Kind.HST) {
        flags |= DIRECT;
      } else if (kind == Kind.MFO && bytes < INLINE_BYTES) {
        flags |= INLINE;
        wr.put(McmWrRx.INLINE_DATA.offset(), source, at, bytes);
      }
      McmWrRx.FLAGS.put(wr, flags);
      postWr(wr);
    }
    requests++;
  }

  public void awaitAnswers() {
    serveUntil(() -> statuses.size() == requests);
  }

  public Message nextMessage() {
    serveUntil(() -> !messages.isEmpty());
    return messages.remove();
  }

  /** Overwrites the halves that it owns. */
  void describe(ByteBuffer message) {
    int at = McmMsg.P_PROXY_AT;
    if (kind != Kind.HST) {
      McmWrcInfo.WR_ADDR.put(message, at, port.keys.address(wrRingAt));
      McmWrcInfo.WR_RKEY.put(message, at, port.keys.remoteKey());
      McmWrcInfo.WR_LEN.put(message, at, lengthField(SLOTS * wrStride));
      McmWrcInfo.WR_SZ.put(message, at, wrStride);
      McmWrcInfo.WR_END.put(message, at, SLOTS - 1);
    }
    McmWrcInfo.WC_ADDR.put(message, at, port.keys.address(wcRingAt));
    McmWrcInfo.WC_RKEY.put(message, at, port.keys.remoteKey());
    McmWrcInfo.WC_LEN.put(message, at, lengthField(SLOTS * WC_STRIDE));
    McmWrcInfo.WC_SZ.put(message, at, WC_STRIDE);
    McmWrcInfo.WC_END.put(message, at, SLOTS - 1);
  }

  void learn(ByteBuffer message) {
    theirs = message.slice(McmMsg.P_PROXY_AT, McmWrcInfo.LAYOUT.size());
    assertThat(List.of(McmWrcInfo.WR_SZ.get(theirs), McmWrcInfo.WC_SZ.get(theirs)))
        .isEqualTo(List.of(256, WC_STRIDE));
  }

  private int lengthField(int bytes) {
    return kind == Kind.MFO_2014 ? bytes << Short.SIZE : bytes;
  }

  private void postWr(ByteBuffer wr) {
    int slot = (wrHead + 1) & McmWrcInfo.WR_END.get(theirs);
    serveUntil(() -> slot != wrTail && tokens.size() < SLOTS - 1);
    wrHead = slot;
    McmWrRx.ORG_ID.put(wr, ++lastToken);
    McmWrRx.W_IDX.put(wr, wcTaken);
    if ((McmWrRx.FLAGS.get(wr) & WANTS_WC) != 0) {
      tokens.put(slot, lastToken);
    }
    spoilWr.accept(wr);
    long address = McmWrcInfo.WR_ADDR.getLong(theirs) + 256L * slot;
    ByteBuffer bytes = kind == Kind.MFO_2014 ? wr.slice(0, 160) : wr;
    ringWrite(bytes, address, McmWrcInfo.WR_RKEY.get(theirs), ImmediateWord.TYPE_WR, slot);
  }

  private void ringWrite(ByteBuffer bytes, long address, int key, int type, int slot) {
    port.run(
        second,
        ScriptedPort.inline(Opcode.WRITE_WITH_IMMEDIATE, bytes)
            .remote(address, key)
            .immediate(spoilWord.applyAsInt(type << 16 | slot)));
  }

  private void serveUntil(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) {
      port.await(() -> !port.receives.isEmpty());
      WorkCompletion arrival = port.receives.remove();
      if (arrival.queuePair != second.number()) {
        onDirect(arrival);
        continue;
      }
      second.postReceive(0, null, 0, 0);
      assertThat(arrival.opcode).isEqualTo(WorkCompletion.WRITE_RECEIVED);
      if (kind != Kind.HST && ImmediateWord.type(arrival.immediate) == ImmediateWord.TYPE_WR) {
        onWr(arrival);
      } else {
        onWc(arrival);
      }
    }
  }

  private void postDirectReceive(int number) {
    first.postReceive(number, port.keys, inboxAt + (long) number * WINDOW_BYTES, WINDOW_BYTES);
  }

  /**
   * Upstream hands the program's immediate to verbs as it lies in a little-endian host's memory.
   */
  private void onDirect(WorkCompletion arrival) {
    boolean isSend = arrival.opcode == WorkCompletion.RECEIVED;
    messages.add(
        new Message(
            port.copy(inboxAt + arrival.id * WINDOW_BYTES, isSend ? arrival.bytes : 0),
            isSend ? 0 : Integer.reverseBytes(arrival.immediate)));
    postDirectReceive((int) arrival.id);
  }

  private void onWc(WorkCompletion arrival) {
    wcTaken = (wcTaken + 1) % SLOTS;
    assertThat(List.of(arrival.immediate, arrival.bytes))
        .isEqualTo(List.of(ImmediateWord.TYPE_WC << 16 | wcTaken, McmWcRx.LAYOUT.size()));
    ByteBuffer wc = port.copy(wcRingAt + (long) wcTaken * WC_STRIDE, McmWcRx.LAYOUT.size());
    wrTail = McmWcRx.WR_TL.get(wc);
    Long token = tokens.remove(McmWcRx.WR_IDX.get(wc));
    if (token != null || MixWc.STATUS.get(wc) != 0) {
      assertThat(MixWc.WR_ID.getLong(wc)).as("what an HST follows as a pointer").isEqualTo(token);
      assertThat(McmWcRx.FLAGS.get(wc) & CONSUMER_SIGNAL).as("the echoed flag").isNotZero();
      statuses.add(MixWc.STATUS.get(wc));
    }
  }

  private void onWr(WorkCompletion arrival) {
    wrTaken = (wrTaken + 1) % SLOTS;
    assertThat(arrival.immediate).isEqualTo(ImmediateWord.TYPE_WR << 16 | wrTaken);
    assertThat(arrival.bytes).isBetween(160, wrStride);
    ByteBuffer wr = port.copy(wrRingAt + (long) wrTaken * wrStride, arrival.bytes);
    int flags = McmWrRx.FLAGS.get(wr);
    int opcode = MixWr.OPCODE.get(wr);
    int length = MixSge.LENGTH.get(wr, McmWrRx.SG_AT);
    assertThat(flags & (RECEIVERS_OWN | DIRECT | PROXY_IN)).isEqualTo(PROXY_IN);
    assertThat(opcode).isBetween(WRITE, SEND);
    wcTail = McmWrRx.W_IDX.get(wr);
    ByteBuffer payload = payload(wr, length);
    if (opcode == SEND) {
      assertThat(flags & (FIRST | LAST)).as("a SEND is one WR").isEqualTo(FIRST | LAST);
      messages.add(new Message(payload, 0));
    } else {
      assertThat(MixWr.RKEY.get(wr)).isEqualTo(REGION_ID);
      target.put(
          Math.toIntExact(MixWr.REMOTE_ADDR.getLong(wr) - REGION_ADDRESS), payload, 0, length);
      if (opcode == WRITE_WITH_IMMEDIATE) {
        messages.add(new Message(ByteBuffer.allocate(0), MixWr.IMM_DATA.get(wr)));
      }
    }
    if ((flags & (WANTS_WC | LAST)) != 0) {
      answer(wr, length);
    }
  }

  private ByteBuffer payload(ByteBuffer wr, int length) {
    if ((McmWrRx.FLAGS.get(wr) & INLINE) != 0) {
      assertThat(kind).isEqualTo(Kind.MFO);
      return wr.slice(McmWrRx.INLINE_DATA.offset(), length);
    }
    port.run(
        second,
        new SendRequest()
            .begin(Opcode.READ, 0)
            .add(port.keys, inboxAt, length)
            .remote(MixSge.ADDR.getLong(wr, McmWrRx.SG_AT), MixSge.LKEY.get(wr, McmWrRx.SG_AT)));
    return port.copy(inboxAt, length);
  }

  private void answer(ByteBuffer wr, int length) {
    wcHead = (wcHead + 1) & McmWrcInfo.WC_END.get(theirs);
    assertThat(wcHead).as("the daemon's WC ring has room").isNotEqualTo(wcTail);
    ByteBuffer wc = McmWcRx.LAYOUT.allocate();
    MixWc.WR_ID.put(wc, McmWrRx.ORG_ID.getLong(wr));
    MixWc.BYTE_LEN.put(wc, length);
    if (kind == Kind.MFO) {
      MixWc.OPCODE.put(wc, MixWr.OPCODE.get(wr) == SEND ? 0 : 1);
      MixWc.WC_FLAGS.put(wc, MixWr.OPCODE.get(wr) == WRITE_WITH_IMMEDIATE ? 2 : 0);
    }
    McmWcRx.WR_IDX.put(wc, wrTaken);
    McmWcRx.WR_TL.put(wc, wrTaken);
    McmWcRx.FLAGS.put(wc, McmWrRx.FLAGS.get(wr) | 0x1800);
    spoilWc.accept(wc);
    long address = McmWrcInfo.WC_ADDR.getLong(theirs) + (long) WC_STRIDE * wcHead;
    ringWrite(wc, address, McmWrcInfo.WC_RKEY.get(theirs), ImmediateWord.TYPE_WC, wcHead);
  }
}
