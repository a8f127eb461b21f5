package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.fabric.Connection;
import io.mpxyd.daemon.fabric.Lane;

/** One connection on a link. */
final class TcpLane implements Lane {
  final int ourNumber;
  final int theirNumber;
  final Connection connection;
  boolean queued;
  boolean closed;
  boolean answeredLast;

  /** The last batch that referred to this connection's memory. */
  long borrowedBy = -1;

  private final Link link;

  TcpLane(Link link, int ourNumber, int theirNumber, Connection connection) {
    this.link = link;
    this.ourNumber = ourNumber;
    this.theirNumber = theirNumber;
    this.connection = connection;
  }

  @Override
  public void wake() {
    link.wake(this, true);
  }

  @Override
  public void wakeLazily() {
    if (!queued) {
      link.wake(this, false);
    }
  }

  @Override
  public long fullSince() {
    return link.fullSince();
  }

  @Override
  public void close() {
    closed = true;
    link.remove(this);
  }
}
