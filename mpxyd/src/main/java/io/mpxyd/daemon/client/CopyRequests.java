package io.mpxyd.daemon.client;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.daemon.cm.Traffic;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.proxy.QueuePair;
import io.mpxyd.daemon.proxy.ring.Rings;
import io.mpxyd.daemon.proxy.staging.CopyRing;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixKeyed;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRegion;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A client's requests for what its registered regions need: a copy ring, and staging. */
final class CopyRequests {
  private static final int LEAST_SLOTS = 16;
  private static final int LEAST_NUMBERED_SLOTS = 64;
  private static final int MOST_STAGING_REGIONS = 16;

  /** Half for each direction, and each half for the longest WR. */
  private static final int LEAST_STAGING_BYTES = 2 * Limits.MAX_STAGED_BYTES;

  private record Opened(CopyRing ring, PlacedRing placed) {}

  private final Client client;
  private final Rings rings;
  private final MemoryRequests memory;
  private final Doorbell doorbell;
  private final Endpoints endpoints;
  private @Nullable Opened opened;
  private int stagingRegions;

  CopyRequests(
      Client client, Rings rings, MemoryRequests memory, Doorbell doorbell, Endpoints endpoints) {
    this.client = client;
    this.rings = rings;
    this.memory = memory;
    this.doorbell = doorbell;
    this.endpoints = endpoints;
  }

  void registerRegion(ByteBuffer request) {
    stagedRing();
    MixRegion.REGION_ID.put(
        request, memory.register(MixRegion.SIZE.getLong(request), isFallible(request)));
    client.respond(request);
  }

  void registerKeyed(ByteBuffer request) {
    stagedRing();
    MixKeyed.KEY.put(
        request, memory.registerKeyed(request, isFallible(request), /* paid= */ false));
    client.respond(request);
  }

  /** Refuses unless it has staging. */
  CopyRing stagedRing() {
    if (stagingRegions == 0) {
      throw Refused.invalid("registered regions and numbered pairs need STAGING_ADD first");
    }
    return ring();
  }

  boolean isFallible(ByteBuffer request) {
    return client.can(Mix.CAN_FAIL_COPIES)
        && (MixHdr.REQ_ID.get(request) & Mix.REGION_FALLIBLE) != 0;
  }

  /** Lets a queue pair reach registered regions, if the client can have any. */
  void serve(Traffic traffic) {
    if (opened != null && traffic instanceof QueuePair pair) {
      pair.stageThrough(opened.ring());
    }
  }

  private CopyRing ring() {
    if (opened == null) {
      throw Refused.invalid("staging needs COPY_RING_OPEN first");
    }
    return opened.ring();
  }

  void openRing(ByteBuffer request) {
    if (!client.can(Mix.CAN_REGISTER)) {
      throw Refused.invalid("COPY_RING_OPEN needs its capability in HELLO");
    }
    if (opened != null) {
      throw Refused.inUse("this client already has a copy ring");
    }
    PlacedRing placed = doorbell.place(request, MixQueue.RING_AT, CopySlot.BYTES, Limits.MAX_DEPTH);
    boolean numbered = client.can(Mix.CAN_NUMBER);
    int leastSlots = numbered ? LEAST_NUMBERED_SLOTS : LEAST_SLOTS;
    if (placed.ring().slots() < leastSlots) {
      throw Refused.invalid("a copy ring needs at least %d slots".formatted(leastSlots));
    }
    int mostSpans = numbered ? Limits.MAX_NUMBERED_SPANS : Limits.MAX_SPANS;
    opened = new Opened(new CopyRing(rings, client, placed.ring(), mostSpans), placed);
    doorbell.attach(placed, ring().watch());
    endpoints.all().forEach(endpoint -> serve(endpoint.traffic));
    client.respond(request);
  }

  void addStaging(ByteBuffer request) {
    CopyRing ring = ring();
    Region region = memory.mappedRegion(MixHdr.REQ_ID.get(request));
    long size = region.size();
    if (region.isPinned()) {
      throw Refused.inUse("staging needs a region of its own");
    }
    if (size < LEAST_STAGING_BYTES
        || size > Limits.MAX_MESSAGE_BYTES
        || stagingRegions == MOST_STAGING_REGIONS) {
      throw Refused.invalid("staging is at most 16 regions, each of 8 MiB to 1 GiB");
    }
    stagingRegions++;
    region.pin();
    ring.addStaging(region);
    client.respond(request);
  }

  void close() {
    if (opened != null) {
      opened.ring().close();
      doorbell.detach(opened.placed());
    }
  }
}
