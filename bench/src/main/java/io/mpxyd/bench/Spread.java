package io.mpxyd.bench;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.stream.DoubleStream;

/** The median of some figures, with the least and the most. */
record Spread(double median, double least, double most) {
  static Spread of(DoubleStream figures) {
    double[] sorted = figures.sorted().toArray();
    int count = sorted.length;
    return new Spread(
        (sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[0], sorted[count - 1]);
  }

  /** Three digits, and never an exponent. */
  static BigDecimal round(double figure) {
    return new BigDecimal(BigDecimal.valueOf(figure).round(new MathContext(3)).toPlainString());
  }

  @Override
  public String toString() {
    return "%s (%s-%s)".formatted(round(median), round(least), round(most));
  }
}
