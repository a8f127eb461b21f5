package io.mpxyd.bench;

import java.util.stream.IntStream;

/** A row as it was measured. */
record Result(Row row, Series ours, Series peer) {
  /** Round by round, as the machine's mood changes from one second to the next. */
  Spread ratio() {
    return Spread.of(
        IntStream.range(0, ours.samples().size())
            .mapToDouble(
                round ->
                    row.figure.applyAsDouble(ours.samples().get(round))
                        / row.peerFigure().applyAsDouble(peer.samples().get(round))));
  }

  boolean isMet() {
    double ratio = ratio().median();
    return row.goal == Row.Goal.AT_MOST ? ratio <= row.target : ratio >= row.target;
  }

  boolean streams() {
    return !row.unit.equals("us");
  }
}
