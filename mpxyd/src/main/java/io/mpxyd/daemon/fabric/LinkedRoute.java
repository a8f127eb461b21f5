package io.mpxyd.daemon.fabric;

import io.mpxyd.protocol.link.ControlFrame;

/** A route to another of our daemons that has proved itself, over which verbs can be agreed. */
public interface LinkedRoute extends Route {
  /** Whether its hello said that it has an RDMA device. */
  boolean hasVerbs();

  /** Only to a daemon that has verbs. It is dropped if no link stands. */
  void offer(ControlFrame.Verbs offer);
}
