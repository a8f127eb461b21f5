package io.mpxyd.daemon.stream;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.memory.Descriptor;

/** Memory that a client has passed for one stream, and is charged for. No request can name it. */
public interface Loan {
  Memory memory();

  /** Only the first call gets it. */
  Descriptor takeDescriptor();

  /** Afterwards the memory is not touched. */
  void giveBack();
}
