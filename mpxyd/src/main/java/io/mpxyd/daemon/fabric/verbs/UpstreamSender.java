package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.device.Registration;
import io.mpxyd.daemon.device.SendRequest;
import io.mpxyd.daemon.device.WorkCompletion;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.protocol.mcm.McmWcRx;
import io.mpxyd.protocol.mcm.MixWc;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.RingAddress;
import io.mpxyd.protocol.mcm.RingIndex;
import io.mpxyd.protocol.mcm.RingWr;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mcm.Wr;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Sends the proxy's WRs as upstream expects them: into the peer's WR ring, or with the device's own
 * verbs if the peer has none. A SEND's segments become one. It answers the proxy as our own
 * proxy-in would.
 */
final class UpstreamSender {
  private static final int WINDOW = Sizes.RING_SLOTS - 1;
  private static final int NONE = -1;

  private final UpstreamLane lane;
  private final Wire wire;
  private final Staging staging;
  private final long tokenBase;
  private final Wr wr = new Wr();
  private final Wc wc = new Wc();
  private final RingWr form = new RingWr();
  private final Spans source = new Spans(Limits.MAX_SPANS);
  private final Spans noData = new Spans(Limits.MAX_SPANS);
  private final RingIndex wcs = new RingIndex(WINDOW);

  // For each transfer that is not answered, by its count.
  private final int[] proxySlots = new int[WINDOW + 1];
  private final long[] stagingMarks = new long[WINDOW + 1];
  private final boolean[] sends = new boolean[WINDOW + 1];

  /** Null on the direct path. */
  private @Nullable RingAddress ring;

  private RingIndex wrs = new RingIndex(WINDOW);
  private long answered;
  private int answeredProxySlot;
  private int copiedProxySlot = NONE;
  private boolean hasWr;
  private boolean stopped;

  /** How much of the request has been staged, and where its current transfer lies. */
  private int stagedBytes;

  private int stagedAt;

  UpstreamSender(UpstreamLane lane) {
    this.lane = lane;
    wire = lane.transmit;
    staging = new Staging(lane, Domain.REMOTE_READ);
    tokenBase = lane.fabric.random.nextLong(1, Long.MAX_VALUE / 2);
  }

  void useRing(RingAddress theirs) {
    ring = theirs;
    wrs = new RingIndex(theirs.end());
  }

  boolean isDirect() {
    return ring == null;
  }

  void stop() {
    stopped = true;
  }

  void close() {
    staging.close();
  }

  /** Returns whether there may be more at once. */
  boolean post() {
    for (int i = 0; i < VerbsLane.TURN_ENTRIES; i++) {
      // The peer learns of room in our WC ring only from WRs, so no more go than it has slots.
      if (stopped || !wire.hasRoom() || wrs.isFull() || wrs.outstanding() == WINDOW) {
        return false;
      }
      hasWr =
          hasWr
              || lane.connection
                  .sender()
                  .nextWr(wr, source, lane.fabric.sizes.upstreamSegmentBytes());
      if (!hasWr) {
        return false;
      }
      if (wr.first && !isSupported()) {
        if (answered == wrs.head()) {
          refuse(Wc.UNSENDABLE, 0);
        }
        return false;
      }
      if (!stage()) {
        return false;
      }
    }
    return true;
  }

  void onWc(int slot) {
    if (stopped) {
      return;
    }
    if (isDirect() || wcs.isFull() || slot != wcs.nextSlot()) {
      throw new ProtocolViolation("a WC came out of turn");
    }
    ByteBuffer bytes = lane.rings.window(0);
    int at = lane.wcAt(slot);
    long count = wrs.countOf(McmWcRx.WR_IDX.get(bytes, at));
    long tail = wrs.countOf(McmWcRx.WR_TL.get(bytes, at));
    if (count <= answered || tail < 0 || tail > count) {
      throw new ProtocolViolation("a WC answers a WR that is not outstanding");
    }
    if (MixWc.WR_ID.getLong(bytes, at) != tokenBase + count) {
      throw new ProtocolViolation("a WC has another token than its WR");
    }
    int status = MixWc.STATUS.get(bytes, at);
    if (status == WcStatus.SUCCESS) {
      wcs.releaseThrough(wcs.take());
      wrs.releaseTo(tail);
      acknowledge(count);
    } else if (status == WcStatus.REMOTE_ACCESS) {
      // Upstream has one status for a bad key and a short receive, and goes on to later WRs.
      boolean send = sends[(int) (answered + 1) & WINDOW];
      refuse(send ? WcStatus.REMOTE_INVALID_REQUEST : status, Wc.GOES_ON);
    } else {
      throw VerbsLane.failed("the peer could not fetch a payload, with status " + status);
    }
  }

  /** On the direct path, where each transfer is one request to the device. False if it is fatal. */
  boolean onDirectEnded(long id, int status) {
    if (stopped) {
      return true;
    }
    if (status == WorkCompletion.SUCCESS) {
      wire.onCompleted(id);
      wrs.releaseTo(id);
      acknowledge(id);
    } else if (status == WorkCompletion.REMOTE_ACCESS
        || status == WorkCompletion.REMOTE_INVALID_REQUEST) {
      refuse(status, Wc.PARTIAL);
    } else {
      return false;
    }
    return true;
  }

