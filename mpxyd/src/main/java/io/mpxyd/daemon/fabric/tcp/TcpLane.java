package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.fabric.Connection;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.protocol.link.ControlFrame;
import io.mpxyd.protocol.mcm.Progress;
import org.jspecify.annotations.Nullable;

/**
 * One connection with a peer, on whichever link carries it now. The side that asked for the
 * connection chooses the link. After a move, each side tells how far it had come, and the other
 * rewinds to that; frames that still arrive on the old link find no seat there.
 */
final class TcpLane implements Lane {
  final int ourNumber;
  final int theirNumber;
  final Route.Ends ends;
  final Connection connection;

  private final Peer peer;
  private final boolean chooses;
  private final Headway headway;
  private @Nullable Seat seat;
  private @Nullable Link lastLink;
  private int epoch;
  private long pausedSince;

  TcpLane(Peer peer, Route.Ends ends, Connection connection) {
    this.peer = peer;
    this.ends = ends;
    this.ourNumber = ends.ourNumber();
    this.theirNumber = ends.theirNumber();
    this.chooses = ends.weAsked();
    this.connection = connection;
    pausedSince = peer.now();
    headway = new Headway(pausedSince);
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
  public void letGoOfUnsent() {
    if (seat != null) {
      seat.link.letGo(seat);
    }
  }

  @Override
  public void awaitMovers() {
    if (seat != null) {
      seat.link.awaitMovers(seat);
    }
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
      run(takeSeat(link));
    }
  }

  /** Returns whether it has been trying to move for the whole time-out. */
  boolean onLinkLost(Link link) {
    if (seat == null || seat.link != link) {
      return false;
    }
    boolean neverRan = !seat.running;
    leaveSeat();
    return neverRan && peer.isOverdue(headway.progressedAt());
  }

  boolean needsLink() {
    return chooses && seat == null;
  }

  void moveTo(Link link) {
    takeSeat(link);
    epoch++;
    sendResume(link);
  }

  /** Returns whether link after link has carried none of its work for the whole time-out. */
  boolean onResume(Link link, ControlFrame.Resume theirs) {
    if (!chooses && theirs.epoch() - epoch > 0) {
      leaveSeat();
      takeSeat(link);
      epoch = theirs.epoch();
      sendResume(link);
    }
    if (seat == null || seat.link != link || seat.running || theirs.epoch() != epoch) {
      return false;
    }
    boolean fruitless = headway.onResumed(theirs.progress());
    connection.resume(theirs.progress());
    run(seat);
    return fruitless && peer.isOverdue(headway.progressedAt());
  }

  private void sendResume(Link link) {
    Progress ours = connection.pause();
    headway.onPaused(ours);
    link.send(new ControlFrame.Resume(theirNumber, epoch, ours));
  }

  private void run(Seat taken) {
    taken.running = true;
    headway.onRunning(peer.now());
    wake();
  }

  private Seat takeSeat(Link link) {
    lastLink = link;
    seat = link.seat(this);
    return seat;
  }

  private void leaveSeat() {
    if (seat != null) {
      if (seat.running) {
        headway.onLeft(seat, peer.now());
      }
      seat.running = false;
      seat.link.vacate(seat);
      seat = null;
      pausedSince = peer.now();
    }
  }
}
