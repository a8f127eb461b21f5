package io.mpxyd.provider;

import io.mpxyd.channel.Ring;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Opcode;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The producing side of a send or a receive ring. Its owner lets one thread post at a time. No post
 * waits for the daemon: one that needs what the daemon has yet to make is held back, with those
 * after it, and published when that is there.
 */
final class WorkRing {
  private static final int LINE_WORDS = Ring.ALIGNMENT / Long.BYTES;
  private static final VarHandle DRAINED;

  static {
    try {
      DRAINED = MethodHandles.lookup().findVarHandle(WorkRing.class, "drained", long.class);
    } catch (ReflectiveOperationException impossible) {
      throw new LinkageError(impossible.toString(), impossible);
    }
  }

  final Rings.Placed placed;
  final int depth;

  private final DaemonAdapter adapter;
  private final Rings rings;
  private final Ring ring;
  private final LongBuffer words;
  private final int wordMask;
  private final int slotShift;
  private final int claimSlots;
  private final int overflowBytes;
  private final Consumer<Failure> onNoRoom;

  /**
   * The position after the latest completion drained, which can be seen before the daemon's own.
   */
  private long drained;

  private volatile long releasedWhenLost;
  private long produced;
  private long limit;

  /** Of standing receives, the oldest that has not been posted again. Its slot is still needed. */
  private long oldestStanding = Long.MAX_VALUE;

  /** The position after the latest READ, until that is known to have landed. */
  private long readsEnd;

  /** Room beside each slot for inline bytes or a list of spans, made when it is first needed. */
  private Arenas.@Nullable Block overflow;

  private @Nullable ByteBuffer overflowView;

  /** Its region's id, or 0 until the daemon is known to have that. */
  private int overflowRegion;

  /** Whether publishing must look at the fields below, which are guarded by the monitor. */
  private boolean holding;

  private int holds;
  private long heldEnd;
  private boolean freed;

  private WorkRing(
      DaemonAdapter adapter,
      int depth,
      int slotBytes,
      int overflowBytes,
      Consumer<Failure> onNoRoom) {
    this.adapter = adapter;
    this.rings = adapter.rings();
    this.depth = depth;
    this.overflowBytes = overflowBytes;
    this.onNoRoom = onNoRoom;
    placed = rings.place(depth, slotBytes);
    ring = placed.ring();
    words = ring.words();
    slotShift = Integer.numberOfTrailingZeros(slotBytes / Long.BYTES);
    wordMask = (ring.slots() << slotShift) - 1;
    claimSlots = Math.max(32, Math.min(ring.slots() / 16, 128));
    limit = depth;
  }

  /** OnNoRoom hears if the daemon refuses the overflow. The requests that needed it then fail. */
  static WorkRing forSends(DaemonAdapter adapter, int depth, Consumer<Failure> onNoRoom) {
    return new WorkRing(adapter, depth, WorkSlot.SEND_BYTES, Limits.MAX_INLINE_BYTES, onNoRoom);
  }

  static WorkRing forReceives(DaemonAdapter adapter, int depth, Consumer<Failure> onNoRoom) {
    int listBytes = Limits.MAX_SPANS * WorkSlot.SPAN_BYTES;
    return new WorkRing(adapter, depth, WorkSlot.RECEIVE_BYTES, listBytes, onNoRoom);
  }

  /** Before the first post. */
  void makeStanding() {
    oldestStanding = 0;
  }

  boolean isStanding() {
    return oldestStanding != Long.MAX_VALUE;
  }

  /** A fence for each would cost a sixth of the rate, but the peer must not run short meanwhile. */
  int entriesPerRepost() {
    return isStanding() ? (int) Math.max(1, (produced - oldestStanding) / 8) : Integer.MAX_VALUE;
  }

  /** Posts again the standing receives that have been drained. */
  void repost() {
    long count = drained - oldestStanding;
    if (count == 0) {
      return;
    }
    boolean inPlace = produced - oldestStanding == ring.slots();
    for (int i = 0; i < count && !inPlace; i++) {
      words.put(ring.wordAt(produced + i), words, ring.wordAt(oldestStanding + i), 1 << slotShift);
    }
    produced += count;
    oldestStanding += count;
    publish();
  }

  /** Under the monitor's lock, by the posting thread or before there is one. */
  void holdUntil(Outcome<?> needed) {
    holding = true;
    holds++;
    needed.then(
        () -> {
          holds--;
          publishHeld();
        });
  }

