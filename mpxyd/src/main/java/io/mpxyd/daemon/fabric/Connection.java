package io.mpxyd.daemon.fabric;

import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Progress;

/**
 * One connection as a fabric sees it, whatever it carries. No call here closes a lane. The spans
 * that it fills are good until the fabric is told to detach their memory or to close the lane.
 */
public interface Connection {
  Frames frames();

  /** Whether a landing, or a frame that is out and unanswered, names memory that is closed. */
  boolean usesClosedMemory();

  /** The fabric can carry it no further. It is ended after the current handler. */
  void broken(Cause cause, String text);

  /** Stands for its client, whose memory it names. */
  Object owner();

  /** Frames have been lost, and any landing is void. Nothing is pulled or pushed until resume. */
  Progress pause();

  /** Goes on from where the other end had come to when it paused. */
  void resume(Progress theirs);
}
