package io.mpxyd.channel;

import static io.mpxyd.channel.Libc.C;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigInteger;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class MemoryTest {
  private static final long GIB = 1L << 30;

  @Property(seed = "6868")
  void aRangeIsHeldExactlyWhenUnboundedArithmeticSaysSo(@ForAll long offset, @ForAll long length) {
    BigInteger end = BigInteger.valueOf(offset).add(BigInteger.valueOf(length));

    assertThat(Memory.allocate(2).holds(offset, length))
        .isEqualTo(offset >= 0 && length >= 0 && end.compareTo(BigInteger.TWO) <= 0);
  }

  @Example
  void aGibibyteFromAnyOffsetIsOneViewAndWindowsAgreeWhereTheyOverlap() {
    long size = 5 * GIB;
    long address = C.mmap(0, size, 3, 0x4022, -1, 0); // Private, anonymous and unreserved.
    assertThat(address).isNotEqualTo(-1);
    Memory memory = Memory.mappedAt(address, size);
    Memory word = Memory.allocate(8);
    for (long border = GIB; border < size; border += GIB) {
      word.window(0).putLong(0, -border - 1);

      memory.copyFrom(border - 4, word, 0, 8);

      assertThat(memory.slice(border - 1, (int) GIB).getInt(1)).isEqualTo((int) (-border - 1));
      assertThat(memory.slice(border, (int) GIB).getInt(0)).isEqualTo((int) (-border - 1));
    }
    assertThat(memory.slice(size, 0).capacity()).isZero();
    assertThatThrownBy(() -> memory.slice(size - 1, 2))
        .isInstanceOf(IndexOutOfBoundsException.class);
    C.munmap(address, size);
  }
}
