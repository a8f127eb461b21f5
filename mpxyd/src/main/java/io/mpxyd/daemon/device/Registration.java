package io.mpxyd.daemon.device;

import io.mpxyd.channel.Memory;

/** Memory that the device may use. It keeps its {@link Memory} from the garbage collector. */
public interface Registration {
  Memory memory();

  /**
   * The address by which a peer names this offset of {@link #memory}. It says nothing of where the
   * daemon has that memory, and is never 0.
   */
  long address(long offset);

  int localKey();

  int remoteKey();

  /** Unpins at once: for the daemon's own small buffers. */
  void close();

  /** Unpins on another thread. Once done runs, the device no longer touches the memory. */
  void closeLater(Runnable done);
}
