package io.mpxyd.daemon.proxy.queue;

import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.proxy.staging.Piece;
import io.mpxyd.daemon.proxy.staging.Pieces;
import io.mpxyd.protocol.Limits;

/** The two to four spans of a request that gathers or scatters. */
final class SpanList {
  private final Region[] regions = new Region[Limits.MAX_SPANS];
  private final long[] offsets = new long[Limits.MAX_SPANS];
  private final int[] lengths = new int[Limits.MAX_SPANS];
  private int count;

  void clear() {
    count = 0;
  }

  void add(Region region, long offset, int length) {
    regions[count] = region;
    offsets[count] = offset;
    lengths[count++] = length;
  }

  boolean regionsAreOpen() {
    for (int i = 0; i < count; i++) {
      if (!regions[i].isOpen()) {
        return false;
      }
    }
    return true;
  }

  boolean regionsAreMapped() {
    for (int i = 0; i < count; i++) {
      if (!regions[i].isMapped()) {
        return false;
      }
    }
    return true;
  }

  void orderCopies(Pieces holder, int kind, int from, Piece piece) {
    int start = -from;
    for (int i = 0; i < count; start += lengths[i++]) {
      int at = Math.max(start, 0);
      int bytes = Math.min(start + lengths[i], piece.length) - at;
      if (bytes > 0) {
        holder.order(kind, regions[i], offsets[i] + at - start, piece, at, bytes);
      }
    }
  }

  void addRange(int from, int bytes, Spans list) {
    int skip = from;
    int left = bytes;
    for (int i = 0; left > 0; i++) {
      int skipped = Math.min(skip, lengths[i]);
      int taken = Math.min(left, lengths[i] - skipped);
      list.add(regions[i].memory(), offsets[i] + skipped, taken);
      skip -= skipped;
      left -= taken;
    }
  }
}
