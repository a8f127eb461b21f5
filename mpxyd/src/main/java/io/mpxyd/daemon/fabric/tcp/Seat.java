package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.fabric.FairQueue;
import io.mpxyd.daemon.fabric.Frames;

/** One connection's place on one link. A connection that moves gets a new one. */
final class Seat {
  final Link link;
  final int ourNumber;
  final int theirNumber;
  final Frames frames;
  final Flow requests;

  /** What the other end has asked for, which takes the turns of the program there. */
  final Flow results;

  /** False until both sides know how far the other has come, and again once the seat is left. */
  boolean running;

  boolean awake;
  long streamingUntil;
  long landingUntil;

  /** Whether anything that the peer must answer has gone out from here. */
  boolean sentWork;

  /** The last batch that referred to this connection's memory. */
  long borrowedBy = -1;

  Seat(Link link, TcpLane lane, FairQueue<Flow> backlog) {
    this.link = link;
    this.ourNumber = lane.ourNumber;
    this.theirNumber = lane.theirNumber;
    this.frames = lane.connection.frames();
    requests = new Flow(this, backlog.join(lane.ends.ourClient()));
    results = new Flow(this, backlog.join(lane.ends.theirClient()));
  }

  /** Some of a seat's frames, and whose turns they take. */
  static final class Flow {
    final Seat seat;
    final FairQueue.Share<Flow> share;
    boolean backlogged;

    private Flow(Seat seat, FairQueue.Share<Flow> share) {
      this.seat = seat;
      this.share = share;
    }
  }
}