  /** Under the monitor's lock: whether the daemon can see all that has been posted. */
  boolean isPublished() {
    return holds == 0;
  }

  long produced() {
    return produced;
  }

  /** How many requests are known to have ended. Any thread may ask. */
  long finished() {
    return Math.max(ring.released(), (long) DRAINED.getAcquire(this));
  }

  /** A daemon that was only stalled may yet release slots whose completions nobody will read. */
  void onLost() {
    releasedWhenLost = ring.released();
  }

  /** After the loss, and once the completions from before it have been drained. */
  long finishedWhenLost() {
    return Math.max(releasedWhenLost, (long) DRAINED.getAcquire(this));
  }

  /** The position is the low half of a request's. */
  void onDrained(int position) {
    DRAINED.setRelease(this, widen(position, drained) + 1);
  }

  boolean hasRoom(int count) {
    if (produced + count > limit) {
      limit = Math.min(finished(), oldestStanding) + depth;
    }
    return produced + count <= limit;
  }

  void put(long id, int opcode, Region region, long offset, int length) {
    SharedRegion ours = adapter.own(region).holding(offset, length);
    putWithOneBuffer(id, WorkSlot.head(opcode, WorkSlot.SIGNALLED, 1, 0), ours, offset, length);
    produced++;
  }

  /** If it throws, nothing has been added. */
  void put(long id, Request request) {
    long head = request.head;
    if (WorkSlot.spanCount(head) == 1) {
      SharedRegion region = adapter.own(Objects.requireNonNull(request.firstRegion));
      putWithOneBuffer(id, head, region, request.firstOffset, request.length);
    } else {
      putOther(id, request);
    }
    int opcode = WorkSlot.opcode(head);
    if (!Opcode.isSend(opcode) && opcode != Opcode.RECEIVE) {
      putTarget(opcode, request);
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
    if (holding) {
      adapter.session.monitor.run(this::publishOrHold);
      return;
    }
    if (ring.produceAndClaimDoorbell(produced)) {
      rings.ringDoorbell(placed.readyBit());
    }
    if ((produced & (claimSlots - 1)) == 0 && produced + 2L * claimSlots <= limit) {
      claimCacheLines();
    }
  }

  long idAt(long position) {
    return words.get(ring.wordAt(position) + WorkSlot.ID_WORD);
  }

  int opcodeAt(long position) {
    return WorkSlot.opcode(words.get(ring.wordAt(position) + WorkSlot.HEAD_WORD));
  }

  /** The opcode of the oldest request that has not ended, if any. Any thread may ask. */
  OptionalInt oldestOpcode() {
    long oldest = finished();
    return oldest < ring.produced() ? OptionalInt.of(opcodeAt(oldest)) : OptionalInt.empty();
  }

  /** Under the monitor's lock, once the daemon has let go of it or will never have it. */
  void free() {
    freed = true;
    rings.free(placed);
    if (overflow != null) {
      rings.arenas.give(overflow);
    }
  }

  /** As the ring would say, with fewer loads for a post to wait for. */
  private int nextSlot() {
    return Ring.HEADER_BYTES / Long.BYTES + (((int) produced << slotShift) & wordMask);
  }

  private void publishOrHold() {
    heldEnd = produced;
    publishHeld();
    holding = holds > 0;
    if (!holding && overflow != null) {
      overflowRegion = regionIdOf(overflow);
      if (overflowRegion == 0) {
        rings.arenas.give(overflow);
        overflow = null;
        overflowView = null;
      }
    }
  }

  private void publishHeld() {
    if (holds > 0 || freed || heldEnd <= ring.produced()) {
      return;
    }
    for (long position = ring.produced(); overflow != null && position < heldEnd; position++) {
      int regionAt = ring.slotAt(position) + WorkSlot.SPAN + WorkSlot.SPAN_REGION;
      if (ring.bytes().getInt(regionAt) == 0) {
        ring.bytes().putInt(regionAt, regionIdOf(overflow));
      }
    }
    ring.produce(heldEnd);
    rings.notifyDaemon(placed);
  }

  /** No region has the id 0. */
  private static int regionIdOf(Arenas.Block block) {
    return block.ready().value() == null ? 0 : block.regionId();
  }

  /**
   * The daemon's core has read these free slots, and each post's fence would wait to get one back
   * from its cache. Stores to many at once wait together.
   */
  private void claimCacheLines() {
    int first = ring.wordAt(produced + claimSlots);
    for (int at = first; at < first + (claimSlots << slotShift); at += LINE_WORDS) {
      words.put(at, 0);
    }
  }

  private static long widen(int position, long near) {
    return near + (position - (int) near);
  }

  /** A little of a registered region is copied now, which saves the daemon asking for it. */
  private void putWithOneBuffer(long id, long head, SharedRegion region, long offset, int length) {
    int opcode = WorkSlot.opcode(head);
    int regionId = idFor(opcode, region);
    if (region instanceof CopiedRegion copied
        && length <= Limits.MAX_INLINE_BYTES
        && Opcode.carriesData(opcode)
        && !copied.canFail()
        && readsHaveLanded()) {
      copied.copyTo(overflowView(), putWithOverflow(id, head, length), offset, length);
    } else {
      putSlot(id, head, WorkSlot.span(regionId, length), offset);
    }
  }

  private void putOther(long id, Request request) {
    int buffers = request.buffers();
    if (request.inline) {
      long head = request.head | WorkSlot.head(0, 0, 1, 0);
      overflowView()
          .put(putWithOverflow(id, head, request.length), request.inlineBytes, 0, request.length);
    } else if (buffers == 0) {
      putSlot(id, request.head, 0, 0);
    } else if (isStanding()) {
      throw Checks.invalid("a standing receive has one buffer, not " + buffers);
    } else {
      ByteBuffer list = overflowView();
      int start = putWithOverflow(id, request.head, buffers * WorkSlot.SPAN_BYTES);
      for (int i = 0; i < buffers; i++) {
        int regionId =
            idFor(request.opcode(), adapter.own(Objects.requireNonNull(request.regions[i])));
        int at = start + i * WorkSlot.SPAN_BYTES;
        WorkSlot.putSpan(list, at, regionId, request.offsets[i], request.lengths[i]);
      }
    }
  }

  private void putSlot(long id, long head, long span, long offset) {
    int at = nextSlot();
    words
        .put(at + WorkSlot.ID_WORD, id)
        .put(at + WorkSlot.HEAD_WORD, head)
        .put(at + WorkSlot.SPAN_WORD, span)
        .put(at + WorkSlot.OFFSET_WORD, offset);
  }

  private void putTarget(int opcode, Request request) {
    int at = nextSlot();
    words
        .put(at + WorkSlot.ADDRESS_WORD, request.remoteAddress)
        .put(at + WorkSlot.KEY_WORD, Integer.toUnsignedLong(request.remoteKey));
    if (opcode == Opcode.READ) {
      readsEnd = produced + 1;
    } else if (Opcode.isAtomic(opcode)) {
      words
          .put(at + WorkSlot.OPERAND / Long.BYTES, request.operand)
          .put(at + WorkSlot.SWAP / Long.BYTES, request.swap);
    }
  }

  private boolean readsHaveLanded() {
    if (readsEnd != 0 && finished() >= readsEnd && adapter.copier.catchUp()) {
      readsEnd = 0;
    }
    return readsEnd == 0;
  }

  private ByteBuffer overflowView() {
    return overflowView != null ? overflowView : adapter.session.monitor.get(this::makeOverflow);
  }

  private ByteBuffer makeOverflow() {
    Arenas.Block block = rings.arenas.take(new Arenas.Shape(ring.slots() * overflowBytes, 0));
    overflow = block;
    overflowView =
        block.memory().slice(block.offset(), block.shape().bytes()).order(ByteOrder.LITTLE_ENDIAN);
    block.ready().onFailure(onNoRoom);
    holdUntil(block.ready());
    return overflowView;
  }

  /** Its span is the slot's room in the overflow view. Returns where that starts. */
  private int putWithOverflow(long id, long head, int bytes) {
    Arenas.Block block = Objects.requireNonNull(overflow);
    int start = ((int) produced & (ring.slots() - 1)) * overflowBytes;
    putSlot(id, head, WorkSlot.span(overflowRegion, bytes), block.offset() + start);
    return start;
  }

  private static int idFor(int opcode, SharedRegion region) {
    if (region instanceof CopiedRegion copied && !Opcode.carriesData(opcode)) {
      copied.requireWritable();
    }
    return region.id();
  }
}
