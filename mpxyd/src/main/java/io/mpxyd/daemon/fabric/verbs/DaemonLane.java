package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.device.Registration;
import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.CmDatagram;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.RemoteSpans;
import io.mpxyd.protocol.mcm.RingAddress;
import io.mpxyd.protocol.mcm.RingWr;
import io.mpxyd.protocol.mcm.VerbsExtension;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.Wr;
import org.agrona.collections.IntArrayQueue;

/**
 * A connection with another of our daemons. The proxy's WRs and WCs are the ring entries, one for
 * one, and each names the client's own memory for the other side to fetch.
 *
 * <p>After a rewind the sender fills slots again that the receiver may not have looked at yet. So a
 * WR's immediate word counts the rewinds, and the receiver never reads a slot with an old count.
 */
final class DaemonLane extends VerbsLane {
  private static final int EPOCH_MASK = 0x7f;
  private static final int NONE = -1;

  private RingAddress theirWrs = RingAddress.NONE;
  private RingAddress theirWcs = RingAddress.NONE;

  // What has arrived. WCs have their own queue, so that no answer waits behind a payload.
  private final IntArrayQueue arrivedWrs = new IntArrayQueue(NONE);
  private final IntArrayQueue arrivedWcs = new IntArrayQueue(NONE);
  private final Wr wrIn = new Wr();
  private final Wc wcIn = new Wc();
  private final RingWr formIn = new RingWr();
  private final RemoteSpans readDataIn = new RemoteSpans();
  private final Fetch payload = new Fetch(this, formIn.source);
  private final Fetch readData = new Fetch(this, readDataIn);
  private int rewindsAsked;

  // What has been pulled, and waits for its memory to be registered.
  private final Wr wrOut = new Wr();
  private final Wc wcOut = new Wc();
  private final RingWr formOut = new RingWr();
  private final Spans wrSource = new Spans(Limits.MAX_SPANS);
  private final Spans wcSource = new Spans(1);
  private boolean hasWr;
  private boolean hasWc;
  private int tailOut = NONE;
  private int rewindsDone;

  DaemonLane(Parts parts) throws DeviceException {
    super(
        parts,
        parts.tenant().domain(),
        parts.fabric().sizes.wrSlots(),
        parts.fabric().sizes.wcSlots(),
        false);
  }

  void start(Path path, CmDatagram theirs, int mtu) {
    CmDatagram.Terms terms = theirs.terms();
    theirWrs = terms.wrRing();
    theirWcs = terms.wcRing();
    connect(path, theirs.source(), mtu, Math.min(fabric.sizes.readsOut(), terms.readDepth()));
  }

  @Override
  void onEntry(int word) {
    int type = ImmediateWord.type(word);
    int slot = ImmediateWord.slot(word);
    // There can be two rounds of WRs, with a rewind between them, and a tail for each WC.
    int room = 2 * (wrRing.end() + 1) + theirWcs.end() + 1;
    if (type == ImmediateWord.TYPE_WC && slot <= wcRing.end() && arrivedWcs.size() < wcRing.end()) {
      arrivedWcs.addInt(slot);
    } else if (arrivedWrs.size() < room
        && (type == VerbsExtension.TYPE_TAIL
            || (type == ImmediateWord.TYPE_WR && slot <= wrRing.end()))) {
      arrivedWrs.addInt(word);
    } else {
      throw new ProtocolViolation("a ring entry has an unknown type, or is outside its ring");
    }
  }

  @Override
  void onSendEnded(Wire wire, long id, int status) {
    if (!wire.hasRoom()) {
      wake();
    }
    super.onSendEnded(wire, id, status);
  }

  @Override
  void advance() {
    while (readData.finish() && !arrivedWcs.isEmpty()) {
      takeWc(arrivedWcs.pollInt());
    }
    while (payload.finish() && !arrivedWrs.isEmpty()) {
      int word = arrivedWrs.pollInt();
      if (ImmediateWord.type(word) == VerbsExtension.TYPE_TAIL) {
        connection.receiver().onTail(ImmediateWord.slot(word));
      } else if (ImmediateWord.flags(word) == (rewindsAsked & EPOCH_MASK)) {
        takeWr(ImmediateWord.slot(word));
      }
    }
  }

  @Override
  boolean post() {
    for (int i = 0; i < TURN_ENTRIES; i++) {
      if (!transmit.hasRoom() || !(postWc() || postWr() || postTail())) {
        return false;
      }
    }
    return true;
  }

