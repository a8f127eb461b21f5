package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.memory.Spans;
import java.io.IOException;

/**
 * A non-blocking byte stream. Its owner is called while there is something to read. One read and
 * one write may each be on another thread than the engine's.
 */
public interface Stream {
  /** What a stream's owner is told, never from inside one of its own calls. */
  interface Events {
    void onReadable();

    void onWritable();
  }

  void setEvents(Events events);

  /**
   * Stores bytes at the front of the spans, and leaves the list as it is.
   *
   * @return how many: 0 if there are none yet, -1 at the end of the stream
   */
  int read(Spans target) throws IOException;

  /** Does now what it can of the next read, which takes that off the way of a round trip. */
  default void prepareToRead() {}

  /** Whether bytes wait in the stream itself. No onReadable tells of those. */
  default boolean hasBuffered() {
    return false;
  }

  /**
   * Takes bytes from the front of the spans, and leaves the list as it is. If it takes fewer than
   * all, onWritable follows when it can take more, and the rest must then be offered first.
   *
   * @return how many
   */
  int write(Spans source) throws IOException;

  /** The rate at which the transport means to send; the greatest long if it is not known. */
  default long bytesPerSecond() {
    return Long.MAX_VALUE;
  }

  /** Whether all that was written has been sent. */
  default boolean hasRunDry() {
    return false;
  }

  /** From now on a write takes nothing while about that many bytes wait to be sent. */
  default void limitUnsent(int bytes) {}

  void close();
}
