package io.mpxyd.daemon.fabric;

import org.jspecify.annotations.Nullable;

/** The fabric's side of one connection. */
public interface Lane {
  /** Before a connection begins, after it ends, and if the fabric could not begin it. */
  Lane NONE =
      new Lane() {
        @Override
        public void wake() {}

        @Override
        public void wakeLazily() {}

        @Override
        public void close() {}
      };

  /** There is something to pull. Only sets a flag. */
  void wake();

  /** There is an acknowledgement to pull, which may wait a moment for a frame to ride with. */
  void wakeLazily();

  /** Since when, by the engine's time, the fabric can take nothing more; -1 if it can. */
  default long fullSince() {
    return -1;
  }

  /** Whether its bytes leave this host. */
  default boolean leavesHost() {
    return true;
  }

  /** Within this host, once that has a lane too. */
  default @Nullable Connection otherEnd() {
    return null;
  }

  /** The peer will skip what is still unsent. Afterwards none of that is read from its memory. */
  default void letGoOfUnsent() {}

  /** Before a landing's memory is taken back: afterwards only the engine's thread touches it. */
  default void awaitMovers() {}

  /** Afterwards the fabric touches neither the connection nor the memory that it named. */
  void close();
}
