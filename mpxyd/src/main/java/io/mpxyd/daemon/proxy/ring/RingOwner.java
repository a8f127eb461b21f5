package io.mpxyd.daemon.proxy.ring;

import io.mpxyd.channel.Ring;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.fabric.Valve;
import io.mpxyd.daemon.memory.MemoryTable;
import io.mpxyd.daemon.time.Timers;

/** The client whose rings these are. */
public interface RingOwner {
  MemoryTable memory();

  /** The ring has moved: wakes whatever of the client's waits for that. */
  void wake(Ring ring);

  /** Whether the daemon may hold so many more requests for it. If so, they are charged. */
  boolean borrow(int requests);

  void giveBack(int requests);

  /** Holds a connection that leaves this host to the client's bandwidth limits. */
  Valve openValve(Lane lane);

  /** The client has broken a ring's rules. It is dropped, but not before this returns. */
  void brokeRule(String rule);

  /** Its guard is {@link #onFault}. */
  Timers timers();

  /** The daemon has failed in its work for this client, which is likewise dropped. */
  void onFault(RuntimeException fault);
}
