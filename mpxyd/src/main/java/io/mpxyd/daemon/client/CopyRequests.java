package io.mpxyd.daemon.client;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.proxy.CopyRing;
import io.mpxyd.daemon.proxy.QueuePair;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixQueue;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A client's requests for what its registered regions need: a copy ring, and staging. */
final class CopyRequests {
  private static final int LEAST_SLOTS = 16;
  private static final int MOST_STAGING_REGIONS = 16;

  /** Half for each direction, and each half for the longest WR. */
  private static final int LEAST_STAGING_BYTES = 2 * Limits.MAX_STAGED_BYTES;

  private record Opened(CopyRing ring, PlacedRing placed) {}

  private final Client client;
  private @Nullable Opened opened;
  private int stagingRegions;

  CopyRequests(Client client) {
    this.client = client;
  }

  void requireStaging() {
    if (stagingRegions == 0) {
      throw Refused.invalid("registered regions need STAGING_ADD first");
    }
  }

  /** What stands for the memory of a REGION_REGISTER. */
  Memory standIn(ByteBuffer request, long size) {
    return client.can(Mix.CAN_FAIL_COPIES)
            && (MixHdr.REQ_ID.get(request) & Mix.REGION_FALLIBLE) != 0
        ? Memory.unmappedAndFallible(size)
        : Memory.unmapped(size);
  }

  /** Lets the pair reach registered regions, if the client can have any. */
  void serve(QueuePair pair) {
    if (opened != null) {
      pair.stageThrough(opened.ring());
    }
  }

  /** Shows the orders given so far, before a response after which the client expects no more. */
  void publish() {
    if (opened != null) {
      opened.ring().publish();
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
    PlacedRing placed =
        client.queueRequests.ring(request, MixQueue.RING_AT, CopySlot.BYTES, Limits.MAX_DEPTH);
    if (placed.ring().slots() < LEAST_SLOTS) {
      throw Refused.invalid("a copy ring needs at least %d slots".formatted(LEAST_SLOTS));
    }
    opened = new Opened(new CopyRing(client.services.proxy(), client, placed.ring()), placed);
    client.queueRequests.attach(placed, ring().watch());
    client.queueRequests.endpoints.all().forEach(endpoint -> serve(endpoint.pair));
    client.respond(request);
  }

  void addStaging(ByteBuffer request) {
    CopyRing ring = ring();
    Region region = client.memoryRequests.mappedRegion(MixHdr.REQ_ID.get(request));
    long size = region.memory().size();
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
      client.queueRequests.detach(opened.placed());
    }
  }
}
