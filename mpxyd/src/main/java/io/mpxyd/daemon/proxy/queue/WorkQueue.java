package io.mpxyd.daemon.proxy.queue;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.daemon.fabric.Run;
import io.mpxyd.daemon.memory.MemoryTable;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.memory.Region.Fit;
import io.mpxyd.daemon.memory.Zone;
import io.mpxyd.daemon.proxy.ring.ClientRing;
import io.mpxyd.daemon.proxy.ring.RingOwner;
import io.mpxyd.daemon.proxy.ring.Rings;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A client's send or receive ring. The client can rewrite it at any time, so each slot is read once
 * into a {@link Request}, that copy is checked, and the positions that count are our own.
 */
public final class WorkQueue extends ClientRing {

  private static final int RECEIVE_WORDS = WorkSlot.RECEIVE_BYTES / Long.BYTES;

  private final MemoryTable memory;
  private final RunPeeker runs;

  private @Nullable Zone zone;
  private boolean numbered;
  private long posted;
  private long seen;
  private long fetched;
  private long finished;
  private boolean blocked;
  private boolean blockedShown;

  private boolean frozen;

  public WorkQueue(Rings rings, RingOwner owner, Ring ring) {
    super(rings, Rings.Kind.WORK, owner, ring);

    this.memory = owner.memory();
    runs = new RunPeeker(ring, memory);
    ring.setPatient(false); // A client that does not know the field may have left anything there.
  }

  /** Its requests may use the keyed regions of that zone. */
  public void setZone(Zone itsZone) {
    zone = itsZone;
  }

  /** From now on its slots are read as a numbered pair's. Its client has a copy ring. */
  public void setNumbered() {
    numbered = true;
  }

  /** Takes over the ring of one that has been closed, and frees the slots that it had seen. */
  public void succeed(WorkQueue earlier) {
    posted = earlier.seen;
    fetched = posted;
    finished = posted;
    blockedShown = earlier.blockedShown;
    markChanged();
  }

  /** Reads the client's position. Returns whether it has posted more. */
  public boolean refresh() {
    if (frozen) {
      return false;
    }
    long produced = ring.produced();
    if (produced == posted) {
      return false;
    }
    if (produced < posted || produced - finished > ring.slots()) {
      frozen = true;
      owner.brokeRule("a ring's position moved backwards or past the ring's size");
      return false;
    }
    posted = produced;
    return true;
  }

  /** Takes in what is posted now, and nothing later. */
  public void freeze() {
    refresh();
    frozen = true;
  }

  /** Undoes a freeze, and refreshes. */
  public boolean thaw() {
    frozen = false;
    return refresh();
  }

  /** Requests known to be posted and not yet fetched. */
  public int waiting() {
    return (int) (posted - fetched);
  }

  public void fetchSend(Request request) {
    int at = ring.slotAt(fetched);
    fetch(at, request, false);
    ByteBuffer slots = ring.bytes();
    if (!Opcode.isSend(request.opcode)) {
      request.remoteAddress = slots.getLong(at + WorkSlot.REMOTE_ADDRESS);
      request.key = slots.getInt(at + WorkSlot.REMOTE_KEY);
    }
    if (Opcode.isAtomic(request.opcode)) {
      aimAtomic(request);
      request.value = slots.getLong(at + WorkSlot.OPERAND);
      request.swap = slots.getLong(at + WorkSlot.SWAP);
    } else if (!Opcode.isOutbound(request.opcode)) {
      request.opcode = Opcode.SEND;
      reject(request, "a request has an unknown opcode");
    }
    request.firstWr = Request.UNSENT;
    request.lastWr = Request.UNSENT;
  }

  /** A send of a datagram pair, which has a target as a write has. */
  public void fetchDatagram(Request request) {
    int at = ring.slotAt(fetched);
    fetch(at, request, false);
    request.remoteAddress = ring.bytes().getLong(at + WorkSlot.REMOTE_ADDRESS);
    request.key = ring.bytes().getInt(at + WorkSlot.REMOTE_KEY);
    if (!Opcode.isSend(request.opcode)) {
      request.opcode = Opcode.SEND;
      reject(request, "a datagram pair's request is not a send");
    }
  }

  public void fetchReceive(Request request) {
    fetch(ring.slotAt(fetched), request, true);
    request.opcode = Opcode.RECEIVE;
  }

  /** Describes the next small plain READs, or else SENDs and WRITEs, and fetches none. */
  public void peekRun(Run run, boolean reads, int most, int sends, int maxLength, int maxBytes) {
    runs.peek(run, fetched, reads, most, sends, maxLength, maxBytes);
  }

