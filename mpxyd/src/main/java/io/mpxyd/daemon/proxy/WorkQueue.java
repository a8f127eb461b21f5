package io.mpxyd.daemon.proxy;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.daemon.memory.MemoryTable;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import java.nio.ByteBuffer;

/**
 * A client's send or receive ring. The client can rewrite it at any time, so each slot is read once
 * into a {@link Request}, that copy is checked, and the positions that count are our own.
 */
final class WorkQueue {
  private final Proxy proxy;
  private final RingOwner owner;
  private final MemoryTable memory;
  private final Ring ring;
  private long posted;
  private long fetched;
  private long finished;
  private boolean blocked;
  private boolean blockedShown;
  private boolean changed;
  private boolean frozen;
  private boolean closed;

  WorkQueue(Proxy proxy, RingOwner owner, Ring ring) {
    this.proxy = proxy;
    this.owner = owner;
    this.memory = owner.memory();
    this.ring = ring;
  }

  /** Reads the client's position. Returns whether it has posted more. */
  boolean refresh() {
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
  void freeze() {
    refresh();
    frozen = true;
  }

  /** Requests known to be posted and not yet fetched. */
  int waiting() {
    return (int) (posted - fetched);
  }

  void fetchSend(Request request) {
    int at = ring.slotAt(fetched);
    fetch(at, request);
    ByteBuffer slots = ring.bytes();
    if (!Opcode.isSend(request.opcode)) {
      request.remoteAddress = slots.getLong(at + WorkSlot.REMOTE_ADDRESS);
      request.key = slots.getInt(at + WorkSlot.REMOTE_KEY);
    }
    if (Opcode.isAtomic(request.opcode)) {
      request.setSpan(null, 0, 0);
      request.value = slots.getLong(at + WorkSlot.OPERAND);
      request.swap = slots.getLong(at + WorkSlot.SWAP);
    } else if (!Opcode.isOutbound(request.opcode)) {
      request.opcode = Opcode.SEND;
      reject(request, "a request has an unknown opcode");
    }
    request.firstWr = Request.UNSENT;
    request.lastWr = Request.UNSENT;
  }

  void fetchReceive(Request request) {
    fetch(ring.slotAt(fetched), request);
    request.opcode = Opcode.RECEIVE;
  }

  long finished() {
    return finished;
  }

  /** What is posted and unfinished by the client's own word. It is only to be shown. */
  int depth() {
    long produced = frozen ? posted : ring.produced();
    return (int) Math.max(0, Math.min(produced - finished, ring.slots()));
  }

  /** So many more slots are free for the client. */
  void finish(int count) {
    finished += count;
    markChanged();
  }

  /** Whether the oldest request waits only for room in the completion queue. */
  void setBlocked(boolean waitsForRoom) {
    if (blocked != waitsForRoom) {
      blocked = waitsForRoom;
      markChanged();
    }
  }

  /** Afterwards the ring is not touched. */
  void close() {
    frozen = true;
    closed = true;
    posted = fetched;
  }

  void publish() {
    changed = false;
    if (closed) {
      return;
    }
    ring.release(finished);
    if (blocked != blockedShown) {
      blockedShown = blocked;
      ring.setBlocked(blocked);
    }
    if (ring.claimSleepers()) {
      owner.wake(ring.wakeAddress());
    }
  }

  private void markChanged() {
    if (!changed) {
      changed = true;
      proxy.changed(this);
    }
  }

  private void fetch(int at, Request request) {
    ByteBuffer slots = ring.bytes();

    request.position = (int) fetched++;
    request.id = slots.getLong(at + WorkSlot.ID);
    long head = slots.getLong(at + WorkSlot.OPCODE);
    request.opcode = WorkSlot.opcode(head);
    request.signalled = WorkSlot.isSignalled(head);
    request.value = WorkSlot.immediate(head);
    request.status = WcStatus.SUCCESS;
    request.completionFlags = 0;
    int spans = WorkSlot.spanCount(head);
    if (spans == 0) {
      request.setSpan(null, 0, 0);
      return;
    }
    Region region = memory.region(slots.getInt(at + WorkSlot.SPAN + WorkSlot.SPAN_REGION));
    int length = slots.getInt(at + WorkSlot.SPAN + WorkSlot.SPAN_LENGTH);
    long offset = slots.getLong(at + WorkSlot.SPAN + WorkSlot.SPAN_OFFSET);
    if (region == null || !region.memory().holds(offset, length)) {
      outsideRegion(request);
    } else if (length > Limits.MAX_MESSAGE_BYTES) {
      reject(request, "a request is longer than 1 GiB");
    } else if (spans == 1) {
      request.setSpan(region, offset, length);
    } else if (spans > Limits.MAX_SPANS || length != spans * WorkSlot.SPAN_BYTES) {
      reject(request, "a request has over 4 spans, or a list of the wrong length");
    } else if (!region.memory().isMapped()) {
      reject(request, "a request's list of spans lies in a registered region");
    } else {
      fetchSpans(request, region.memory(), offset, spans);
    }
  }

  private void fetchSpans(Request request, Memory list, long listAt, int count) {
    ByteBuffer bytes = list.window(listAt);
    request.beginSpans();
    for (int i = 0; i < count; i++) {
      int at = Memory.index(listAt) + i * WorkSlot.SPAN_BYTES;
      // A memory's own window is big-endian, and spans are not.
      Region region = memory.region(Integer.reverseBytes(bytes.getInt(at + WorkSlot.SPAN_REGION)));
      int length = Integer.reverseBytes(bytes.getInt(at + WorkSlot.SPAN_LENGTH));
      long offset = Long.reverseBytes(bytes.getLong(at + WorkSlot.SPAN_OFFSET));
      if (region == null || !region.memory().holds(offset, length)) {
        outsideRegion(request);
        return;
      }
      if (length > Limits.MAX_MESSAGE_BYTES - request.length) {
        reject(request, "a request is longer than 1 GiB");
        return;
      }
      request.addSpan(region, offset, length);
    }
  }

  /** Not a broken rule: a well-behaved client can close a region after posting from it. */
  private static void outsideRegion(Request request) {
    request.setSpan(null, 0, 0);
    request.fail(WcStatus.LOCAL_PROTECTION, false);
  }

  private void reject(Request request, String rule) {
    outsideRegion(request);
    owner.brokeRule(rule);
  }
}
