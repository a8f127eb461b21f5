package io.mpxyd.tools.transfer;

import java.nio.ByteBuffer;
import java.nio.file.Path;

/** Where received bytes go. Closing it before {@link #commit} discards them. */
public interface Sink extends AutoCloseable {
  /** The one path that is not a plain file and may still be named as the output. */
  Path NOWHERE = Path.of("/dev/null");

  static Sink at(Path path) {
    return path.equals(NOWHERE) ? bytes -> {} : new OutputFile(path);
  }

  void write(ByteBuffer bytes);

  default void commit() {}

  @Override
  default void close() {}
}
