package io.mpxyd.tools.transfer;

import java.nio.ByteBuffer;
import java.util.SplittableRandom;

/** Random data, different in every run. */
public final class GeneratedSource implements Source {
  public static final long BYTES = 256L << 20;

  private final SplittableRandom random = new SplittableRandom();
  private long left = BYTES;

  @Override
  public long expectedBytes() {
    return BYTES;
  }

  @Override
  public void fill(ByteBuffer buffer) {
    for (; left > 0 && buffer.hasRemaining(); left -= Long.BYTES) {
      buffer.putLong(random.nextLong());
    }
  }
}
