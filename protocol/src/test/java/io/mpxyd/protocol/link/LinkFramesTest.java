package io.mpxyd.protocol.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.Wr;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

class LinkFramesTest {
  private static final int AT = 3;

  private final ByteBuffer buffer = ByteBuffer.allocate(AT + LinkFrames.MAX_HEADER_BYTES);

  @Property(seed = "6868", tries = 500)
  void aWrComesBackWithEveryFieldThatApplies(
      @ForAll @IntRange(max = 6) int opcode,
      @ForAll boolean first,
      @ForAll boolean last,
      @ForAll int connection,
      @ForAll Random random) {
    Wr sent = new Wr();
    sent.opcode = opcode;
    sent.first = first;
    sent.last = last;
    sent.slot = random.nextInt(65536);
    sent.wcTail = random.nextInt(65536);
    sent.length = random.nextInt(LinkFrames.MAX_SEGMENT_BYTES + 1);
    if (first) {
      sent.total = last ? sent.length : random.nextInt(sent.length, 1 << 30);
      sent.immediate = Opcode.hasImmediate(opcode) ? random.nextInt() : 0;
      sent.remoteAddress = Opcode.isSend(opcode) ? 0 : random.nextLong();
      sent.key = Opcode.isSend(opcode) ? 0 : random.nextInt();
      sent.operand = Opcode.isAtomic(opcode) ? random.nextLong() : 0;
      sent.swap = Opcode.isAtomic(opcode) ? random.nextLong() : 0;
    }

    assertFramed(LinkFrames.putWr(buffer, AT, connection, sent), LinkFrames.WR, connection);

    Wr received = new Wr();
    LinkFrames.getWr(buffer, AT, received);
    assertThat(received).usingRecursiveComparison().isEqualTo(sent);
  }

  @Property(seed = "6868", tries = 300)
  void aWcComesBackWithEveryFieldThatApplies(
      @ForAll @IntRange(max = 31) int flags, @ForAll int connection, @ForAll Random random) {
    Wc sent = new Wc();
    sent.flags = flags;
    sent.slot = random.nextInt(65536);
    sent.wrTail = random.nextInt(65536);
    sent.status = random.nextInt(256);
    sent.credits = random.nextInt();
    sent.length = sent.has(Wc.DATA) ? random.nextInt(LinkFrames.MAX_SEGMENT_BYTES + 1) : 0;
    sent.value = sent.has(Wc.VALUE) ? random.nextLong() : 0;

    assertFramed(LinkFrames.putWc(buffer, AT, connection, sent), LinkFrames.WC, connection);

    Wc received = new Wc();
    received.length = -1;
    LinkFrames.getWc(buffer, AT, received);
    assertThat(received).usingRecursiveComparison().isEqualTo(sent);
  }

  @Property(seed = "6868", tries = 100)
  void controlFramesComeBack(
      @ForAll int connection, @ForAll @IntRange(max = 65535) int slot, @ForAll long token) {
    assertFramed(LinkFrames.putTail(buffer, AT, connection, slot), LinkFrames.TAIL, connection);
    assertThat(ImmediateWord.slot(buffer.getInt(AT))).isEqualTo(slot);

    for (int type : new int[] {LinkFrames.PING, LinkFrames.PONG}) {
      assertFramed(LinkFrames.putEcho(buffer, AT, 0, type, token), type, 0);
      assertThat(LinkFrames.echoToken(buffer, AT)).isEqualTo(token);
    }

    CmMessage.End end = new CmMessage.End(slot, connection);
    CmMessage message =
        new CmMessage(
            CmOp.RTU, token, end, end, 0, new CmMessage.Rings(1, 1), ByteBuffer.allocate(0));
    assertFramed(LinkFrames.putCm(buffer, AT, message), LinkFrames.CM, 0);
    assertThat(CmMessage.decode(buffer, AT + LinkFrames.PREFIX_BYTES)).contains(message);
  }

  @Example
  void aSmallSendHasSixteenBytesOfHeader() {
    Wr wr = new Wr();
    wr.opcode = Opcode.SEND;
    wr.first = true;
    wr.last = true;
    wr.slot = 0x0102;
    wr.wcTail = 0x0304;
    wr.length = 64;

    int end = LinkFrames.putWr(buffer, AT, 9, wr);

    assertThat(Arrays.copyOfRange(buffer.array(), AT, end))
        .containsExactly(3, 1, 1, 2, 0, 0, 0, 9, 2, 0, 3, 4, 0, 0, 0, 64);
  }

  @Example
  void anUnknownTypeOrOpcodeOrAnImpossibleLengthIsAViolation() {
    assertViolation(
        () -> LinkFrames.headerBytes(buffer.putInt(AT, ImmediateWord.of(0, 200, 0)), AT, 8),
        "unknown type");
    Wr wr = new Wr();
    wr.opcode = Opcode.RECEIVE;
    LinkFrames.putWr(buffer, AT, 1, wr);
    assertViolation(() -> LinkFrames.getWr(buffer, AT, new Wr()), "unknown opcode");

    Wc wc = new Wc();
    wc.flags = Wc.DATA;
    wr.opcode = Opcode.WRITE;
    for (int length : new int[] {-1, LinkFrames.MAX_SEGMENT_BYTES + 1}) {
      wr.length = length;
      LinkFrames.putWr(buffer, AT, 1, wr);
      assertViolation(() -> LinkFrames.getWr(buffer, AT, new Wr()), "8 MiB");
      wc.length = length;
      LinkFrames.putWc(buffer, AT, 1, wc);
      assertViolation(() -> LinkFrames.getWc(buffer, AT, new Wc()), "8 MiB");
    }
  }

  /** Wherever the stream is cut, a reader asks for more, and touches only what has arrived. */
  private void assertFramed(int end, int type, int connection) {
    int size = end - AT;
    for (int arrived = 0; arrived < size; arrived++) {
      assertThat(LinkFrames.headerBytes(buffer.slice(0, AT + arrived), AT, arrived))
          .isBetween(arrived + 1, size);
    }
    assertThat(LinkFrames.headerBytes(buffer.slice(0, end), AT, size)).isEqualTo(size);
    assertThat(ImmediateWord.type(buffer.getInt(AT))).isEqualTo(type);
    assertThat(LinkFrames.connection(buffer, AT)).isEqualTo(connection);
  }

  private static void assertViolation(ThrowingCallable call, String words) {
    assertThatThrownBy(call).isInstanceOf(ProtocolViolation.class).hasMessageContaining(words);
  }
}
