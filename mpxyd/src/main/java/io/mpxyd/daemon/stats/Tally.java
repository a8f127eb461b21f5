package io.mpxyd.daemon.stats;

import io.mpxyd.protocol.stat.Moved;

/** A {@link Moved} that the data path adds to. */
public final class Tally {
  public long requests;
  public long sentBytes;
  public long readBytes;
  public long receivedBytes;
  public long servedBytes;

  /** Empties it. */
  public Moved take() {
    if ((requests | sentBytes | readBytes | receivedBytes | servedBytes) == 0) {
      return Moved.NOTHING;
    }
    Moved moved = new Moved(requests, sentBytes, readBytes, receivedBytes, servedBytes);
    requests = 0;
    sentBytes = 0;
    readBytes = 0;
    receivedBytes = 0;
    servedBytes = 0;
    return moved;
  }
}
