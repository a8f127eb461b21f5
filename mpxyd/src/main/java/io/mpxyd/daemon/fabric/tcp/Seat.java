package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.fabric.FairQueue;
import io.mpxyd.daemon.fabric.Frames;

/** One connection's place on one link. A connection that moves gets a new one. */
final class Seat {
  final Link link;
  final int ourNumber;
  final int theirNumber;
  final Frames frames;
  final FairQueue.Share<Seat> share;

  /** False until both sides know how far the other has come, and again once the seat is left. */
  boolean running;

  boolean awake;
  boolean backlogged;
  long streamingUntil;

  /** Whether anything that the peer must answer has gone out from here. */
  boolean sentWork;

  /** The last batch that referred to this connection's memory. */
  long borrowedBy = -1;

  Seat(Link link, TcpLane lane, FairQueue.Share<Seat> share) {
    this.link = link;
    this.ourNumber = lane.ourNumber;
    this.theirNumber = lane.theirNumber;
    this.frames = lane.connection.frames();
    this.share = share;
  }
}
