package io.mpxyd.daemon.proxy.queue;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.daemon.fabric.Run;
import io.mpxyd.daemon.fabric.RunCopies;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.protocol.mcm.Wr;

/** The checked copy of consecutive receives that a run's SENDs are to fill. */
public final class Targets {
  final long[] ids = new long[Wr.MAX_RUN];
  public final long[] offsets = new long[Wr.MAX_RUN];

  /** All are mapped, or all are the same. */
  public final Region[] regions = new Region[Wr.MAX_RUN];

  /** Receives on their way from their ring, or completions to theirs. */
  final long[] words =
      new long[Wr.MAX_RUN * Math.max(WorkSlot.RECEIVE_BYTES, CompletionSlot.BYTES) / Long.BYTES];

  /** The first one's, in its ring. */
  long position;

  public int count;

  /** Copies the run's payloads into them, from that one on. Their regions must be mapped. */
  public void fill(Run run, int from) {
    for (int start = 0, end; start < count; start = end) {
      end = start + 1;
      while (end < count && regions[end] == regions[start]) {
        end++;
      }
      RunCopies.scatter(run, from + start, from + end, regions[start].memory(), offsets, from);
    }
  }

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
