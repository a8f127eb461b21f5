package io.mpxyd.bench;

import java.util.List;
import java.util.function.ToDoubleFunction;

/** A contender's samples, one for each round. */
record Series(String name, List<Sample> samples) {
  Spread spread(ToDoubleFunction<Sample> figure) {
    return Spread.of(samples.stream().mapToDouble(figure));
  }

  double median(ToDoubleFunction<Sample> figure) {
    return spread(figure).median();
  }
}
