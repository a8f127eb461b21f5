package io.mpxyd.tools.streams;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.util.Optional;

/** Copies one direction. */
final class Pump {
  private static final int BUFFER_BYTES = 128 << 10;

  private Pump() {}

  /** Until the source ends. Throws if that fails, and returns the failure of the target. */
  static Optional<IOException> run(ReadableByteChannel source, WritableByteChannel target)
      throws IOException {
    // On the heap, since native memory would outlive a short connection by a whole collection.
    ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);
    while (source.read(buffer.clear()) >= 0) {
      try {
        for (buffer.flip(); buffer.hasRemaining(); ) {
          target.write(buffer);
        }
      } catch (IOException failure) {
        return Optional.of(failure);
      }
    }
    return Optional.empty();
  }

  static Thread start(Runnable work) {
    Thread thread = new Thread(work, "pump");
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
