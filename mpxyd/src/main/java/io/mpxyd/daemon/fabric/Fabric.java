package io.mpxyd.daemon.fabric;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.protocol.stat.Row;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;

/**
 * One way to move bytes, as the engine's turn sees it. A turn calls {@link #transmit}, handles
 * whatever input is ready, and calls {@link #receive} and {@link #reply}. Each does a bounded
 * amount, and none waits.
 */
public interface Fabric {
  /**
   * Before a turn that may end in sleep: acknowledgements that can wait for a reply are set aside.
   */
  default void expectSleep() {}

  /** Sends what its connections have, acknowledgements too. Returns whether there was any. */
  default boolean transmit() {
    return false;
  }

  /** Takes in what no descriptor announces. Returns whether there was any. */
  default boolean receive() {
    return false;
  }

  /** Sends what this turn's input calls for, and cannot wait for the next. */
  default void reply() {}

  /** Whether it has more to move at once. */
  boolean hasBacklog();

  /** From now on work must wake the engine. False if there is some already. */
  boolean prepareToSleep();

  /**
   * The owner has closed that region, or a grant of it. Runs done on the engine, now or later, once
   * neither this fabric nor a peer touches what was closed.
   */
  default void detach(Object owner, Region region, Runnable done) {
    done.run();
  }

  /** Likewise lets go of the pages of a closed region, which every fabric has detached. */
  default void unpin(Object owner, Memory memory, Runnable done) {
    done.run();
  }

  /** Its links. The credits are the endpoints', by peer. */
  default void describe(ToLongFunction<String> credits, Consumer<Row> rows) {}

  /** Ends all that it carries, and runs every done that is still owed. */
  default void close() {}
}
