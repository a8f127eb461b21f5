package io.mpxyd.daemon.cm;

import io.mpxyd.daemon.fabric.Connection;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.stats.Load;
import io.mpxyd.daemon.stats.Tally;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.Ending;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a connection carries, such as a queue pair, from its making to its end. A kind of traffic
 * that implements this has ports, time-outs, turns, resuming and a row in the statistics.
 */
public interface Traffic extends Connection {
  /** Told of what needs the connection to end. Never called from inside a fabric's handler. */
  interface Supervisor {
    void endConnection(Cause cause, String text);
  }

  void supervise(Supervisor connection, String name);

  /** Whether it has never been given a connection. */
  boolean isFresh();

  /** The sizes that it asks for. A fabric may give others. */
  CmMessage.Rings rings();

  /** From now on the peer's frames can arrive. They wait for {@link #establish}. */
  void start(Lane lane, CmMessage.Rings ours, CmMessage.Rings theirs);

  void establish(CmMessage.Rings ours, CmMessage.Rings theirs);

  /** Asks for the connection to be closed once all that is posted now has finished. */
  void drain();

  boolean isDraining();

  /**
   * Ends it for good, closes its lane, and fails what has not finished.
   *
   * @return what to tell the peer
   */
  Ending end(Cause cause, @Nullable Ending theirs);

  /** Its own account of a failure with that cause, which says more than the peer's can. */
  Optional<String> explain(Cause cause);

  Load load();

  /** What it has moved since its client last emptied this. */
  Tally tally();

  /**
   * How long ago it last had a reason to close slowly, such as the bandwidth limit; Long.MAX_VALUE
   * if it never has.
   */
  long nanosSinceLimited();

  /** It is about to be ended, if it has not been, and closed. */
  default void beforeClose() {}

  /** Frees it, once it has no connection. Afterwards its own rings are not touched. */
  void close();
}
