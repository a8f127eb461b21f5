package io.mpxyd.protocol.mcm;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.protocol.Field;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class CmMessageTest {
  private static final int AT = 7;

  @Property(seed = "6868", tries = 300)
  void aMessageComesBackEqualAndItsBytesDoNotDependOnWhatWasThere(
      @ForAll CmOp op, @ForAll Random random) {
    CmMessage message = any(op, random);
    byte[] dirty = new byte[AT + 256];
    random.nextBytes(dirty);

    message.encode(ByteBuffer.wrap(dirty), AT);

    assertThat(CmMessage.decode(ByteBuffer.wrap(dirty), AT)).contains(message);
    assertThat(ByteBuffer.wrap(dirty, AT, 256)).isEqualTo(encoded(message));
  }

  @Example
  void theTypeUdMeansADatagramPortOnlyOnALink() {
    ByteBuffer request = McmMsg.LAYOUT.allocate();
    McmMsg.VER.put(request, 1);
    McmMsg.OP.put(request, CmOp.REQ.code);
    McmMsg.DPORT.put(request, 7);
    McmAddr.QP_TYPE.put(request, McmMsg.DADDR2_AT, 4);

    assertThat(CmMessage.decode(request, 0).orElseThrow().target().port()).isEqualTo(7);
    assertThat(CmMessage.decodeFromLink(request, 0).orElseThrow().target().port()).isEqualTo(65543);
  }

  @Property(seed = "6868", tries = 300)
  void aWrongVersionOpOrDataSizeIsNoMessage(
      @ForAll @IntRange(min = 65, max = 65535) int bad, @ForAll Random random) {
    for (Field.Unsigned field : List.of(McmMsg.VER, McmMsg.OP, McmMsg.P_SIZE)) {
      ByteBuffer bytes = encoded(any(CmOp.REQ, random));
      field.put(bytes, bad);

      assertThat(CmMessage.decode(bytes, 0)).as(field.name()).isEmpty();
    }
  }

  @Property(seed = "6868", tries = 100)
  void anAnswerGoesBackToTheSenderUnderTheSameIdWithItsEnding(
      @ForAll Cause cause, @ForAll long placed, @ForAll boolean partial, @ForAll Random random) {
    CmMessage request = any(CmOp.REQ, random);
    Ending ending = new Ending(cause, placed, partial);

    CmMessage answer =
        CmMessage.decode(encoded(request.answer(CmOp.REJ_CM, ending.encode())), 0).orElseThrow();

    assertThat(List.of(answer.op(), answer.id(), answer.source(), answer.target()))
        .isEqualTo(List.of(CmOp.REJ_CM, request.id(), request.target(), request.source()));
    assertThat(Ending.decode(answer.privateData())).contains(ending);
  }

  private static ByteBuffer encoded(CmMessage message) {
    ByteBuffer bytes = ByteBuffer.allocate(256);
    message.encode(bytes, 0);
    return bytes;
  }

  private static CmMessage any(CmOp op, Random random) {
    byte[] data = new byte[random.nextInt(65)];
    random.nextBytes(data);
    return new CmMessage(
        op,
        random.nextLong(),
        new CmMessage.End(random.nextInt(65536), random.nextInt()),
        new CmMessage.End(random.nextInt(65536), random.nextInt()),
        random.nextInt(),
        random.nextInt(),
        new CmMessage.Rings(0xffff >> random.nextInt(16), 0xffff >> random.nextInt(16)),
        ByteBuffer.wrap(data));
  }
}
