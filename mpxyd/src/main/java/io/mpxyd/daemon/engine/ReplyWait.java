package io.mpxyd.daemon.engine;

/**
 * Decides whether the engine keeps its core from a send until the reply. A client on that core
 * which only waits gains nothing from a yield, and a reply that comes meanwhile is late by two
 * switches.
 */
final class ReplyWait {
  static final long LONGEST_NANOS = 50_000;

  /** One wait in so many yields all the same, to see whether a client has more to send. */
  static final int ROUND = 32;

  /** How many sends in a row have had a reply soon, and before any further send. */
  private long streak;

  private boolean waiting;
  private long sentAt;

  /**
   * After a turn, in which any posts were sent before any input. An acknowledgement alone starts no
   * wait, as the client may then still need the core to answer.
   */
  void onTurn(boolean posted, boolean received, long now) {
    if (posted) {
      streak = waiting ? 0 : streak;
      waiting = true;
      sentAt = now;
    }
    if (received && waiting) {
      streak = now - sentAt < LONGEST_NANOS ? streak + 1 : 0;
      waiting = false;
    }
  }

  boolean keepsCore(long now) {
    return waiting && now - sentAt < LONGEST_NANOS && streak > ROUND && streak % ROUND != 0;
  }
}
