package io.mpxyd.daemon.client;

import io.mpxyd.channel.Ring;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.protocol.mix.MixRing;
import java.nio.ByteBuffer;

/** A ring that a client has laid out in one of its regions, checked. */
record PlacedRing(Ring ring, Region region, int readyBit) {
  long bytes() {
    return ring.bytes().capacity();
  }

  /** Rings that overlap harm only their own client: no position is believed unchecked. */
  static PlacedRing read(
      ByteBuffer request, int at, int slotBytes, int maxSlots, MemoryRequests memory) {
    Region region = memory.mappedRegion(MixRing.REGION_ID.get(request, at));
    int slots = MixRing.SLOTS.get(request, at);
    long offset = MixRing.OFFSET.getLong(request, at);
    int readyBit = MixRing.READY_BIT.get(request, at);
    if (slots < 1 || slots > maxSlots || Integer.bitCount(slots) != 1) {
      throw Refused.invalid("a ring's slots must be a power of two up to " + maxSlots);
    }
    if (offset % Ring.ALIGNMENT != 0 || !region.holds(offset, Ring.sizeOf(slots, slotBytes))) {
      throw Refused.invalid("a ring must lie inside its region, at a multiple of 64");
    }
    return new PlacedRing(new Ring(region.memory(), offset, slots, slotBytes), region, readyBit);
  }
}
