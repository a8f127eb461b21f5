package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.fabric.Connection;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.protocol.link.ControlFrame;
import org.jspecify.annotations.Nullable;

/**
 * One connection with a peer, on whichever link carries it now. The side that asked for the
 * connection chooses the link. After a move, each side tells how far it had come, and the other
 * rewinds to that; frames that still arrive on the old link find no seat there.
 */
final class TcpLane implements Lane {
  final int ourNumber;
  final int theirNumber;
  final Connection connection;

  private final Peer peer;
  private final boolean chooses;
  private @Nullable Seat seat;
  private @Nullable Link lastLink;
  private int epoch;
  private long pausedSince;

  TcpLane(Peer peer, Route.Ends ends, Connection connection) {
    this.peer = peer;
    this.ourNumber = ends.ourNumber();
    this.theirNumber = ends.theirNumber();
    this.chooses = ends.weAsked();
    this.connection = connection;
    pausedSince = peer.now();
  }

  @Override
  public void wake() {
    if (seat != null && seat.running) {
      seat.link.wake(seat, true);
    }
  }

  @Override
  public void wakeLazily() {
    if (seat != null && !seat.awake && seat.running) {
      seat.link.wake(seat, false);
    }
  }

  @Override
  public long fullSince() {
    return seat != null && seat.running ? seat.link.fullSince() : pausedSince;
  }

  @Override
  public void close() {
    leaveSeat();
    peer.remove(this);
  }

  /** The link that has carried its frames most lately, which its CM messages must not overtake. */
  @Nullable Link lastLink() {
    return lastLink;
  }

  /** Takes a first seat: the chooser's pick, or on the other side the link that shows that pick. */
  void startOn(Link link) {
    if (lastLink == null) {
      takeSeat(link).running = true;
      wake();
    }
  }

  void onLinkLost(Link link) {
    if (seat != null && seat.link == link) {
      leaveSeat();
    }
  }

  boolean needsLink() {
    return chooses && seat == null;
  }

  void moveTo(Link link) {
    takeSeat(link);
    link.send(new ControlFrame.Resume(theirNumber, ++epoch, connection.pause()));
  }

  void onResume(Link link, ControlFrame.Resume theirs) {
    if (!chooses && theirs.epoch() - epoch > 0) {
      leaveSeat();
      takeSeat(link);
      epoch = theirs.epoch();
      link.send(new ControlFrame.Resume(theirNumber, epoch, connection.pause()));
    }
    if (seat != null && seat.link == link && !seat.running && theirs.epoch() == epoch) {
      seat.running = true;
      connection.resume(theirs.progress());
      wake();
    }
  }

  private Seat takeSeat(Link link) {
    lastLink = link;
    seat = link.seat(this);
    return seat;
  }

  private void leaveSeat() {
    if (seat != null) {
      seat.running = false;
      seat.link.vacate(seat);
      seat = null;
      pausedSince = peer.now();
    }
  }
}
