package io.mpxyd.daemon.proxy.out;

import java.util.ArrayDeque;
import java.util.List;
import java.util.stream.Stream;

/** Recycles the arrays of {@link SentRuns}, which an idle connection does not hold. */
final class ShapeArrays {
  private static final int MOST_SPARE_OF_A_LENGTH = 64;
  private static final int MOST_SPARE_SHAPES_OF_A_LENGTH = 1 << 17;

  /** By the logarithm of their length. */
  private final List<ArrayDeque<char[]>> spare =
      Stream.generate(() -> new ArrayDeque<char[]>()).limit(Integer.SIZE).toList();

  /** The length is a power of two. */
  char[] take(int length) {
    char[] shapes = spareOf(length).poll();
    return shapes == null ? new char[length] : shapes;
  }

  void give(char[] shapes) {
    ArrayDeque<char[]> alike = spareOf(shapes.length);
    if (alike.size()
        < Math.min(MOST_SPARE_OF_A_LENGTH, MOST_SPARE_SHAPES_OF_A_LENGTH / shapes.length)) {
      alike.push(shapes);
    }
  }

  private ArrayDeque<char[]> spareOf(int length) {
    return spare.get(Integer.numberOfTrailingZeros(length));
  }
}
