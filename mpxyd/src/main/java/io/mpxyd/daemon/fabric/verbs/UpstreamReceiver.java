package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.protocol.mcm.McmWcRx;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.RingAddress;
import io.mpxyd.protocol.mcm.RingIndex;
import io.mpxyd.protocol.mcm.RingWr;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mcm.Wr;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Takes upstream's WRs: checks each as it arrives, fetches its payload into staging a fragment at a
 * time, and hands the fragments to the proxy in order. To the proxy each WR of a write is a
 * request, as upstream states no total; the WRs of a SEND are one, which begins when its last has
 * arrived.
 */
final class UpstreamReceiver {
  private static final int END = Sizes.RING_SLOTS - 1;

  /** Part of a WR's payload, on its way to the proxy. */
  private static final class Fragment {
    int slot;
    boolean endsWr;

    /** False for an empty fragment of a request that has other fragments. */
    boolean forProxy;

    int requestBytes;
    int requestOffset;
    int bytes;
    boolean inline;
    int at;
    long readId;
    long stagingMark;
  }

  private final UpstreamLane lane;
  private final Staging staging;

  /** The slots as they were on arrival, out of the peer's reach. */
  private final Memory copies;

  private final RingIndex wrs = new RingIndex(END);
  private final int[] requestBytes = new int[END + 1];
  private final Fragment[] fragments;
  private final RingWr form = new RingWr();
  private final Wr wr = new Wr();
  private final Wc wc = new Wc();
  private final Spans target = new Spans(Limits.MAX_SPANS);
  private @Nullable RingAddress theirWcs;
  private RingIndex wcs = new RingIndex(1);

  /** The last WR whose request has arrived whole, and the bytes of those after it. */
  private long whole;

  private int joinedBytes;

  // How far WRs have been cut into fragments.
  private long cut;
  private int span;
  private int spanOffset;
  private int requestOffset;
  private long fragmentsCut;

  private long fragmentsPlaced;
  private long placedByProxy;
  private int writtenBytes;
  private long lastAnswer;
  private boolean held;

  UpstreamReceiver(UpstreamLane lane) throws DeviceException {
    this.lane = lane;
    staging = new Staging(lane, Domain.LOCAL_WRITE);
    Buffers buffers = lane.fabric.buffers;
    copies = lane.held.add(buffers.take(Sizes.RING_SLOTS * RingWr.SLOT_BYTES), buffers::give);
    fragments = new Fragment[lane.fabric.sizes.readsOut()];
    Arrays.setAll(fragments, unused -> new Fragment());
  }

  /** Nothing is placed before this. */
  void answerTo(RingAddress ring) {
    if (theirWcs == null) {
      theirWcs = ring;
      wcs = new RingIndex(ring.end());
    }
  }

  boolean isIdle() {
    return cut == whole && fragmentsPlaced == fragmentsCut;
  }

  boolean hasAnswersUnderWay() {
    return !lane.receive.hasCompleted(lastAnswer);
  }

  void close() {
    staging.close();
  }

  void onWr(int slot) {
    if (slot != wrs.nextSlot() || wrs.isFull()) {
      throw new ProtocolViolation("a WR came out of turn");
    }
    copies.copyFrom(lane.wrAt(slot), lane.rings, lane.wrAt(slot), RingWr.SLOT_BYTES);
    load(slot);
    boolean send = form.opcode == Opcode.SEND;
    if (!send && !Opcode.isWrite(form.opcode)) {
      throw new ProtocolViolation("a WR has an unknown opcode");
    }
    if (whole < wrs.head() && (!send || form.has(RingWr.FIRST))) {
      throw new ProtocolViolation("a WR came in the middle of a SEND");
    }
    if (form.source.bytes() > lane.fabric.settings.messageBytes() - joinedBytes) {
      throw new ProtocolViolation("a WR or a SEND is longer than max_message_mb");
    }
    if (!wcs.releaseThrough(form.wcTail)) {
      throw new ProtocolViolation("a WC tail names a WC that is not outstanding");
    }
    wrs.take();
    joinedBytes += form.source.bytes();
    if (!send || form.has(RingWr.LAST)) {
      while (whole < wrs.head()) {
        requestBytes[wrs.slotOf(++whole)] = joinedBytes;
      }
      joinedBytes = 0;
    } else if (wrs.head() - whole == END) {
      throw new ProtocolViolation("a SEND has more WRs than the ring has slots");
    }
  }

  void advance() {
    takeAnswers();
    boolean moved = true;
    while (moved) {
      moved = cutFragment() || placeFragment();
    }
  }

