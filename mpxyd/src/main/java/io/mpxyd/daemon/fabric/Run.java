package io.mpxyd.daemon.fabric;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mcm.Wr;
import java.nio.ByteBuffer;

/**
 * Consecutive small SENDs, WRITEs and READs, of any lengths and from any memory; or the results of
 * such READs. It means exactly what their WRs or WCs would mean one by one, and costs a fraction of
 * that. It never wraps a ring.
 */
public final class Run {
  /** What a link may add to each. */
  public static final int HEADER_BYTES = 32;

  public int count;

  /** The first one's slot. */
  public int slot;

  /** Of requests, the WC tail of all. Of results, the first one's WR tail. */
  public int tail;

  /** Of results. */
  public int credits;

  /** Where each payload lies. None is empty. A READ has only its length. */
  public final Memory[] memories = new Memory[Wr.MAX_RUN];

  public final long[] offsets = new long[Wr.MAX_RUN];
  public final int[] lengths = new int[Wr.MAX_RUN];
  public final int[] opcodes = new int[Wr.MAX_RUN];

  /** Of those that have one. */
  public final int[] immediates = new int[Wr.MAX_RUN];

  /** Of the WRITEs and READs. */
  public final long[] addresses = new long[Wr.MAX_RUN];

  public final int[] keys = new int[Wr.MAX_RUN];

  public void set(int index, Memory memory, long offset, int length, int opcode) {
    if (memories[index] != memory) { // Storing a reference costs more than comparing one.
      memories[index] = memory;
    }
    offsets[index] = offset;
    lengths[index] = length;
    opcodes[index] = opcode;
  }

  public void describe(int index, Wr wr) {
    wr.slot = slot + index;
    wr.wcTail = tail;
    wr.opcode = opcodes[index];
    wr.immediate = immediates[index];
    wr.first = true;
    wr.last = true;
    wr.solicited = false;
    wr.repeats = 0;
    wr.length = lengths[index];
    wr.total = lengths[index];
    wr.remoteAddress = addresses[index];
    wr.key = keys[index];
  }

  public void describe(int index, Wc wc) {
    wc.slot = slot + index;
    wc.flags = Wc.DATA;
    wc.wrTail = tail + index;
    wc.status = WcStatus.SUCCESS;
    wc.credits = credits;
    wc.rnrTimer = 0;
    wc.length = lengths[index];
  }

  public void copy(int index, Memory target, long offset) {
    target.copyFrom(offset, memories[index], offsets[index], lengths[index]);
  }

  /** So many from that one on, each to its place in a mapped region. */
  public void copy(int from, int many, Region[] regions, long[] places) {
    // Following the references for each message would take as long as its copy.
    for (int i = 0; i < many; ) {
      Region region = regions[i];
      Memory memory = memories[from + i];
      long place = places[i];
      long offset = offsets[from + i];
      ByteBuffer target = region.memory().window(place);
      ByteBuffer source = memory.window(offset);
      do {
        target.put(
            Memory.index(places[i]), source, Memory.index(offsets[from + i]), lengths[from + i]);
        i++;
      } while (i < many
          && regions[i] == region
          && memories[from + i] == memory
          && Memory.shareWindow(places[i], place)
          && Memory.shareWindow(offsets[from + i], offset));
    }
  }

  /** How many from that one on are of its kind. */
  public int alikeFrom(int index) {
    int end = index + 1;
    while (end < count && opcodes[end] == opcodes[index]) {
      end++;
    }
    return end - index;
  }

  public int bytes(int from, int to) {
    int bytes = 0;
    for (int i = from; i < to; i++) {
      bytes += lengths[i];
    }
    return bytes;
  }
}
