package io.mpxyd.daemon.cm;

import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import java.nio.ByteBuffer;

/** What the client that owns a connection's queue pair is told, each at most once. */
public interface ConnectionEvents {
  /** With the REP if we asked, and the RTU if we accepted. */
  void onEstablished(CmMessage answer);

  /** Gives the annex that goes with the private data of {@link #onEnded}. */
  default void beforeRejection(ByteBuffer annex) {}

  /** The private data is that of a rejection. */
  void onEnded(Cause cause, String text, byte[] privateData);

  /** The daemon has failed to end its traffic, or to say so. */
  void onFault(RuntimeException fault);

  /** Its close has not timed out, and now will after so long. */
  void onCloseDelayed(long timeoutMs);
}
