package io.mpxyd.daemon.device;

import org.jspecify.annotations.Nullable;

/**
 * A send queue and a receive queue. A send keeps its place in the queue until its completion, or a
 * later one, has been polled. In the error state every request, signalled or not, is flushed.
 */
public interface DeviceQueuePair {
  /** What a datagram's receive begins with, and counts in its length. */
  int HEADER_BYTES = 40;

  int number();

  /** The request may be reused at once. False if the device refuses it: nothing then completes. */
  boolean post(SendRequest request);

  /** Memory may be null if the length is 0. False if the device refuses it. */
  boolean postReceive(long id, @Nullable Registration memory, long offset, int length);

  /** Moves it to the error state. */
  void fail();

  /** The device then touches no memory for it. Requests that are outstanding may never complete. */
  void close();
}
