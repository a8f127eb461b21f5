package io.mpxyd.tools.perf;

import java.util.Arrays;

/**
 * What a run measured, warm-up excluded.
 *
 * @param messages completed requests, or round trips
 * @param p50Nanos of whole round trips; 0 unless latency was measured
 */
public record Result(long messages, long nanos, long p50Nanos, long p99Nanos) {
  public String encode() {
    return messages + " " + nanos + " " + p50Nanos + " " + p99Nanos;
  }

  public static Result decode(String text) {
    long[] parts = Arrays.stream(text.split(" ", -1)).mapToLong(Long::parseLong).toArray();
    if (parts.length != 4) {
      throw new NumberFormatException("a result has four numbers");
    }
    return new Result(parts[0], parts[1], parts[2], parts[3]);
  }
}
