package io.mpxyd.tools.transfer;

import java.nio.ByteBuffer;

/** The bytes to send. */
public interface Source extends AutoCloseable {
  /** For showing progress only; 0 if unknown. */
  long expectedBytes();

  /** Fills the buffer, and leaves room in it only when the data has ended. */
  void fill(ByteBuffer buffer);

  @Override
  default void close() {}
}
