package io.mpxyd.daemon.proxy.queue;

import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.proxy.staging.Piece;
import io.mpxyd.daemon.proxy.staging.Pieces;
import io.mpxyd.protocol.Limits;
import java.util.Arrays;

/** The spans of a request that gathers or scatters. */
final class SpanList {
  private Region[] regions = new Region[Limits.MAX_SPANS];
  private long[] offsets = new long[Limits.MAX_SPANS];
  private int[] lengths = new int[Limits.MAX_SPANS];
  private int count;

  void clear() {
    count = 0;
  }

  void add(Region region, long offset, int length) {
    if (count == regions.length) {
      regions = Arrays.copyOf(regions, Limits.MAX_NUMBERED_SPANS);
      offsets = Arrays.copyOf(offsets, Limits.MAX_NUMBERED_SPANS);
      lengths = Arrays.copyOf(lengths, Limits.MAX_NUMBERED_SPANS);
    }
    regions[count] = region;
    offsets[count] = offset;
    lengths[count++] = length;
  }

  int count() {
    return count;
  }

  /** Makes the first span the request's only one, if it holds so many bytes. */
  void narrow(Request request, int bytes) {
    if (lengths[0] >= bytes) {
      request.setSpan(regions[0], offsets[0], lengths[0]);
    }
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