  private void takeWr(int slot) {
    int at = wrAt(slot);
    VerbsExtension.getWr(rings.window(0), at, wrIn, formIn);
    wrIn.slot = slot;
    Landing landing = connection.receiver().onWr(wrIn, payload.target);
    if (landing == null) {
      return;
    }
    if (wrIn.payloadBytes() == 0 || formIn.has(RingWr.INLINE)) {
      payload.target.fill(rings, at + RingWr.INLINE_AT, wrIn.payloadBytes());
      landing.landed();
    } else {
      payload.begin(landing, endsWrite(wrIn) ? at + VerbsExtension.LAST_BYTE_AT : NONE);
    }
  }

  private void takeWc(int slot) {
    VerbsExtension.getWc(rings.window(0), wcAt(slot), wcIn, readDataIn);
    wcIn.slot = slot;
    readData.begin(connection.sender().onWc(wcIn, readData.target), NONE);
    if (wcIn.has(Wc.REWIND)) {
      rewindsDone++;
    }
    if (hasWr && wcIn.has(Wc.HELD | Wc.REWIND)) {
      // The proxy has taken that WR back, but believes that its tail has gone.
      hasWr = false;
      tailOut = wrOut.wcTail;
      wake();
    }
  }

  private boolean postWc() {
    if (!hasWc && connection.receiver().nextWc(wcOut, wcSource, true)) {
      hasWc = true;
      rewindsAsked += wcOut.has(Wc.REWIND) ? 1 : 0;
    }
    if (!hasWc || !expose(wcSource)) {
      return false;
    }
    VerbsExtension.putWc(
        transmit.entries().window(0), transmit.beginEntry(), wcOut, formOut.source);
    int word = ImmediateWord.of(0, ImmediateWord.TYPE_WC, wcOut.slot);
    transmit.postEntry(theirWcs, word, VerbsExtension.WC.size(), false);
    hasWc = false;
    return true;
  }

  private boolean postWr() {
    if (!hasWr && connection.sender().nextWr(wrOut, wrSource, fabric.sizes.segmentBytes())) {
      hasWr = true;
      tailOut = NONE;
    }
    boolean inline = wrSource.bytes() <= RingWr.INLINE_BYTES;
    if (!hasWr || !(inline || expose(wrSource))) {
      return false;
    }
    Memory entries = transmit.entries();
    int at = transmit.beginEntry();
    if (inline) {
      formOut.source.clear();
      if (wrSource.bytes() > 0) {
        formOut.source.add(0, wrSource.bytes(), 0);
        wrSource.copyTo(entries, at + RingWr.INLINE_AT);
      }
    } else if (endsWrite(wrOut)) {
      wrSource.consume(wrSource.bytes() - 1);
      wrSource.copyTo(entries, at + VerbsExtension.LAST_BYTE_AT);
    }
    VerbsExtension.putWr(entries.window(0), at, wrOut, formOut, inline);
    int word = ImmediateWord.of(rewindsDone & EPOCH_MASK, ImmediateWord.TYPE_WR, wrOut.slot);
    transmit.postEntry(theirWrs, word, RingWr.INLINE_AT + (inline ? wrSource.bytes() : 0), false);
    hasWr = false;
    return true;
  }

  /** Never before a WR that has been pulled, which has an earlier tail. */
  private boolean postTail() {
    if (!hasWr && tailOut == NONE) {
      tailOut = connection.sender().nextTail();
    }
    if (tailOut == NONE) {
      return false;
    }
    transmit.postEntry(theirWcs, ImmediateWord.of(0, VerbsExtension.TYPE_TAIL, tailOut), 0, false);
    tailOut = NONE;
    return true;
  }

  /** Lists the memory as the peer's device must name it. False until all is registered. */
  private boolean expose(Spans memory) {
    formOut.source.clear();
    for (int i = 0; i < memory.count(); i++) {
      Registration keys = tenant.find(memory.memory(i), memory.offset(i), this);
      if (keys == null) {
        return false;
      }
      formOut.source.add(keys.address(memory.offset(i)), memory.length(i), keys.remoteKey());
    }
    return true;
  }

  private static boolean endsWrite(Wr wr) {
    return wr.last && Opcode.isWrite(wr.opcode);
  }
}
