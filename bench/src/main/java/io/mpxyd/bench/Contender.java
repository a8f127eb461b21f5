package io.mpxyd.bench;

import java.io.IOException;

/** A product, ready to be measured. It takes no CPU between its samples. */
interface Contender extends AutoCloseable {
  /** What is asked of it. */
  record Work(Kind kind, int bytes, int connections) {
    Work(Kind kind, int bytes) {
      this(kind, bytes, 1);
    }
  }

  enum Kind {
    STREAM,
    PING_PONG,
    PACED
  }

  String name();

  Sample sample(Work work, double seconds) throws IOException;

  /** Runs until its compilers have done their work. */
  default void warmUp(Work work, double seconds) throws IOException {}

  @Override
  void close();
}
