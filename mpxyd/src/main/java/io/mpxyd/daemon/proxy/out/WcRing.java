package io.mpxyd.daemon.proxy.out;

import io.mpxyd.protocol.mcm.RingIndex;

/** Proxy-out's count of the WCs that have come, and the tail by which it confirms them. */
final class WcRing {
  private RingIndex wcs = new RingIndex(1);
  private boolean peerKeepsResults;

  void open(int end) {
    wcs = new RingIndex(end);
    peerKeepsResults = false;
  }

  void restart() {
    open(wcs.end());
  }

  boolean isNext(int slot) {
    return !wcs.isFull() && slot == wcs.nextSlot();
  }

  /** The peer keeps a READ's or an atomic's result until it is confirmed. */
  void take(boolean hasResult) {
    wcs.take();
    peerKeepsResults |= hasResult;
  }

  /** How many may come in a row, from that slot on. */
  int roomFrom(int slot) {
    return slot == wcs.nextSlot() ? wcs.roomInARow() : 0;
  }

  void takeResults(int count) {
    wcs.take(count);
    peerKeepsResults = true;
  }

  boolean isTailDue() {
    return wcs.outstanding() > wcs.end() / 2 || peerKeepsResults;
  }

  int takeTail() {
    peerKeepsResults = false;
    wcs.releaseTo(wcs.head());
    return wcs.tailSlot();
  }
}
