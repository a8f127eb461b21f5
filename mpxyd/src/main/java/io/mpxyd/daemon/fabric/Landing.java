package io.mpxyd.daemon.fabric;

/** A frame whose payload, perhaps empty, the fabric is to store. */
public interface Landing {
  /**
   * Must be asked before touching the target in any later turn. False means that the memory is no
   * longer ours: discard the rest, and do not report it as landed.
   */
  boolean mayContinue();

  void landed();
}
