package io.mpxyd.daemon.proxy;

import io.mpxyd.daemon.memory.MemoryTable;

/** The client whose rings these are. */
public interface RingOwner {
  MemoryTable memory();

  /** Wakes the client's threads that sleep on that word of shared memory. */
  void wake(long address);

  /** Whether the daemon may hold so many more requests for it. If so, they are charged. */
  boolean borrow(int requests);

  void giveBack(int requests);

  /** The client has broken a ring's rules. It is dropped, but not before this returns. */
  void brokeRule(String rule);
}
