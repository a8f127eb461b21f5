package io.mpxyd.test.sim;

import io.mpxyd.channel.Ring;
import io.mpxyd.protocol.mix.MixRing;
import java.nio.ByteBuffer;

/** A ring as the client sees it. */
record ClientRing(Ring ring, SimRegion.Block block, int readyBit, Runnable doorbell) {
  void describe(ByteBuffer request, int at) {
    MixRing.REGION_ID.put(request, at, block.region().id);
    MixRing.SLOTS.put(request, at, ring.slots());
    MixRing.OFFSET.put(request, at, block.offset());
    MixRing.READY_BIT.put(request, at, readyBit);
  }

  boolean hasRoomAt(long position) {
    return position - ring.released() < ring.slots();
  }

  void produce(long position) {
    ring.produce(position);
    notifyDaemon();
  }

  void release(long position) {
    ring.release(position);
    notifyDaemon();
  }

  /** Returns the address at which the daemon must then wake the program. */
  long announceSleep() {
    ring.announceSleep();
    return ring.wakeAddress();
  }

  private void notifyDaemon() {
    if (ring.claimDoorbell()) {
      doorbell.run();
    }
  }
}
