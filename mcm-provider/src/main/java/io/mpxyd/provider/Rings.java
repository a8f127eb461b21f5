package io.mpxyd.provider;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.Errno;
import io.mpxyd.channel.EventFd;
import io.mpxyd.channel.Futex;
import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.Shortage;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixDoorbell;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRing;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;

/** Lays out an adapter's rings, gives each a bit in the ready map, and rings the doorbell. */
final class Rings {
  /** A ring that threads can wait for, its name in notices, and where virtual threads wait. */
  interface Awaited {
    Ring ring();

    int tag();

    Sleepers sleepers();

    /** For use after a change that a waiting thread's condition can see. */
    default void wake() {
      if (ring().claimSleepers()) {
        Futex.wakeAll(ring().wakeAddress());
      }
      sleepers().wake(tag());
    }
  }

  /** One direction of a stream. Its tag is its bit in the ready map. */
  record Header(Ring ring, int tag, Sleepers sleepers) implements Awaited {}

  /** A ring and its place. */
  record Placed(Ring ring, Arenas.Block block, int readyBit, Sleepers sleepers) implements Awaited {
    /** Once its block is ready. */
    ByteBuffer describe(ByteBuffer request, int at) {
      MixRing.REGION_ID.put(request, at, block.regionId());
      MixRing.SLOTS.put(request, at, ring.slots());
      MixRing.OFFSET.put(request, at, block.offset());
      MixRing.READY_BIT.put(request, at, readyBit);
      return request;
    }

    @Override
    public int tag() {
      return block.tag();
    }
  }

  final Arenas arenas;
  private final Session session;
  private final Sleepers sleepers;
  private final Arenas.Block mapBlock;
  private final ReadyMap readyMap;
  private final BitSet bits = new BitSet();
  private int doorbell = UnixTransfer.NO_DESCRIPTOR;

  /** Under the monitor's lock, as are placing and freeing. */
  Rings(Session session, Mappings mappings, Sleepers sleepers) {
    this.session = session;
    this.sleepers = sleepers;
    arenas = new Arenas(mappings);
    mapBlock = arenas.take(new Arenas.Shape(ReadyMap.BYTES, 0));
    readyMap = new ReadyMap(mapBlock.memory(), mapBlock.offset());
  }

  /** Under the lock, so that the follower is there before the response. */
  void openDoorbell() {
    Outcome<ByteBuffer> response =
        session.sendAfter(
            List.of(mapBlock.ready()),
            () -> {
              ByteBuffer request = Mix.message(MixOp.DOORBELL_OPEN);
              MixDoorbell.REGION_ID.put(request, mapBlock.regionId());
              MixDoorbell.OFFSET.put(request, mapBlock.offset());
              return request;
            });
    response.onSuccess(opened -> setDoorbell(session.takeDescriptor()));
    var unused = session.monitor.take(response);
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

  Header place(Ring header) {
    int bit = freeBit();
    bits.set(bit);
    return new Header(header, bit, sleepers);
  }

  void free(Header header) {
    bits.clear(header.tag());
  }

  private int freeBit() {
    int bit = bits.nextClearBit(0);
    if (bit == ReadyMap.BITS) {
      throw new ProxyException(
          ErrorCode.NO_RESOURCES,
          "an adapter has at most %d rings: close endpoints or queues, or open another adapter"
              .formatted(ReadyMap.BITS));
    }
    return bit;
  }

  /** A ring of at least that many slots. */
  Placed place(int entries, int slotBytes) {
    int bit = freeBit();
    int slots = Integer.highestOneBit(2 * entries - 1);
    Arenas.Block block = arenas.take(new Arenas.Shape(Ring.sizeOf(slots, slotBytes), slotBytes));
    Ring ring = new Ring(block.memory(), block.offset(), slots, slotBytes);
    ring.reset();
    bits.set(bit);
    return new Placed(ring, block, bit, sleepers);
  }

  /** Has the daemon take on a completion or a receive ring. */
  Handle createQueue(String what, MixOp create, MixOp free, Placed placed) {
    return new Handle(session, what, made -> Mix.message(free, MixQueue.ID.get(made)))
        .ask(() -> placed.describe(Mix.message(create), MixQueue.RING_AT), placed.block().ready());
  }

  /** Only once the daemon has let go of it, or never had it. */
  void free(Placed placed) {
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
  synchronized void ringDoorbell(int bit) {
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
}
