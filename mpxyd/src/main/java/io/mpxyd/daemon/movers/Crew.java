package io.mpxyd.daemon.movers;

import io.mpxyd.protocol.stat.Row;
import java.util.function.Consumer;

/** The threads that take jobs from {@link Movers}, real or simulated. */
public interface Crew {
  int size();

  /** A job is on offer, so wakes a thread if one sleeps. */
  void call();

  /** From any thread. */
  void wakeEngine();

  /** Gives a thread that has taken a job a moment to finish it. */
  void giveTime();

  default void describe(Consumer<Row> rows) {}
}
