package io.mpxyd.channel;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.IntConsumer;

/** A bit per ring in shared memory, with which a client says why it rang the doorbell. */
public final class ReadyMap {
  public static final int BITS = 1 << 18;
  public static final int BYTES = BITS / Byte.SIZE;

  private static final VarHandle LONG =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private final ByteBuffer bytes;

  public ReadyMap(Memory memory, long offset) {
    bytes = memory.slice(offset, BYTES);
  }

  public void set(int bit) {
    var unused = (long) LONG.getAndBitwiseOr(bytes, bit / Long.SIZE * Long.BYTES, 1L << bit);
  }

  /** Clears and reports the set bits, in the words that hold the bits below the limit. */
  public void drain(int limit, IntConsumer ready) {
    for (int first = 0; first < limit; first += Long.SIZE) {
      int at = first / Byte.SIZE;
      if ((long) LONG.getVolatile(bytes, at) != 0) {
        for (long word = (long) LONG.getAndSet(bytes, at, 0L); word != 0; word &= word - 1) {
          ready.accept(first + Long.numberOfTrailingZeros(word));
        }
      }
    }
  }
}
