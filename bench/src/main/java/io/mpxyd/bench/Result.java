package io.mpxyd.bench;

import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/**
 * A row as it was measured.
 *
 * @param againstOurselves whether the peer is another build of ours
 */
record Result(Row row, Series ours, Series peer, boolean againstOurselves) {
  ToDoubleFunction<Sample> peerFigure() {
    return againstOurselves ? row.figure : row.peerFigure();
  }

  /** Against another build: no more than 5% worse. */
  double target() {
    if (againstOurselves) {
      return row.goal == Row.Goal.AT_MOST ? 1.05 : 0.95;
    }
    return row.target;
  }

  /** Whether small messages were timed beside the bulk. */
  boolean hasSmallMessages() {
    return row.route().isPresent() && row.connections() > 1;
  }

  /** Round by round, as the machine's mood changes from one second to the next. */
  Spread ratio() {
    return Spread.of(
        IntStream.range(0, ours.samples().size())
            .mapToDouble(
                round ->
                    row.figure.applyAsDouble(ours.samples().get(round))
                        / peerFigure().applyAsDouble(peer.samples().get(round))));
  }

  boolean isMet() {
    double ratio = ratio().median();
    return row.goal == Row.Goal.AT_MOST ? ratio <= target() : ratio >= target();
  }

  boolean streams() {
    return !row.unit.equals("us") && row.route().isEmpty();
  }
}
