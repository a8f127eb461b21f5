package io.mpxyd.daemon.config;

import java.nio.file.Path;

/** Where the log goes. Its {@code toString} is the value of {@code log_file}. */
public sealed interface LogTarget {
  /** One of the daemon's own streams. */
  enum Standard implements LogTarget {
    STDOUT,
    STDERR;

    @Override
    public String toString() {
      return this == STDOUT ? "stdout" : "stderr";
    }
  }

  /** A file, which is appended to. */
  record File(Path path) implements LogTarget {
    @Override
    public String toString() {
      return path.toString();
    }
  }
}
