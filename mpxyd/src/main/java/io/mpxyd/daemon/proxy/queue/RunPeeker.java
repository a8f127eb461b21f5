package io.mpxyd.daemon.proxy.queue;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.daemon.fabric.Run;
import io.mpxyd.daemon.memory.MemoryTable;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.memory.Region.Fit;
import io.mpxyd.protocol.mcm.Opcode;
import java.nio.LongBuffer;

/** Finds a run in a send ring. It keeps only what it has checked, whatever its client rewrites. */
record RunPeeker(Ring ring, MemoryTable memory) {
  private static final int SEND_WORDS = WorkSlot.SEND_BYTES / Long.BYTES;

  /** From that position on. At most so many of them take a receive. */
  void peek(Run run, long from, boolean reads, int most, int sends, int maxLength, int maxBytes) {
    run.clear();
    for (int sendsLeft = sends, taken = 1; taken > 0 && run.count < most; ) {
      long position = from + run.count;
      int at = ring.wordAt(position);
      long head = ring.words().get(at + WorkSlot.HEAD_WORD);
      int opcode = WorkSlot.opcode(head);
      if (!WorkSlot.isPlain(head)
          || (reads ? opcode != Opcode.READ : !Opcode.carriesData(opcode))) {
        return;
      }
      boolean takesReceive = Opcode.takesReceive(opcode);
      int many = ring.inARow(position, Math.min(most - run.count, takesReceive ? sendsLeft : most));
      taken = peekStretch(run, at, many, head, maxLength, maxBytes);
      if (opcode != Opcode.SEND) {
        peekFields(run, at, taken);
      }
      sendsLeft -= takesReceive ? taken : 0;
    }
  }

  /**
   * Adds the slots from that word on, while they are sound, have a head like that and name one
   * window of one region. Returns how many.
   */
  private int peekStretch(Run run, int firstAt, int many, long kind, int maxLength, int maxBytes) {
    LongBuffer words = ring.words();
    long firstSpan = words.get(firstAt + WorkSlot.SPAN_WORD);
    long firstOffset = words.get(firstAt + WorkSlot.OFFSET_WORD);
    Region region = memory.region((int) firstSpan);
    if (!region.isMapped()) {
      return 0;
    }
    int first = run.count;
    int room = maxBytes - run.bytes(0, first) - first * Run.HEADER_BYTES;
    if (first == 0) { // That one may overdraw.
      room = Math.max(room, Math.min((int) (firstSpan >>> 32), maxLength) + Run.HEADER_BYTES);
    }
    long[] offsets = run.offsets;
    int[] lengths = run.lengths;
    long heads = 0;
    int left = room;
    int bits = 0;
    int end = first;
    for (int at = firstAt; end < first + many; end++, at += SEND_WORDS) {
      long head = words.get(at + WorkSlot.HEAD_WORD);
      long span = words.get(at + WorkSlot.SPAN_WORD);
      long offset = words.get(at + WorkSlot.OFFSET_WORD);
      int length = (int) (span >>> 32);
      if (!WorkSlot.areAlike(head, kind)
          || (int) span != (int) firstSpan
          || !Memory.shareWindow(offset, firstOffset)
          || length <= 0
          || length > maxLength
          || length + Run.HEADER_BYTES > left
          || region.fit(offset, length) != Fit.INSIDE) {
        break;
      }
      offsets[end] = offset;
      lengths[end] = length;
      left -= length + Run.HEADER_BYTES;
      heads |= head;
      bits |= length;
    }
    if (end > first) {
      int total = room - left - (end - first) * Run.HEADER_BYTES;
      run.addStretch(end, region.memory(), WorkSlot.opcode(kind), total, bits);
      run.anySignalled |= WorkSlot.isSignalled(heads);
    }
    return end - first;
  }

  /** For the last so many of the run, whose slots begin at that word. */
  private void peekFields(Run run, int firstAt, int many) {
    LongBuffer words = ring.words();
    for (int i = run.count - many, at = firstAt; i < run.count; i++, at += SEND_WORDS) {
      run.immediates[i] = WorkSlot.immediate(words.get(at + WorkSlot.HEAD_WORD));
      run.addresses[i] = words.get(at + WorkSlot.ADDRESS_WORD);
      run.keys[i] = (int) words.get(at + WorkSlot.KEY_WORD);
    }
  }
}
