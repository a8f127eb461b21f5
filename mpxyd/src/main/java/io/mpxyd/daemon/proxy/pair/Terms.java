package io.mpxyd.daemon.proxy.pair;

/** What the halves of a numbered pair need of its attributes. */
public interface Terms {
  /** Whether its peer has that right, if a grant gives it too. */
  boolean allows(int right);

  /** As a WC with HELD has it. */
  int rnrTimer();

  /**
   * The peer has asked for a rewind. Unless its timer is 0, it still has no receive, or is not
   * ready.
   */
  void onRewind(int rnrTimer);
}
