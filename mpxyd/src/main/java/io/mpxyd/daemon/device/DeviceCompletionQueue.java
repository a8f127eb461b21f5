package io.mpxyd.daemon.device;

/** Must have room for every completion that its queue pairs can make, flushes included. */
public interface DeviceCompletionQueue {
  /** Takes the oldest completion, which may be of a queue pair that has since been closed. */
  boolean poll(WorkCompletion into);

  /** Asks to be told of the next completion. Poll after this: earlier ones do not count. */
  void arm();

  /** After its queue pairs. */
  void close();
}
