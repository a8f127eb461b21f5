package io.mpxyd.test.sim;

import io.mpxyd.test.sim.core.Dice;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;

/**
 * What a connection's bytes look like. Where programs stage, each of their two zones has a range of
 * values to itself, so that a single byte in the wrong place tells where it came from.
 */
enum Colour {
  ANY(0),
  FIRST_ZONE(0x20),
  SECOND_ZONE(0x60);

  /** What a FETCH that fails leaves in the staging. It is of neither zone. */
  static final byte SPOILED = (byte) 0xee;

  private static final int FRESH_VALUES = 32;

  /** Atomics add at most 1 to each byte, and this leaves room for that. */
  private static final int VALUES = 2 * FRESH_VALUES;

  private final int least;

  Colour(int least) {
    this.least = least;
  }

  byte[] bytes(Dice dice, int count) {
    byte[] bytes = dice.bytes(count);
    for (int i = 0; this != ANY && i < count; i++) {
      bytes[i] = (byte) (least + (bytes[i] & (FRESH_VALUES - 1)));
    }
    return bytes;
  }

  long word(Dice dice) {
    return this == ANY ? dice.word() : ByteBuffer.wrap(bytes(dice, Long.BYTES)).getLong();
  }

  /** Makes a word into one whose addition keeps the colour. */
  long addend(long word) {
    return this == ANY ? word : word & 0x0101_0101_0101_0101L;
  }

  /**
   * Whether each byte is of this colour, is the one that is excused, or is zero plus a few addends.
   */
  boolean covers(ByteBuffer bytes, byte excused) {
    for (int i = 0; this != ANY && i < bytes.limit(); i++) {
      int value = bytes.get(i) & 0xff;
      if (value >= FRESH_VALUES
          && (byte) value != excused
          && (value < least || value >= least + VALUES)) {
        return false;
      }
    }
    return true;
  }

  /** For memory that a peer has filled, in whole or in part. */
  void require(ByteBuffer bytes, Object owner) {
    Violation.unless(
        covers(bytes, SimRegion.POISON),
        owner,
        "it got bytes of another zone, or of a failed copy");
  }
}