  /** Likewise for the next receives, as long as each can hold its SEND, from that one on. */
  public boolean peekReceives(Targets targets, Run run, int from, int most) {
    long[] words = targets.words;
    int count = 0;
    for (int end = most; count < end; ) {
      int copied = copyAhead(words, count, end) * RECEIVE_WORDS;
      int regionId = (int) words[WorkSlot.SPAN_WORD];
      Region region = region(regionId, true);
      for (int at = 0; at < copied; at += RECEIVE_WORDS) {
        if (WorkSlot.spanCount(words[at + WorkSlot.HEAD_WORD]) != 1 && !takeFirstSpan(words, at)) {
          end = count;
          break;
        }
        long span = words[at + WorkSlot.SPAN_WORD];
        long offset = words[at + WorkSlot.OFFSET_WORD];
        int room = (int) (span >>> 32);
        if ((int) span != regionId) {
          regionId = (int) span;
          region = region(regionId, true);
        }
        if (room < run.lengths[from + count]
            || region.fit(offset, room) != Fit.INSIDE
            || !targets.set(count, words[at + WorkSlot.ID_WORD], region, offset)) {
          end = count;
          break;
        }
        count++;
      }
    }
    targets.position = fetched;
    targets.count = count;
    return count > 0;
  }

  /** For WRITEs with immediates, which take receives and leave their spans alone. */
  public void peekReceiveIds(Targets targets, int count) {
    for (int i = 0; i < count; i++) {
      targets.ids[i] = idAt(fetched + i);
    }
    targets.position = fetched;
    targets.count = count;
  }

  /** In that copy of a slot with a list, whose first span is to hold the message. */
  private boolean takeFirstSpan(long[] words, int at) {
    Region list = memory.region((int) words[at + WorkSlot.SPAN_WORD]);
    long offset = words[at + WorkSlot.OFFSET_WORD];
    if (!numbered
        || WorkSlot.spanCount(words[at + WorkSlot.HEAD_WORD]) == 0
        || !list.isMapped()
        || !list.holds(offset, WorkSlot.SPAN_BYTES)) {
      return false;
    }
    ByteBuffer bytes = list.memory().window(offset);
    int span = Memory.index(offset);
    words[at + WorkSlot.SPAN_WORD] = Long.reverseBytes(bytes.getLong(span));
    words[at + WorkSlot.OFFSET_WORD] =
        Long.reverseBytes(bytes.getLong(span + WorkSlot.SPAN_OFFSET));
    return true;
  }

  /** Counts what has been peeked at as fetched. */
  public void skip(int count) {
    fetched += count;
  }

  /** A hint, as the slot is read again when it is fetched. */
  public int nextOpcode() {
    return ring.bytes().get(ring.slotAt(fetched) + WorkSlot.OPCODE);
  }

  /** Reads again a request that went in a run. It stays of that kind and length. */
  public void refetch(Request request, long position, int opcode, int length) {
    request.position = (int) position;
    request.id = idAt(position);
    request.opcode = opcode;
    request.remoteAddress = ring.bytes().getLong(ring.slotAt(position) + WorkSlot.REMOTE_ADDRESS);
    request.key = ring.bytes().getInt(ring.slotAt(position) + WorkSlot.REMOTE_KEY);
    request.signalled = isSignalledAt(position);
    request.solicited = false;
    request.value =
        WorkSlot.immediate(ring.bytes().getLong(ring.slotAt(position) + WorkSlot.OPCODE));
    request.status = WcStatus.SUCCESS;
    request.completionFlags = 0;
    long offset = offsetAt(position);
    request.setSpan(mappedRegionAt(position, offset, length), offset, length);
  }

  public long idAt(long position) {
    return ring.bytes().getLong(ring.slotAt(position) + WorkSlot.ID);
  }

  public boolean isSignalledAt(long position) {
    return WorkSlot.isSignalled(ring.bytes().getInt(ring.slotAt(position) + WorkSlot.OPCODE));
  }

  /** Reads again where a READ of a run wants its result, and copies it there if that is sound. */
  public boolean land(long position, Run results, int index) {
    long offset = offsetAt(position);
    Region region = mappedRegionAt(position, offset, results.lengths[index]);
    if (region == Region.CLOSED) {
      return false;
    }
    results.copy(index, region.memory(), offset);
    return true;
  }

  public int slots() {
    return ring.slots();
  }

  public long fetched() {
    return fetched;
  }

  public long finished() {
    return finished;
  }

  /** What is posted and unfinished by the client's own word. It is only to be shown. */
  public int depth() {
    long produced = frozen ? posted : ring.produced();
    return (int) Math.max(0, Math.min(produced - finished, ring.slots()));
  }

  /** So many more slots are free for the client. */
  public void finish(int count) {
    finished += count;
    markChanged();
  }

  /** Whether the oldest request waits only for room in the completion queue. */
  public void setBlocked(boolean waitsForRoom) {
    if (blocked != waitsForRoom) {
      blocked = waitsForRoom;
      markChanged();
    }
  }

  /** Afterwards the ring is not touched. */
  @Override
  public void close() {
    frozen = true;
    super.close();
    seen = posted;
    posted = fetched;
  }

