package io.mpxyd.daemon.fabric;

/** The fabric's side of one connection. */
public interface Lane {
  /** There is something to pull. Only sets a flag. */
  void wake();

  /** There is an acknowledgement to pull, which may wait a moment for a frame to ride with. */
  void wakeLazily();

  /** Afterwards the fabric touches neither the connection nor the memory that it named. */
  void close();
}