  private boolean cutFragment() {
    if (cut == whole || fragmentsCut - fragmentsPlaced == fragments.length) {
      return false;
    }
    Fragment fragment = fragments[(int) (fragmentsCut % fragments.length)];
    fragment.slot = wrs.slotOf(cut + 1);
    load(fragment.slot);
    int left = span < form.source.count() ? form.source.length(span) - spanOffset : 0;
    fragment.bytes = Math.min(left, lane.fabric.sizes.upstreamSegmentBytes());
    fragment.inline = left == 0 || (span == 0 && form.has(RingWr.INLINE));
    if (fragment.inline) {
      fragment.at = lane.wrAt(fragment.slot) + RingWr.INLINE_AT + spanOffset;
    } else if (!fetch(fragment)) {
      return false;
    }
    fragment.endsWr = fragment.bytes == left && span + 1 >= form.source.count();
    fragment.requestBytes = requestBytes[fragment.slot];
    fragment.requestOffset = requestOffset;
    boolean endsRequest = fragment.endsWr && (form.opcode != Opcode.SEND || form.has(RingWr.LAST));
    fragment.forProxy = fragment.bytes > 0 || (endsRequest && fragment.requestBytes == 0);
    requestOffset = endsRequest ? 0 : requestOffset + fragment.bytes;
    spanOffset = fragment.bytes == left ? 0 : spanOffset + fragment.bytes;
    span = fragment.endsWr ? 0 : fragment.bytes == left ? span + 1 : span;
    cut += fragment.endsWr ? 1 : 0;
    fragmentsCut++;
    return true;
  }

  private boolean fetch(Fragment fragment) {
    fragment.at = lane.receive.hasRoom() ? staging.take(fragment.bytes) : Staging.NO_ROOM;
    if (fragment.at == Staging.NO_ROOM) {
      return false;
    }
    fragment.stagingMark = staging.mark();
    long address = form.source.address(span) + spanOffset;
    fragment.readId =
        lane.receive.postRead(
            staging.buffer(), fragment.at, fragment.bytes, address, form.source.key(span));
    return true;
  }

  /** It first makes sure of room for the WC, so that none is ever owed. */
  private boolean placeFragment() {
    Fragment fragment = fragments[(int) (fragmentsPlaced % fragments.length)];
    if (fragmentsPlaced == fragmentsCut
        || held
        || theirWcs == null
        || !lane.receive.hasRoom()
        || !(fragment.inline || lane.receive.hasCompleted(fragment.readId))) {
      return false;
    }
    load(fragment.slot);
    boolean answerDue =
        fragment.endsWr
            && (form.has(RingWr.SIGNALLED) || (form.has(RingWr.LAST) && !form.has(RingWr.DIRECT)));
    if (answerDue && wcs.isFull()) {
      return false;
    }
    if (fragment.forProxy && !deliver(fragment)) {
      return !held;
    }
    if (answerDue) {
      answer(fragment.slot, WcStatus.SUCCESS);
    }
    if (!fragment.inline) {
      staging.releaseTo(fragment.stagingMark);
    }
    fragmentsPlaced++;
    return true;
  }

  private boolean deliver(Fragment fragment) {
    wr.slot = (int) (placedByProxy + 1) & UpstreamLane.OUR_PROXY_RINGS.wrEnd();
    wr.wcTail = wc.slot;
    wr.opcode = form.opcode;
    wr.first = fragment.requestOffset == 0;
    wr.last = fragment.requestOffset + fragment.bytes == fragment.requestBytes;
    wr.length = fragment.bytes;
    wr.total = fragment.requestBytes;
    wr.immediate = form.immediate;
    wr.remoteAddress = form.remoteAddress;
    wr.key = form.key;
    if (wr.first && form.has(RingWr.FIRST)) {
      writtenBytes = 0;
    }
    lane.connection.receiver().countEarlierBytes(writtenBytes);
    Landing landing = lane.connection.receiver().onWr(wr, target);
    held = landing == null;
    if (landing != null) {
      target.fill(
          fragment.inline ? copies : staging.buffer().memory(), fragment.at, fragment.bytes);
      landing.landed();
      placedByProxy++;
      if (wr.last) {
        writtenBytes =
            (int) Math.min(Limits.MAX_MESSAGE_BYTES - 1L, (long) writtenBytes + wr.total);
      }
    }
    if (takeAnswers()) {
      if (!wcs.isFull()) {
        answer(fragment.slot, WcStatus.REMOTE_ACCESS);
      }
      // Upstream would carry on after the refusal. The proxy keeps its own account of the cause.
      lane.connection.broken(Cause.ACCESS_DENIED, "a request of the peer's was refused");
    }
    return landing != null;
  }

  /** Consumes the proxy's WCs. Returns whether one was a refusal. */
  private boolean takeAnswers() {
    boolean refused = false;
    while (lane.connection.receiver().nextWc(wc, target, false)) {
      held &= !wc.has(Wc.REWIND);
      refused |= wc.status != WcStatus.SUCCESS;
    }
    return refused;
  }

  /** For the WR that is loaded. */
  private void answer(int slot, int status) {
    Wire wire = lane.receive;
    form.putAnswer(wire.entries().window(0), wire.beginEntry(), slot, status);
    wrs.releaseThrough(slot);
    int word = ImmediateWord.of(0, ImmediateWord.TYPE_WC, wcs.take());
    lastAnswer =
        wire.postEntry(Objects.requireNonNull(theirWcs), word, McmWcRx.LAYOUT.size(), true);
  }

  private void load(int slot) {
    form.get(copies.window(0), lane.wrAt(slot));
  }
}