  @Override
  protected void show() {
    ring.release(finished);
    if (blocked != blockedShown) {
      blockedShown = blocked;
      ring.setBlocked(blocked);
    } else if (2 * waiting() > ring.slots() && ring.isPatient()) {
      return;
    }
    owner.wake(ring);
  }

  /** More at a time as the run grows, so that a short one copies little in vain. */
  private int copyAhead(long[] words, int count, int end) {
    return ring.copySlots(
        fetched + count, Math.min(end - count, count == 0 ? 2 : 31 * count), words);
  }

  private long offsetAt(long position) {
    return ring.words().get(ring.wordAt(position) + WorkSlot.OFFSET_WORD);
  }

  /** The one that the slot names now, if that is mapped and holds the range. Else CLOSED. */
  private Region mappedRegionAt(long position, long offset, int length) {
    Region region =
        memory.region((int) ring.words().get(ring.wordAt(position) + WorkSlot.SPAN_WORD));
    return region.isMapped() && region.fit(offset, length) == Fit.INSIDE ? region : Region.CLOSED;
  }

  private Region region(int id, boolean written) {
    Region region = memory.region(id);
    return region.serves(zone, written) ? region : Region.CLOSED;
  }

  /** An atomic sends no bytes. That of a numbered pair keeps its span, for the result. */
  private void aimAtomic(Request atomic) {
    if (numbered && atomic.length == Long.BYTES && atomic.bringsData()) {
      atomic.length = 0;
      return;
    }
    if (numbered && atomic.status == WcStatus.SUCCESS) {
      atomic.fail(WcStatus.LOCAL_LENGTH, false);
    }
    atomic.setSpan(null, 0, 0);
  }

  private void fetch(int at, Request request, boolean receive) {
    ByteBuffer slots = ring.bytes();

    request.position = (int) fetched++;
    request.id = slots.getLong(at + WorkSlot.ID);
    long head = slots.getLong(at + WorkSlot.OPCODE);
    request.opcode = WorkSlot.opcode(head);
    request.signalled = WorkSlot.isSignalled(head);
    request.solicited = numbered && WorkSlot.isSolicited(head);
    request.value = WorkSlot.immediate(head);
    request.status = WcStatus.SUCCESS;
    request.completionFlags = 0;
    int spans = WorkSlot.spanCount(head);
    if (spans == 0) {
      request.setSpan(null, 0, 0);
      return;
    }
    boolean written = receive || !Opcode.carriesData(request.opcode);
    Region region = region(slots.getInt(at + WorkSlot.SPAN + WorkSlot.SPAN_REGION), written);
    int length = slots.getInt(at + WorkSlot.SPAN + WorkSlot.SPAN_LENGTH);
    long offset = slots.getLong(at + WorkSlot.SPAN + WorkSlot.SPAN_OFFSET);
    if (!admits(request, region.fit(offset, length))) {
      return;
    }
    int most = numbered ? Limits.MAX_NUMBERED_SPANS : Limits.MAX_SPANS;
    if (spans == 1) {
      request.setSpan(region, offset, length);
    } else if (spans > most || length != spans * WorkSlot.SPAN_BYTES) {
      reject(request, "a request has over " + most + " spans, or a list of the wrong length");
    } else if (!region.isMapped()) {
      reject(request, "a request's list of spans lies in a registered region");
    } else {
      fetchSpans(request, region.memory(), offset, spans, written);
    }
  }

  private void fetchSpans(Request request, Memory list, long listAt, int count, boolean written) {
    ByteBuffer bytes = list.window(listAt);
    request.beginSpans();
    for (int i = 0; i < count; i++) {
      int at = Memory.index(listAt) + i * WorkSlot.SPAN_BYTES;
      // A memory's own window is big-endian, and spans are not.
      Region region =
          region(Integer.reverseBytes(bytes.getInt(at + WorkSlot.SPAN_REGION)), written);
      int length = Integer.reverseBytes(bytes.getInt(at + WorkSlot.SPAN_LENGTH));
      long offset = Long.reverseBytes(bytes.getLong(at + WorkSlot.SPAN_OFFSET));
      Fit fit = region.fit(offset, length);
      boolean tooLong = fit == Fit.INSIDE && length > Limits.MAX_MESSAGE_BYTES - request.length;
      if (!admits(request, tooLong ? Fit.TOO_LONG : fit)) {
        return;
      }
      request.addSpan(region, offset, length);
    }
  }

  /** Outside breaks no rule: a well-behaved client can close a region after posting from it. */
  private boolean admits(Request request, Fit fit) {
    if (fit == Fit.TOO_LONG) {
      reject(request, "a request is longer than 1 GiB");
    } else if (fit == Fit.OUTSIDE) {
      failSpans(request);
    }
    return fit == Fit.INSIDE;
  }

  private static void failSpans(Request request) {
    request.setSpan(null, 0, 0);
    request.fail(WcStatus.LOCAL_PROTECTION, false);
  }

  private void reject(Request request, String rule) {
    failSpans(request);
    owner.brokeRule(rule);
  }
}
