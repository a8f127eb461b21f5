package io.mpxyd.provider;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.Errno;
import io.mpxyd.channel.EventFd;
import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.Shortage;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixDoorbell;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixRing;
import java.nio.ByteBuffer;
import java.util.BitSet;

/** Lays out an adapter's rings, gives each a bit in the ready map, and rings the doorbell. */
final class Rings {
  /** A ring and its place. */
  record Placed(Ring ring, Arenas.Block block, int readyBit) {
    void describe(ByteBuffer request, int at) {
      MixRing.REGION_ID.put(request, at, block.arena().id());
      MixRing.SLOTS.put(request, at, ring.slots());
      MixRing.OFFSET.put(request, at, block.offset());
      MixRing.READY_BIT.put(request, at, readyBit);
    }
  }

  final Arenas arenas;

  private final ReadyMap readyMap;
  private final BitSet bits = new BitSet();
  private int doorbell = UnixTransfer.NO_DESCRIPTOR;

  Rings(Session session, Mappings mappings) {
    arenas = new Arenas(mappings);
    Arenas.Block block = arenas.take(new Arenas.Shape(ReadyMap.BYTES, false));
    readyMap = new ReadyMap(block.arena().memory(), block.offset());
    ByteBuffer request = Mix.message(MixOp.DOORBELL_OPEN);
    MixDoorbell.REGION_ID.put(request, block.arena().id());
    MixDoorbell.OFFSET.put(request, block.offset());
    session.await(
        session.submit(
            request, UnixTransfer.NO_DESCRIPTOR, response -> setDoorbell(session.takeDescriptor())),
        0);
    if (doorbell == UnixTransfer.NO_DESCRIPTOR) {
      throw descriptorDropped();
    }
  }

  /** The kernel drops a descriptor that it cannot hand over, and does not say why. */
  private static ProxyException descriptorDropped() {
    try {
      C.close(EventFd.create());
      return new ProxyException(
          ErrorCode.NOT_PERMITTED,
          "the daemon's descriptor did not arrive: have the security policy (SELinux, AppArmor) or"
              + " the sandbox let this program use it");
    } catch (Errno.Failure failure) {
      return new ProxyException(
          ErrorCode.NO_RESOURCES,
          "cannot take the daemon's descriptor: "
              + Shortage.ofDescriptors(failure.errno).orElse(failure.getMessage()));
    }
  }

  /** A ring of at least that many slots. */
  Placed place(int entries, int slotBytes) {
    int slots = Integer.highestOneBit(2 * entries - 1);
    Arenas.Block block = arenas.take(new Arenas.Shape(Ring.sizeOf(slots, slotBytes), true));
    Ring ring = new Ring(block.arena().memory(), block.offset(), slots, slotBytes);
    ring.reset();
    return new Placed(ring, block, takeBit());
  }

  /** Only once the daemon has let go of it, or never had it. */
  synchronized void free(Placed placed) {
    bits.clear(placed.readyBit());
    arenas.give(placed.block());
  }

  /** For use after moving a ring's position. Makes no system call while the daemon is polling. */
  void notifyDaemon(Placed placed) {
    if (placed.ring().claimDoorbell()) {
      ringDoorbell(placed.readyBit());
    }
  }

  void close() {
    setDoorbell(UnixTransfer.NO_DESCRIPTOR);
  }

  /** Under the lock, so that it never writes to a descriptor that has been closed and reused. */
  private synchronized void ringDoorbell(int bit) {
    readyMap.set(bit);
    if (doorbell != UnixTransfer.NO_DESCRIPTOR) {
      EventFd.ring(doorbell);
    }
  }

  private synchronized void setDoorbell(int fd) {
    if (doorbell != UnixTransfer.NO_DESCRIPTOR) {
      C.close(doorbell);
    }
    doorbell = fd;
  }

  private synchronized int takeBit() {
    int bit = bits.nextClearBit(0);
    bits.set(bit);
    return bit;
  }
}
