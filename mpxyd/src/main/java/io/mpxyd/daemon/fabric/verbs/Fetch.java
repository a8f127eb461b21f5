package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.daemon.device.Registration;
import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.RemoteSpans;
import org.jspecify.annotations.Nullable;

/** Brings one payload from another daemon's client straight into ours, by RDMA READ. */
final class Fetch {
  /** Filled in before {@link #begin}. */
  final Spans target = new Spans(Limits.MAX_SPANS);

  private final VerbsLane lane;
  private final RemoteSpans source;
  private @Nullable Landing landing;
  private int sourceIndex;
  private int sourceOffset;
  private int lastByteAt;
  private long lastRead;

  Fetch(VerbsLane lane, RemoteSpans source) {
    this.lane = lane;
    this.source = source;
  }

  /**
   * A device may store a READ's bytes in any order.
   *
   * @param finalByteAt where in the lane's rings the byte is that must land last; -1 if none must
   */
  void begin(@Nullable Landing placing, int finalByteAt) {
    landing = placing;
    lastByteAt = finalByteAt;
    sourceIndex = 0;
    sourceOffset = 0;
  }

  /** Goes on as far as it can. Returns whether it is free for another payload. */
  boolean finish() {
    Landing placing = landing;
    if (placing == null) {
      return true;
    }
    if (!lane.transmit.hasCompleted(lastRead)) {
      return false;
    }
    if (placing.mayContinue()) {
      if (bytesToRead() > 0) {
        postReads();
        return false;
      }
      target.fill(lane.rings, lastByteAt, target.bytes());
      placing.landed();
    }
    landing = null;
    return true;
  }

  private int bytesToRead() {
    return target.bytes() - (lastByteAt < 0 ? 0 : 1);
  }

  private void postReads() {
    while (bytesToRead() > 0 && lane.transmit.hasRoom()) {
      Registration into = lane.tenant.find(target.memory(0), target.offset(0), lane);
      if (into == null) {
        return;
      }
      while (sourceOffset == source.length(sourceIndex)) {
        sourceIndex++;
        sourceOffset = 0;
      }
      int bytes =
          Math.min(
              Math.min(bytesToRead(), lane.fabric.sizes.segmentBytes()),
              Math.min(target.length(0), source.length(sourceIndex) - sourceOffset));
      long address = source.address(sourceIndex) + sourceOffset;
      lastRead =
          lane.transmit.postRead(into, target.offset(0), bytes, address, source.key(sourceIndex));
      sourceOffset += bytes;
      target.consume(bytes);
    }
  }
}
