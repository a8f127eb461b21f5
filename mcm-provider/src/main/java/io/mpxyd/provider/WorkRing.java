package io.mpxyd.provider;

import io.mpxyd.channel.Ring;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Opcode;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The producing side of a send or a receive ring. Its owner lets one thread post at a time. */
final class WorkRing {
  final Rings.Placed placed;
  final int depth;

  private final DaemonAdapter adapter;
  private final Rings rings;
  private final Ring ring;
  private final ByteBuffer slots;
  private final int overflowBytes;

  /**
   * The position after the latest completion drained, which can be seen before the daemon's own.
   */
  private final AtomicLong drained = new AtomicLong();

  private volatile long releasedWhenLost;
  private long produced;
  private long limit;

  /** Room beside each slot for inline bytes or a list of spans, made when it is first needed. */
  private Arenas.@Nullable Block overflow;

  private @Nullable ByteBuffer overflowView;

  private WorkRing(DaemonAdapter adapter, int depth, int slotBytes, int overflowBytes) {
    this.adapter = adapter;
    this.rings = adapter.rings();
    this.depth = depth;
    this.overflowBytes = overflowBytes;
    placed = rings.place(depth, slotBytes);
    ring = placed.ring();
    slots = ring.bytes();
    limit = depth;
  }

  static WorkRing forSends(DaemonAdapter adapter, int depth) {
    return new WorkRing(adapter, depth, WorkSlot.SEND_BYTES, Limits.MAX_INLINE_BYTES);
  }

  static WorkRing forReceives(DaemonAdapter adapter, int depth) {
    return new WorkRing(
        adapter, depth, WorkSlot.RECEIVE_BYTES, Limits.MAX_SPANS * WorkSlot.SPAN_BYTES);
  }

  long produced() {
    return produced;
  }

  /** How many requests are known to have ended. Any thread may ask. */
  long finished() {
    return Math.max(ring.released(), drained.getAcquire());
  }

  /** A daemon that was only stalled may yet release slots whose completions nobody will read. */
  void onLost() {
    releasedWhenLost = ring.released();
  }

  /** After the loss, and once the completions from before it have been drained. */
  long finishedWhenLost() {
    return Math.max(releasedWhenLost, drained.getAcquire());
  }

  /** The position is the low half of a request's. */
  void onDrained(int position) {
    drained.setRelease(widen(position, drained.getPlain()) + 1);
  }

  boolean hasRoom(int count) {
    if (produced + count > limit) {
      limit = finished() + depth;
    }
    return produced + count <= limit;
  }

  void put(long id, int opcode, Region region, long offset, int length) {
    int regionId = adapter.own(region).idFor(offset, length);
    int at = ring.slotAt(produced++);
    WorkSlot.putHead(slots, at, id, opcode, WorkSlot.SIGNALLED, 1, 0);
    WorkSlot.putSpan(slots, at + WorkSlot.SPAN, regionId, offset, length);
  }

  /** If it throws, nothing has been added. */
  void put(long id, Request request) {
    int at = ring.slotAt(produced);
    int spans = putData(at + WorkSlot.SPAN, request);
    int opcode = opcodeOf(request);
    int flags = request.signalled ? WorkSlot.SIGNALLED : 0;
    WorkSlot.putHead(
        slots, at, id, opcode, flags, spans, request.hasImmediate ? request.immediate : 0);
    if (opcode != Opcode.RECEIVE && !Opcode.isSend(opcode)) {
      slots.putLong(at + WorkSlot.REMOTE_ADDRESS, request.remoteAddress);
      slots.putInt(at + WorkSlot.REMOTE_KEY, request.remoteKey);
      slots
          .putLong(at + WorkSlot.OPERAND, request.operand)
          .putLong(at + WorkSlot.SWAP, request.swap);
    }
    produced++;
  }

  /** Adds all or none. */
  void putAll(List<Request> batch) {
    long before = produced;
    try {
      for (int i = 0; i < batch.size(); i++) {
        put(batch.get(i).id, batch.get(i));
      }
    } catch (RuntimeException refused) {
      produced = before;
      throw refused;
    }
  }

  void publish() {
    ring.produce(produced);
    rings.notifyDaemon(placed);
  }

  long idAt(long position) {
    return slots.getLong(ring.slotAt(position) + WorkSlot.ID);
  }

  int opcodeAt(long position) {
    return WorkSlot.opcode(slots.getLong(ring.slotAt(position) + WorkSlot.OPCODE));
  }

  /** Only once the daemon has let go of it, or never had it. */
  void free() {
    rings.free(placed);
    if (overflow != null) {
      rings.arenas.give(overflow);
    }
  }

  private static long widen(int position, long near) {
    return near + (position - (int) near);
  }

  /** Returns the number of spans. */
  private int putData(int at, Request request) {
    if (!request.inline && request.buffers <= 1) {
      if (request.buffers == 1) {
        putBuffer(slots, at, request, 0);
      }
      return request.buffers;
    }
    if (overflow == null || overflowView == null) {
      overflow = rings.arenas.take(new Arenas.Shape(ring.slots() * overflowBytes, false));
      overflowView = overflow.bytes();
    }
    int start = ((int) produced & (ring.slots() - 1)) * overflowBytes;
    int bytes = request.inline ? request.length : request.buffers * WorkSlot.SPAN_BYTES;
    if (request.inline) {
      overflowView.put(start, request.inlineBytes, 0, bytes);
    }
    for (int i = 0; i < request.buffers; i++) {
      putBuffer(overflowView, start + i * WorkSlot.SPAN_BYTES, request, i);
    }
    WorkSlot.putSpan(slots, at, overflow.arena().id(), overflow.offset() + start, bytes);
    return request.inline ? 1 : request.buffers;
  }

  private void putBuffer(ByteBuffer target, int at, Request request, int index) {
    long offset = request.offsets[index];
    int length = request.lengths[index];
    SharedRegion region = adapter.own(Objects.requireNonNull(request.regions[index]));
    WorkSlot.putSpan(target, at, region.idFor(offset, length), offset, length);
  }

  private static int opcodeOf(Request request) {
    return switch (request.operation) {
      case SEND -> request.hasImmediate ? Opcode.SEND_WITH_IMM : Opcode.SEND;
      case WRITE -> request.hasImmediate ? Opcode.WRITE_WITH_IMM : Opcode.WRITE;
      case READ -> Opcode.READ;
      case FETCH_AND_ADD -> Opcode.FETCH_AND_ADD;
      case COMPARE_AND_SWAP -> Opcode.COMPARE_AND_SWAP;
      case RECEIVE, RECEIVE_WRITE -> Opcode.RECEIVE;
    };
  }
}
