package io.mpxyd.daemon.client;

import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.Ring;
import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.proxy.ring.Rings;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.daemon.time.Watches.Watch;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixDoorbell;
import io.mpxyd.protocol.mix.MixStatus;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.IntConsumer;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A client's doorbell and ready map. An honest client rings only for a ring that it has moved, so
 * one that keeps ringing for nothing is heard only every few milliseconds.
 */
final class Doorbell {
  private static final int MAX_CREDIT = 256;
  private static final int MUTED_MS = 10;

  /** An honest bell finds nothing if the one before it took its bit too. */
  private static final int CREDIT_PER_MOVE = 2;

  private static final class Watched {
    final Ring ring;
    final Runnable onBell;
    long positions;

    Watched(Ring ring, Runnable onBell) {
      this.ring = ring;
      this.onBell = onBell;
    }
  }

  final Lookout lookout;
  private final Client client;
  private final MemoryRequests memory;
  private final Timers.Timer unmute;
  private final Int2ObjectHashMap<Watched> byBit = new Int2ObjectHashMap<>();
  private final IntConsumer onReadyBit = this::onReadyBit;
  private @Nullable ReadyMap readyMap;
  private int bitLimit;
  private int credit = MAX_CREDIT;
  private boolean muted;

  Doorbell(Client client, MemoryRequests memory, Rings rings) {
    this.client = client;
    this.memory = memory;
    lookout = new Lookout(client, rings);
    unmute = client.timers.create(this::unmute);
  }

  void open(ByteBuffer request) {
    if (!client.can(Mix.CAN_USE_RINGS)) {
      throw new Refused(MixStatus.EPERM, "rings need the capability RINGS: ask for it in HELLO");
    }
    Region region = memory.mappedRegion(MixDoorbell.REGION_ID.get(request));
    long offset = MixDoorbell.OFFSET.getLong(request);
    if (readyMap != null) {
      throw Refused.inUse("this client already has a doorbell");
    }
    if (offset % Ring.ALIGNMENT != 0 || !region.holds(offset, ReadyMap.BYTES)) {
      throw Refused.invalid("the ready map must lie inside its region, at a multiple of 64");
    }
    try {
      client.socket.openDoorbell();
    } catch (IOException failure) {
      throw new Refused(
          MixStatus.ENOMEM, "the daemon cannot make a doorbell: " + failure.getMessage());
    }
    region.pin();
    readyMap = new ReadyMap(region.memory(), offset);
    client.respond(request);
  }

  /** Checks the ring that a request describes there, which is then to be attached. */
  PlacedRing place(ByteBuffer request, int at, int slotBytes, int maxSlots) {
    PlacedRing ring = PlacedRing.read(request, at, slotBytes, maxSlots, memory);
    requireFree(ring.readyBit());
    requireRoom(1, ring.bytes());
    return ring;
  }

  void requireRoom(int rings, long bytes) {
    client.account.requireRoom(Quota.QUEUE_BYTES, bytes);
    if (client.can(Mix.CAN_WATCH)) {
      client.account.requireRoom(Quota.WATCHED_RINGS, rings);
    }
  }

  void requireFree(int bit) {
    if (readyMap == null) {
      throw Refused.invalid("rings need DOORBELL_OPEN first");
    }
    if (bit < 0 || bit >= ReadyMap.BITS) {
      throw Refused.invalid("a ring's bit must be below " + ReadyMap.BITS);
    }
    if (byBit.containsKey(bit)) {
      throw Refused.inUse("each ring needs a bit of its own");
    }
  }

  void attach(PlacedRing placed, Watch watch) {
    attach(placed, watch::onAlarm);
  }

  void attach(PlacedRing placed, Runnable onBell) {
    placed.region().pin();
    client.account.charge(Quota.QUEUE_BYTES, placed.bytes());
    attach(placed.readyBit(), placed.ring(), onBell);
    if (client.can(Mix.CAN_WATCH)) {
      lookout.add(placed.ring(), onBell);
    }
  }

  void attach(int bit, Ring ring, Runnable onBell) {
    byBit.put(bit, new Watched(ring, onBell));
    bitLimit = Math.max(bitLimit, bit + 1);
  }

  void detach(PlacedRing placed) {
    placed.region().unpin();
    client.account.refund(Quota.QUEUE_BYTES, placed.bytes());
    detach(placed.readyBit());
    lookout.remove(placed.ring());
  }

  void detach(int bit) {
    byBit.remove(bit);
  }

  void onRung(boolean forKeys) {
    if (readyMap == null || muted) {
      return;
    }
    readyMap.drain(bitLimit, onReadyBit);
    credit = Math.min(credit - 1 + (forKeys ? CREDIT_PER_MOVE : 0), MAX_CREDIT);
    if (credit < 0) {
      muted = true;
      client.count(Counter.DOORBELLS_MUTED);
      client.socket.watchDoorbell(false);
      unmute.startMs(MUTED_MS);
    }
  }

  void close() {
    readyMap = null;
    unmute.cancel();
    lookout.close();
  }

  private void unmute() {
    muted = false;
    credit = 2;
    client.socket.watchDoorbell(true);
    onRung(false);
  }

  private void onReadyBit(int bit) {
    Watched watched = byBit.get(bit);
    if (watched == null) {
      credit--;
      return;
    }
    long positions = watched.ring.produced() + watched.ring.released();
    credit += positions == watched.positions ? -1 : CREDIT_PER_MOVE;
    watched.positions = positions;
    watched.onBell.run();
  }
}
