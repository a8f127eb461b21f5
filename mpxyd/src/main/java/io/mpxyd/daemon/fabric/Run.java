package io.mpxyd.daemon.fabric;

import io.mpxyd.channel.Memory;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mcm.Wr;
import java.util.Arrays;

/**
 * Consecutive small SENDs, WRITEs and READs, of any lengths and from any memory; or the results of
 * such READs. It means exactly what their WRs or WCs would mean one by one, and costs a fraction of
 * that. It never wraps a ring.
 *
 * <p>It is made of stretches, whose requests are of one kind and lie in one window of one memory.
 * So the loop over a stretch follows no reference, which would take as long as a copy.
 */
public final class Run {
  /** What a link may add to each. */
  public static final int HEADER_BYTES = 32;

  public int count;

  /** The first one's slot. */
  public int slot;

  /** Of requests, the WC tail of all. Of results, the first one's WR tail. */
  public int tail;

  /** Of requests that have been peeked at. */
  public boolean anySignalled;

  /** Of results. */
  public int credits;

  /** Where each payload lies in its memory. None is empty. A READ has only its length. */
  public final long[] offsets = new long[Wr.MAX_RUN];

  public final int[] lengths = new int[Wr.MAX_RUN];

  /** Of those that have one. */
  public final int[] immediates = new int[Wr.MAX_RUN];

  /** Of the WRITEs and READs. */
  public final long[] addresses = new long[Wr.MAX_RUN];

  public final int[] keys = new int[Wr.MAX_RUN];

  /** Of each request's stretch, whose last index has its memory and its opcode. */
  private final int[] ends = new int[Wr.MAX_RUN];

  private final Memory[] memories = new Memory[Wr.MAX_RUN];
  private final int[] opcodes = new int[Wr.MAX_RUN];
  private int bytes;
  private int lengthBits;

  public void clear() {
    count = 0;
    anySignalled = false;
    bytes = 0;
    lengthBits = 0;
  }

  /**
   * Adds those up to that index, whose offsets and lengths are in place.
   *
   * @param total of their lengths
   * @param bits those that are set in any of their lengths
   */
  public void addStretch(int end, Memory memory, int opcode, int total, int bits) {
    Arrays.fill(ends, count, end, end);
    if (memories[end - 1] != memory) { // Storing a reference costs more than comparing one.
      memories[end - 1] = memory;
    }
    opcodes[end - 1] = opcode;
    count = end;
    bytes += total;
    lengthBits |= bits;
  }

  public void addResult(Memory memory, long offset, int length) {
    offsets[count] = offset;
    lengths[count] = length;
    addStretch(count + 1, memory, Opcode.READ, length, length);
  }

  public int endOfStretch(int index) {
    return ends[index];
  }

  public Memory memory(int index) {
    return memories[ends[index] - 1];
  }

  public int opcode(int index) {
    return opcodes[ends[index] - 1];
  }

  /** Whether all have one length. */
  public boolean isEven() {
    return bytes == count * lengthBits;
  }

  /** No length is more, and the longest is over half of it. */
  int lengthBound() {
    return lengthBits;
  }

  public void describe(int index, Wr wr) {
    wr.slot = slot + index;
    wr.wcTail = tail;
    wr.opcode = opcode(index);
    wr.immediate = immediates[index];
    wr.first = true;
    wr.last = true;
    wr.solicited = false;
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
    target.copyFrom(offset, memory(index), offsets[index], lengths[index]);
  }

  /** How many from that one on are of its kind. */
  public int alikeFrom(int index) {
    int end = ends[index];
    while (end < count && opcode(end) == opcode(index)) {
      end = ends[end];
    }
    return end - index;
  }

  public int bytes(int from, int to) {
    if (to - from == count) {
      return bytes;
    }
    int total = 0;
    for (int i = from; i < to; i++) {
      total += lengths[i];
    }
    return total;
  }
}
