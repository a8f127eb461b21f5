package io.mpxyd.daemon.proxy.queue;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.protocol.mcm.Wr;
import java.nio.ByteBuffer;

/**
 * The checked copy of consecutive slots that each have one span in the same region. Small SENDs of
 * one length are handled a run at a time, which costs a fraction of handling each alone.
 */
public final class Run {
  final long[] ids = new long[Wr.MAX_RUN];
  public final long[] offsets = new long[Wr.MAX_RUN];

  /** Slots on their way from a ring, or to one. */
  final long[] words = new long[Wr.MAX_RUN * WorkSlot.SEND_BYTES / Long.BYTES];

  /** The first one's, in its ring. */
  long position;

  public int count;

  /** Of each message. */
  public int length;

  /** Whether any of them is. */
  public boolean signalled;

  public Region region = Region.CLOSED;

  public void copyTo(ByteBuffer target, int at) {
    Memory memory = region.memory();
    int bytes = length;
    for (int i = 0, end = count; i < end; i++) {
      target.put(at + i * bytes, memory.window(offsets[i]), Memory.index(offsets[i]), bytes);
    }
  }

  public void fillFrom(ByteBuffer source, int at) {
    Memory memory = region.memory();
    int bytes = length;
    for (int i = 0, end = count; i < end; i++) {
      memory.window(offsets[i]).put(Memory.index(offsets[i]), source, at + i * bytes, bytes);
    }
  }
}
