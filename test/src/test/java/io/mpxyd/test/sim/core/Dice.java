package io.mpxyd.test.sim.core;

import java.util.List;
import java.util.SplittableRandom;

/** The source of every choice in a run. */
public final class Dice {
  /** What memory holds where nothing may be stored. */
  public static final byte POISON = (byte) 0xa5;

  private final SplittableRandom random;

  public Dice(long seed) {
    random = new SplittableRandom(seed);
  }

  public SplittableRandom split() {
    return random.split();
  }

  public boolean oneIn(int odds) {
    return random.nextInt(odds) == 0;
  }

  /** Both ends are included. */
  public int between(int least, int most) {
    return least + random.nextInt(most - least + 1);
  }

  /** From 1 to most, with each order of magnitude as likely as any other. */
  public long upTo(long most) {
    int bits = between(0, Long.SIZE - Long.numberOfLeadingZeros(most));
    return 1 + random.nextLong(Math.min(1L << bits, most));
  }

  public int of(int... choices) {
    return choices[random.nextInt(choices.length)];
  }

  public <T> T of(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  public long word() {
    return random.nextLong();
  }

  /** None of them is the poison. */
  public byte[] bytes(int count) {
    byte[] bytes = new byte[count];
    random.nextBytes(bytes);
    for (int i = 0; i < count; i++) {
      bytes[i] = bytes[i] == POISON ? 0 : bytes[i];
    }
    return bytes;
  }
}
