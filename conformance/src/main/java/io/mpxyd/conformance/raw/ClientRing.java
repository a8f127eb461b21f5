package io.mpxyd.conformance.raw;

import io.mpxyd.channel.Ring;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.protocol.mix.MixRing;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** A ring in a client's region, with its bit. */
public final class ClientRing {
  public final Ring ring;
  public final int bit;
  private final RawClient client;
  private final Span place;
  private long staged;

  ClientRing(RawClient client, int slots, int slotBytes, int bit) {
    this.client = client;
    this.bit = bit;
    place = client.allocate(Ring.sizeOf(slots, slotBytes));
    ring = new Ring(place.memory(), place.offset(), slots, slotBytes);
  }

  /** Writes its mix_ring at that offset of a request. */
  public Message describe(Message request, int at) {
    return request
        .with(MixRing.REGION_ID, at, place.region())
        .with(MixRing.SLOTS, at, ring.slots())
        .with(MixRing.OFFSET, at, place.offset())
        .with(MixRing.READY_BIT, at, bit);
  }

  /** Fills the next slot of a work ring, once there is one, and does not publish it. */
  public Posted stage(Work work) {
    long position = staged++;
    client.session.await("a free slot", () -> position - ring.released() < ring.slots());
    Posted posted = new Posted(work, client.nextRequestId(), position);
    ByteBuffer bytes = ring.bytes();
    int at = ring.slotAt(position);
    int flags = work.signalled() ? WorkSlot.SIGNALLED : 0;
    List<Span> spans = work.spans();
    WorkSlot.putHead(bytes, at, posted.id(), work.opcode(), flags, spans.size(), work.immediate());
    if (!spans.isEmpty()) {
      (spans.size() == 1 ? spans.get(0) : list(spans)).describe(bytes, at + WorkSlot.SPAN);
    }
    if (!work.isReceive()) {
      bytes.putLong(at + WorkSlot.REMOTE_ADDRESS, work.remote().address());
      bytes.putInt(at + WorkSlot.REMOTE_KEY, work.remote().key());
      bytes.putLong(at + WorkSlot.OPERAND, work.operand()).putLong(at + WorkSlot.SWAP, work.swap());
    }
    return posted;
  }

  /** A little-endian view of a request's slot. */
  public ByteBuffer slot(Posted posted) {
    return ring.bytes()
        .slice(ring.slotAt(posted.position()), WorkSlot.RECEIVE_BYTES)
        .order(ByteOrder.LITTLE_ENDIAN);
  }

  public void publish() {
    produce(staged);
  }

  public Posted post(Work work) {
    Posted posted = stage(work);
    publish();
    return posted;
  }

  public void produce(long position) {
    ring.produce(position);
    ringIfAsked();
  }

  public void release(long position) {
    ring.release(position);
    ringIfAsked();
  }

  public void awaitReleased(long position) {
    client.session.await("released to reach " + position, () -> ring.released() >= position);
    Expect.equal("released", position, ring.released());
  }

  private void ringIfAsked() {
    if (ring.claimDoorbell()) {
      client.ringDoorbell(bit);
    }
  }

  private Span list(List<Span> spans) {
    Span list = client.allocate(spans.size() * WorkSlot.SPAN_BYTES);
    for (int i = 0; i < spans.size(); i++) {
      spans.get(i).describe(list.view(), i * WorkSlot.SPAN_BYTES);
    }
    return list;
  }
}
