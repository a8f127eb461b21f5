package io.mpxyd.daemon.proxy.out;

import io.mpxyd.daemon.proxy.queue.Pool;
import io.mpxyd.daemon.proxy.queue.Request;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * Recycles send windows, so that the data path makes no garbage and an idle connection holds none.
 */
public final class RequestArrays {

  final ShapeArrays shapes = new ShapeArrays();

  /** By the logarithm of their length. */
  private final List<ArrayDeque<Request[]>> spareArrays =
      Stream.generate(() -> new ArrayDeque<Request[]>()).limit(Integer.SIZE).toList();

  private int spareRequests;

  private int mostSpare = Pool.MAX_SPARE;

  private int nextToShed;
  private int taken;

  public void keepSpare(long requests) {
    mostSpare = (int) Math.min(requests, Pool.MAX_SPARE);
  }

  /** The length is a power of two. */
  Request[] take(int length) {
    taken++;
    Request[] requests = spareOf(length).poll();
    if (requests == null) {
      requests = new Request[length];
      Arrays.setAll(requests, unused -> new Request());
    } else {
      spareRequests -= length;
    }
    return requests;
  }

  /** Each length gives way in turn, so that those which nobody wants any more do not stay. */
  void give(Request[] requests) {
    taken--;
    spareOf(requests.length).push(requests);
    spareRequests += requests.length;
    while (spareRequests > mostSpare) {
      Request[] shed = spareArrays.get(nextToShed).pollLast();
      spareRequests -= shed == null ? 0 : shed.length;
      nextToShed = (nextToShed + 1) % Integer.SIZE;
    }
  }

  /** Those that have not been given back. */
  public int taken() {
    return taken;
  }

  private ArrayDeque<Request[]> spareOf(int length) {
    return spareArrays.get(Integer.numberOfTrailingZeros(length));
  }
}
