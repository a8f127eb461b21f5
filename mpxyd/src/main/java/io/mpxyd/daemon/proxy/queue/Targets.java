package io.mpxyd.daemon.proxy.queue;

import io.mpxyd.channel.WorkSlot;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.protocol.mcm.Wr;

/** The checked copy of consecutive receives that a run's SENDs are to fill. */
public final class Targets {
  final long[] ids = new long[Wr.MAX_RUN];
  public final long[] offsets = new long[Wr.MAX_RUN];

  /** All are mapped, or all are the same. */
  public final Region[] regions = new Region[Wr.MAX_RUN];

  /** Slots on their way from a ring, or to one. */
  final long[] words = new long[Wr.MAX_RUN * WorkSlot.SEND_BYTES / Long.BYTES];

  /** The first one's, in its ring. */
  long position;

  public int count;

  /** False unless that region may join the earlier ones. */
  boolean set(int index, long id, Region region, long offset) {
    if (index > 0 && region != regions[0] && !(region.isMapped() && regions[0].isMapped())) {
      return false;
    }
    if (regions[index] != region) {
      regions[index] = region;
    }
    ids[index] = id;
    offsets[index] = offset;
    return true;
  }
}
