package io.mpxyd.daemon.client;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.MixSge;
import io.mpxyd.protocol.mcm.MixWr;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.MixSr;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The send or receive ring that the daemon keeps for a client without rings. After it lies an annex
 * for each slot, which holds an inline payload or a list of spans.
 */
final class SocketSide {
  private static final int SIGNALLED = 2;

  final Ring ring;
  final SocketQueue queue;
  private final Region region;
  private final long annexAt;
  private final int annexBytes;

  /** Its shape, for a depth that is a power of two. */
  record Shape(int depth, int slotBytes, int annexBytes) {
    static Shape ofSends(int depth) {
      return new Shape(depth, WorkSlot.SEND_BYTES, Limits.MAX_INLINE_BYTES);
    }

    static Shape ofReceives(int depth) {
      return new Shape(depth, WorkSlot.RECEIVE_BYTES, Limits.MAX_SPANS * WorkSlot.SPAN_BYTES);
    }

    int bytes() {
      int used = Ring.sizeOf(depth, slotBytes + annexBytes);
      return (used + Ring.ALIGNMENT - 1) & -Ring.ALIGNMENT;
    }
  }

  SocketSide(Region region, long at, Shape shape, SocketQueue queue) {
    this.region = region;
    this.queue = queue;
    ring = new Ring(region.memory(), at, shape.depth(), shape.slotBytes());
    annexAt = at + ring.bytes().capacity();
    annexBytes = shape.annexBytes();
  }

  /** Writes a SEND or RECV into the next slot. The ring's reader checks its spans. */
  void post(ByteBuffer request, int opcode) {
    long position = ring.produced();
    if (position - ring.released() == ring.slots()) {
      throw new ProtocolViolation("it posted more requests than its queue pair's depth");
    }
    int wr = MixSr.WR_AT;
    int at = ring.slotAt(position);
    long annex = annexAt + (position & (ring.slots() - 1)) * annexBytes;
    int spans =
        MixSr.isInline(request) ? putInline(request, at, annex) : putSpans(request, at, annex);
    int flags = (MixWr.SEND_FLAGS.get(request, wr) & SIGNALLED) != 0 ? WorkSlot.SIGNALLED : 0;
    WorkSlot.putHead(
        ring.bytes(),
        at,
        MixWr.WR_ID.getLong(request, wr),
        opcode,
        flags,
        spans,
        MixWr.IMM_DATA.get(request, wr));
    if (opcode != Opcode.RECEIVE) {
      ring.bytes().putLong(at + WorkSlot.REMOTE_ADDRESS, MixWr.REMOTE_ADDR.getLong(request, wr));
      ring.bytes().putInt(at + WorkSlot.REMOTE_KEY, MixWr.RKEY.get(request, wr));
    }
    ring.produce(position + 1);
  }

  /** Flushes what was posted from that position on, at which the pair will never look. */
  void flushFrom(long first, int pairId) {
    for (long position = first; position < ring.produced(); position++) {
      int at = ring.slotAt(position);
      flush(
          pairId,
          ring.bytes().getLong(at + WorkSlot.ID),
          WorkSlot.opcode(ring.bytes().getLong(at + WorkSlot.OPCODE)));
    }
  }

  void flush(int pairId, long id, int opcode) {
    queue.add(pairId, id, CompletionSlot.outcome(opcode, WcStatus.FLUSHED, 0), 0, 0);
  }

  private int putInline(ByteBuffer request, int at, long annex) {
    int length = request.capacity() - MixSr.LAYOUT.size();
    region.memory().slice(annex, length).put(0, request, MixSr.LAYOUT.size(), length);
    WorkSlot.putSpan(ring.bytes(), at + WorkSlot.SPAN, region.id(), annex, length);
    return 1;
  }

  private int putSpans(ByteBuffer request, int at, long annex) {
    int count = MixWr.NUM_SGE.get(request, MixSr.WR_AT);
    if (count == 1) {
      putSpan(request, 0, ring.bytes(), at + WorkSlot.SPAN);
    } else if (count > 1) {
      ByteBuffer list = region.memory().slice(annex, annexBytes).order(ByteOrder.LITTLE_ENDIAN);
      for (int i = 0; i < count; i++) {
        putSpan(request, i, list, i * WorkSlot.SPAN_BYTES);
      }
      WorkSlot.putSpan(
          ring.bytes(), at + WorkSlot.SPAN, region.id(), annex, count * WorkSlot.SPAN_BYTES);
    }
    return count;
  }

  private static void putSpan(ByteBuffer request, int index, ByteBuffer target, int at) {
    int sge = MixSr.SGE_AT + index * MixSge.LAYOUT.size();
    // Negative ids are those of the daemon's own regions, and no region has 0.
    int regionId = Math.max(0, MixSge.LKEY.get(request, sge));
    WorkSlot.putSpan(
        target, at, regionId, MixSge.ADDR.getLong(request, sge), MixSge.LENGTH.get(request, sge));
  }
}
