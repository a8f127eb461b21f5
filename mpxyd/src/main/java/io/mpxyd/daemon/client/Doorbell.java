package io.mpxyd.daemon.client;

import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.Ring;
import io.mpxyd.daemon.proxy.RingWatch;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.time.Timers;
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
    final RingWatch watch;
    long positions;

    Watched(Ring ring, RingWatch watch) {
      this.ring = ring;
      this.watch = watch;
    }
  }

  private final Client client;
  private final Timers.Timer unmute;
  private final Int2ObjectHashMap<Watched> byBit = new Int2ObjectHashMap<>();
  private final IntConsumer onReadyBit = this::onReadyBit;
  private @Nullable ReadyMap readyMap;
  private int bitLimit;
  private int credit = MAX_CREDIT;
  private boolean muted;

  Doorbell(Client client) {
    this.client = client;
    unmute = client.services.timers().create(this::unmute);
  }

  boolean isOpen() {
    return readyMap != null;
  }

  void open(ReadyMap map) {
    readyMap = map;
  }

  boolean isTaken(int bit) {
    return byBit.containsKey(bit);
  }

  void attach(PlacedRing placed, RingWatch watch) {
    byBit.put(placed.readyBit(), new Watched(placed.ring(), watch));
    bitLimit = Math.max(bitLimit, placed.readyBit() + 1);
  }

  void detach(PlacedRing placed) {
    byBit.remove(placed.readyBit());
  }

  void onRung() {
    if (readyMap == null || muted) {
      return;
    }
    readyMap.drain(bitLimit, onReadyBit);
    credit = Math.min(credit - 1, MAX_CREDIT);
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
  }

  private void unmute() {
    muted = false;
    credit = 2;
    client.socket.watchDoorbell(true);
    onRung();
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
    watched.watch.onDoorbell();
  }
}
