package io.mpxyd.daemon.stats;

import java.util.Arrays;

/** The value of every {@link Counter}. They only grow. */
@SuppressWarnings("EnumOrdinal") // An EnumMap would box on the data path.
public final class Counters {
  private final long[] values = new long[Counter.values().length];

  public void increment(Counter counter) {
    values[counter.ordinal()]++;
  }

  public void add(Counter counter, long amount) {
    values[counter.ordinal()] += amount;
  }

  public long get(Counter counter) {
    return values[counter.ordinal()];
  }

  /** Those that are not zero, as NAME = value. */
  @Override
  public String toString() {
    return Arrays.stream(Counter.values())
        .filter(counter -> get(counter) != 0)
        .map(counter -> counter + " = " + get(counter))
        .collect(java.util.stream.Collectors.joining(", "));
  }
}