  private boolean isSupported() {
    return Opcode.isWrite(wr.opcode)
        || (wr.opcode == Opcode.SEND && wr.total <= lane.fabric.sizes.messageBytes());
  }

  /** Copies the WR's bytes, and sends them if they end a transfer. False if there is no room. */
  private boolean stage() {
    boolean send = wr.opcode == Opcode.SEND;
    if (wr.first) {
      stagedBytes = 0;
    }
    if (wr.first || !send) {
      stagedAt = staging.take(send ? wr.total : wr.length);
      if (stagedAt == Staging.NO_ROOM) {
        return false;
      }
    }
    source.copyTo(staging.buffer().memory(), stagedAt + (send ? stagedBytes : 0));
    hasWr = false;
    if (!send || wr.last) {
      transfer(send);
    }
    stagedBytes += wr.length;
    copiedProxySlot = send && !wr.last ? wr.slot : NONE;
    answerCopied();
    return true;
  }

  /** The proxy leaves a request's total, address, key and immediate as its first WR set them. */
  private void transfer(boolean send) {
    int slot = wrs.take();
    int index = (int) wrs.head() & WINDOW;
    proxySlots[index] = wr.slot;
    stagingMarks[index] = staging.mark();
    sends[index] = send;
    form.opcode = wr.last ? wr.opcode : Opcode.WRITE;
    form.immediate = Opcode.hasImmediate(wr.opcode) ? wr.immediate : 0;
    form.remoteAddress = send ? 0 : wr.remoteAddress + stagedBytes;
    form.key = send ? 0 : wr.key;
    int bytes = send ? wr.total : wr.length;
    if (ring == null) {
      postDirect(bytes);
    } else {
      postToRing(ring, slot, bytes, send || wr.first);
    }
  }

  private void postDirect(int bytes) {
    SendRequest.Opcode opcode =
        switch (form.opcode) {
          case Opcode.SEND -> SendRequest.Opcode.SEND;
          case Opcode.WRITE -> SendRequest.Opcode.WRITE;
          default -> SendRequest.Opcode.WRITE_WITH_IMMEDIATE;
        };
    // Upstream hands its program's immediate to the device as it lies in memory.
    wire.begin(opcode)
        .immediate(Integer.reverseBytes(form.immediate))
        .remote(form.remoteAddress, form.key);
    wire.postFrom(staging.buffer(), stagedAt, bytes, true);
  }

  private void postToRing(RingAddress theirs, int slot, int bytes, boolean first) {
    Registration staged = staging.buffer();
    boolean roomy = theirs.slotBytes() >= RingWr.SLOT_BYTES;
    boolean inline = roomy && bytes < RingWr.INLINE_BYTES;
    form.source.clear();
    if (bytes > 0) {
      form.source.add(staged.address(stagedAt), bytes, staged.remoteKey());
    }
    form.token = tokenBase + wrs.head();
    form.wcTail = wcs.tailSlot();
    form.flags =
        RingWr.FROM_DAEMON
            | RingWr.SIGNALLED
            | (first ? RingWr.FIRST : 0)
            | (wr.last ? RingWr.LAST : 0)
            | (inline ? RingWr.INLINE : 0);
    int at = wire.beginEntry();
    form.put(wire.entries().window(0), at);
    if (inline) {
      wire.entries().copyFrom(at + RingWr.INLINE_AT, staged.memory(), stagedAt, bytes);
    }
    int word = ImmediateWord.of(0, ImmediateWord.TYPE_WR, slot);
    wire.postEntry(theirs, word, Math.min(theirs.slotBytes(), RingWr.SLOT_BYTES), false);
  }

  private void acknowledge(long count) {
    answered = count;
    answeredProxySlot = proxySlots[(int) count & WINDOW];
    staging.releaseTo(stagingMarks[(int) count & WINDOW]);
    tellProxy(WcStatus.SUCCESS, 0);
    answerCopied();
  }

  /** Registered memory gives a SEND's later segments only when the earlier ones are answered. */
  private void answerCopied() {
    if (copiedProxySlot != NONE && answered == wrs.head()) {
      answeredProxySlot = copiedProxySlot;
      copiedProxySlot = NONE;
      tellProxy(WcStatus.SUCCESS, 0);
    }
  }

  /** Fails the oldest request that is not answered, which ends the connection. */
  private void refuse(int status, int flags) {
    stopped = true;
    tellProxy(status, flags);
  }

  private void tellProxy(int status, int flags) {
    lane.connection.sender().nextTail();
    wc.slot = (wc.slot + 1) & UpstreamLane.OUR_PROXY_RINGS.wcEnd();
    wc.wrTail = answeredProxySlot;
    wc.status = status;
    wc.flags = flags;
    wc.credits = WINDOW; // Upstream tells of no receives: a SEND waits there for one.
    lane.connection.sender().onWc(wc, noData);
  }
}
