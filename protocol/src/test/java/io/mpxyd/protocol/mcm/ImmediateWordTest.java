package io.mpxyd.protocol.mcm;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class ImmediateWordTest {
  @Property(seed = "6868")
  void flagsTypeAndSlotAreItsBytesFromTheTop(
      @ForAll @IntRange(max = 255) int flags,
      @ForAll @IntRange(max = 255) int type,
      @ForAll @IntRange(max = 65535) int slot) {
    int word =
        ByteBuffer.allocate(4).put((byte) flags).put((byte) type).putShort((short) slot).getInt(0);

    assertThat(ImmediateWord.of(flags, type, slot)).isEqualTo(word);
    assertThat(
            List.of(ImmediateWord.flags(word), ImmediateWord.type(word), ImmediateWord.slot(word)))
        .containsExactly(flags, type, slot);
  }
}
