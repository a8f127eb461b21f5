package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.daemon.config.VerbsSettings;
import io.mpxyd.daemon.device.DeviceLimits;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.RingWr;

/**
 * The sizes in use: what was asked for, cut to what the device allows.
 *
 * @param queueDepth the most that a connection's send or receive queue may hold
 * @param wrSlots in the WR ring of a connection with one of our daemons; wcSlots likewise
 * @param segmentBytes the most that one request to the device moves
 * @param windowBytes how much of a client's region is registered at a time
 * @param messageBytes the largest SEND to an upstream peer
 */
record Sizes(
    int queueDepth,
    int wrSlots,
    int wcSlots,
    int datagrams,
    int inlineBytes,
    int readsIn,
    int readsOut,
    int segmentBytes,
    int windowBytes,
    int messageBytes) {
  /** Upstream's daemon wraps a ring here whatever we advertise, and each slot is pinned memory. */
  static final int RING_SLOTS = 512;

  static final int UPSTREAM_SEGMENT_SHIFT = 17;

  /** What upstream's daemon both sends and accepts. */
  private static final int READ_DEPTH = 16;

  private static final int SEND_DEPTH = 128;
  private static final int WINDOW_BYTES = 1 << 30;

  static Sizes cut(ProxySettings proxy, VerbsSettings verbs, DeviceLimits device) {
    // One completion queue serves two send queues and a receive queue.
    int depth = Math.min(RING_SLOTS, Math.min(device.queueDepth(), device.completionEntries() / 3));
    int slots = Math.max(2, Integer.highestOneBit(depth));
    int window = (int) Long.highestOneBit(Math.min(WINDOW_BYTES, device.registrationBytes() / 2));
    long largest = Math.min(device.messageBytes(), window);
    return new Sizes(
        depth,
        Math.min(proxy.rxDepth(), slots),
        Math.min(proxy.txDepth(), slots),
        Math.min(
            verbs.datagramDepth(), Math.min(device.queueDepth(), device.completionEntries() / 2)),
        Math.min(RingWr.SLOT_BYTES, Math.min(verbs.inlineBytes(), device.inlineBytes())),
        Math.min(READ_DEPTH, device.readsIn()),
        Math.min(READ_DEPTH, Math.min(verbs.readsPending(), device.readsOut())),
        (int) Math.min(largest, LinkFrames.MAX_SEGMENT_BYTES),
        window,
        (int) Math.min(largest, verbs.messageBytes()));
  }

  int sendDepth() {
    return Math.min(SEND_DEPTH, queueDepth);
  }

  int upstreamSegmentBytes() {
    return Math.min(segmentBytes, 1 << UPSTREAM_SEGMENT_SHIFT);
  }

  @Override
  public String toString() {
    return ("%d WR and %d WC slots, %d sends and %d CM messages queued, %d bytes inline, %d READs"
            + " in and %d out, segments of up to %d bytes, SENDs to upstream of up to %d")
        .formatted(
            wrSlots,
            wcSlots,
            sendDepth(),
            datagrams,
            inlineBytes,
            readsIn,
            readsOut,
            segmentBytes,
            messageBytes);
  }
}
