package io.mpxyd.daemon.proxy.staging;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.channel.Ring;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.memory.Zone;
import io.mpxyd.daemon.proxy.ring.ClientRing;
import io.mpxyd.daemon.proxy.ring.Headroom;
import io.mpxyd.daemon.proxy.ring.RingOwner;
import io.mpxyd.daemon.proxy.ring.Rings;
import io.mpxyd.daemon.time.Watches.Watch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the daemon reaches memory that it cannot map: it orders the client to copy between that and
 * the staging. Nothing is read back from the ring but its position, and whether a copy has failed.
 */
public final class CopyRing extends ClientRing {
  /** Half of the staging each, so that two clients which send to each other cannot fill it all. */
  public final StagingPool inbound;

  public final StagingPool outbound;

  private final Watch watch;
  private final int mostSpans;

  /** Those with orders that are not done. */
  private final List<Pieces> expecting = new ArrayList<>();

  private @Nullable Zone firstZone;
  private boolean servesSeveralZones;
  private long ordered;
  private long published;
  private long done;
  private long lastProgress;
  private int reservedSlots;
  private boolean askedForStaging;

  public CopyRing(Rings rings, RingOwner owner, Ring ring, int mostSpans) {
    super(rings, Rings.Kind.COPIES, owner, ring);
    this.mostSpans = mostSpans;

    watch = rings.watch(owner, ring, this::lookForCopies);
    inbound = new StagingPool(this, owner.timers(), new Headroom(owner));
    outbound = new StagingPool(this, owner.timers(), new Headroom(owner));
  }

  public Watch watch() {
    return watch;
  }

  /** The region is mapped, pinned, and at most 1 GiB. */
  public void addStaging(Region region) {
    int pages = (int) (region.size() / StagingPool.PAGE_BYTES);
    askedForStaging = false;
    inbound.add(region, 0, pages / 2);
    outbound.add(region, pages / 2, pages);
  }

  /** After its client's queue pairs. Afterwards the ring is not touched. */
  @Override
  public void close() {
    super.close();
    watch.stop();
    inbound.close();
    outbound.close();
  }

  long ordered() {
    return ordered;
  }

  long done() {
    return done;
  }

  /** Since when, by the engine's time, the client has owed a copy and made none. */
  long lastProgress() {
    return lastProgress;
  }

  /** Whether the orders for any one piece fit. */
  boolean hasRoom() {
    return room() >= mostSpans;
  }

  /** Whether half of the slots are free. */
  public boolean hasAmpleRoom() {
    return room() > ring.slots() / 2;
  }

  public int room() {
    return (int) (done + ring.slots() - ordered - reservedSlots);
  }

  void reserve(int slots) {
    reservedSlots += slots;
  }

  /** The staging is about to hold bytes for that zone. */
  void onStaging(Zone zone) {
    if (firstZone == null) {
      firstZone = zone;
    } else if (firstZone != zone) {
      servesSeveralZones = true;
    }
  }

  /** The head is the slot's first u32. */
  public void order(int head, Region region, long offset, Piece piece, int from, int bytes) {
    // A client that says it has copied, and has not, would send what the pages last held.
    if (servesSeveralZones && (byte) head == CopySlot.FETCH) {
      piece.memory().zero((long) piece.offset + from, bytes);
    }
    ByteBuffer slots = ring.bytes();
    int at = nextSlot();
    slots.putLong(at + CopySlot.KIND, (long) bytes << 32 | Integer.toUnsignedLong(head));
    slots.putInt(at + CopySlot.REGION, region.id());
    slots.putInt(at + CopySlot.STAGING, piece.area().region().id());
    slots.putLong(at + CopySlot.REGION_OFFSET, region.orderedAs(offset));
    slots.putLong(at + CopySlot.STAGING_OFFSET, (long) piece.offset + from);
  }

  /** The first outcome but DONE, of the orders in that range that have just been released. */
  int firstFailure(long from, long to) {
    for (long position = Math.max(from, done); position < to; position++) {
      int outcome = ring.bytes().get(ring.slotAt(position) + CopySlot.OUTCOME);
      if (outcome != CopySlot.DONE) {
        return outcome;
      }
    }
    return CopySlot.DONE;
  }

  void askForStaging() {
    if (!askedForStaging && hasRoom()) {
      askedForStaging = true;
      ring.bytes().putInt(nextSlot() + CopySlot.KIND, CopySlot.MORE_STAGING);
    }
  }

  /** Tells it of each move of the client's, until it expects no more. */
  void expect(Pieces pieces) {
    expecting.add(pieces);
  }

  @Override
  protected void show() {
    published = ordered;
    ring.produce(ordered);
    owner.wake(ring);
  }

  private int nextSlot() {
    if (ordered == published) {
      markChanged();
      watch.start();
      if (ordered == done) {
        lastProgress = owner.timers().now();
      }
    }
    return ring.slotAt(ordered++);
  }

  /** Acts on the orders that the client has released. Returns whether there were any. */
  public boolean lookForCopies() {
    long released = ring.released();
    if (released == done) {
      return false;
    }
    if (released < done || released > published) {
      owner.brokeRule("the copy ring's position moved backwards or past its orders");
      return false;
    }
    for (int i = 0; i < expecting.size(); i++) {
      expecting.get(i).doubts.settle(released);
    }
    done = released;
    lastProgress = owner.timers().now();
    for (int i = 0; i < expecting.size(); ) {
      if (expecting.get(i).onCopied()) {
        i++;
      } else {
        expecting.set(i, expecting.get(expecting.size() - 1));
        expecting.remove(expecting.size() - 1);
      }
    }
    inbound.serveWaiting();
    outbound.serveWaiting();
    return true;
  }
}
