package io.mpxyd.test.sim;

import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;

/**
 * A region that the daemon has to itself, for copies. It starts and ends as zeros. To wipe all of
 * it would take longer than a run, so that stops well past the last order in each half.
 */
final class Staging extends SimRegion {
  private static final int HALF_BYTES = 4 << 20;
  private static final int PAGE_BYTES = 4096;
  private static final ByteBuffer ZEROS = ByteBuffer.allocate(HALF_BYTES);

  private final int[] reach = new int[2];
  private boolean unmapped;

  Staging(Program owner) {
    super(owner, 2 * HALF_BYTES, Kind.STAGING);
    reach[0] = reach[1] = Math.min(HALF_BYTES, 128 * Math.max(owner.world.plan.messageBytes, 1024));
  }

  /** The range of an order. */
  ByteBuffer ordered(long offset, int length) {
    Violation.unless(memory.holds(offset, length), this, "an order reaches outside it");
    int half = (int) (offset / HALF_BYTES);
    int end = (int) (offset % HALF_BYTES) + length + 16 * PAGE_BYTES;
    reach[half] = Math.min(HALF_BYTES, Math.max(reach[half], end));
    return memory.slice(offset, length);
  }

  @Override
  boolean isUnmapped() {
    return unmapped;
  }

  @Override
  void unmap() {
    for (int half = 0; half < 2 && !unmapped; half++) {
      memory.zero((long) half * HALF_BYTES, reach[half]);
    }
    unmapped = true;
  }

  @Override
  void verify() {
    for (int half = 0; half < 2; half++) {
      Violation.unless(
          memory.slice((long) half * HALF_BYTES, reach[half]).equals(ZEROS.slice(0, reach[half])),
          this,
          "it changed after it was unmapped");
    }
  }
}
