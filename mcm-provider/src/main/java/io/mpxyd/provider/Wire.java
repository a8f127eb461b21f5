package io.mpxyd.provider;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.function.IntConsumer;

/** The socket to the daemon. Only {@link #await} blocks. */
interface Wire {
  Path path();

  /**
   * Returns the bytes sent, with which the descriptor has gone: 0 if the socket is full, and -1 if
   * the daemon has hung up.
   */
  int send(ByteBuffer bytes, int descriptor) throws IOException;

  /** Returns the bytes received: 0 if there are none yet, and -1 at the end. */
  int receive(ByteBuffer bytes, IntConsumer descriptors);

  /** Until there is something to read, or room to write if that is wanted, or a wake-up. */
  void await(boolean room);

  /** Ends the current wait, or else the next. */
  void wakeUp();

  void hangUp();

  void close();
}
