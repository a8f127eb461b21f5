package io.mpxyd.daemon.fabric;

import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.mcm.Progress;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.Wr;
import org.jspecify.annotations.Nullable;

/**
 * The proxy's side of one connection. A fabric pulls from it and pushes into it, in stream order.
 * No call here closes a lane. The spans that it fills are good until the fabric is told to detach
 * their memory or to close the lane.
 */
public interface Connection {
  /** Describes the next WR and its payload, of at most maxBytes. False if none can go now. */
  boolean nextWr(Wr wr, Spans source, int maxBytes);

  /** Describes the next WC and any READ data. False if none is due, or it has data and may not. */
  boolean nextWc(Wc wc, Spans readData, boolean mayCarryData);

  /** The WC tail if it must travel alone, because no WR has carried it; otherwise -1. */
  int nextTail();

  /** Says where the WR's payload goes. Null means discard it. */
  @Nullable Landing onWr(Wr wr, Spans target);

  /** Says where the WC's READ data goes. Null means discard any. */
  @Nullable Landing onWc(Wc wc, Spans readTarget);

  void onTail(int wcSlot);

  /** Stands for its client, between whom a fabric shares its time. */
  Object owner();

  /** Frames have been lost, and any landing is void. Nothing is pulled or pushed until resume. */
  Progress pause();

  /** Goes on from where the other end had come to when it paused. */
  void resume(Progress theirs);
}
