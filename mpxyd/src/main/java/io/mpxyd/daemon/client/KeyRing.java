package io.mpxyd.daemon.client;

import io.mpxyd.channel.Ring;
import io.mpxyd.daemon.config.Quota;
import io.mpxyd.protocol.mix.MixKeyed;
import io.mpxyd.protocol.mix.MixQueue;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Registrations that a client writes into shared memory, and does not wait for. They are paid for
 * in advance, so no limit can refuse one, and are read only when they could matter.
 */
final class KeyRing {
  private static final int MOST_SLOTS = 64;

  private final Client client;
  private final MemoryRequests memory;
  private final CopyRequests copies;
  private @Nullable Ring ring;
  private long taken;
  private int mostAhead;
  private long paid;
  private long takenAtBell;

  KeyRing(Client client, MemoryRequests memory, CopyRequests copies) {
    this.client = client;
    this.memory = memory;
    this.copies = copies;
  }

  void open(ByteBuffer request) {
    copies.stagedRing();
    if (ring != null) {
      throw Refused.inUse("this client already has a key ring");
    }
    PlacedRing placed =
        PlacedRing.read(request, MixQueue.RING_AT, MixKeyed.LAYOUT.size(), MOST_SLOTS, memory);
    placed.region().pin();
    ring = placed.ring();
    mostAhead = client.account.mayEachSetAside(Quota.REGIONS, ring.slots()) ? ring.slots() : 0;
    client.memory().onUnknownKey(this::take);
    take();
    client.respond(request);
  }

  /**
   * A client rings before it runs out of room. Returns whether it has had cause since it last did.
   */
  boolean onBell() {
    take();
    boolean moved = taken != takenAtBell;
    takenAtBell = taken;
    return moved;
  }

  void take() {
    Ring open = ring;
    if (open == null) {
      return;
    }
    try {
      long produced = open.produced();
      if (produced < taken || produced > paid) {
        throw Refused.invalid("its position is impossible");
      }
      for (; taken < produced; taken++) {
        ByteBuffer slot = MixKeyed.LAYOUT.allocate();
        slot.put(0, open.bytes(), open.slotAt(taken), slot.capacity());
        memory.registerKeyed(slot, copies.isFallible(slot), /* paid= */ true);
      }
    } catch (Refused refused) {
      close();
      client.brokeRule("in its key ring, " + refused.getMessage());
      return;
    }
    Account account = client.account;
    while (paid < taken + mostAhead
        && account.hasPlenty(Quota.REGIONS)
        && account.hasPlenty(Quota.HANDLES)) {
      memory.chargeKeys(1);
      open.release(++paid);
    }
  }

  void close() {
    ring = null;
    memory.chargeKeys(taken - paid);
    paid = taken;
  }
}
