package io.mpxyd.daemon.proxy;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Recycles requests, so that the data path makes no garbage and an idle connection holds none. */
final class RequestPool {
  private static final int MAX_SPARE = 1 << 18;

  /** By the logarithm of their length. */
  private final List<ArrayDeque<Request[]>> spareArrays =
      Stream.generate(() -> new ArrayDeque<Request[]>()).limit(Integer.SIZE).toList();

  private @Nullable Request spare;
  private int spareCount;
  private int spareInArrays;

  /** Singly, and as many again in arrays. */
  private int mostSpare = MAX_SPARE;

  private int nextToShed;
  private int taken;

  void keepSpare(long requests) {
    mostSpare = (int) Math.min(requests / 2, MAX_SPARE);
  }

  Request take() {
    taken++;
    Request request = spare;
    if (request == null) {
      return new Request();
    }
    spare = request.next;
    spareCount--;
    request.next = null;
    return request;
  }

  void give(Request request) {
    taken--;
    if (spareCount < mostSpare) {
      request.next = spare;
      spare = request;
      spareCount++;
    }
  }

  /** The length is a power of two. */
  Request[] takeArray(int length) {
    taken++;
    Request[] requests = spareOf(length).poll();
    if (requests == null) {
      requests = new Request[length];
      Arrays.setAll(requests, unused -> new Request());
    } else {
      spareInArrays -= length;
    }
    return requests;
  }

  /** Each length gives way in turn, so that those which nobody wants any more do not stay. */
  void giveArray(Request[] requests) {
    taken--;
    spareOf(requests.length).push(requests);
    spareInArrays += requests.length;
    while (spareInArrays > mostSpare) {
      Request[] shed = spareArrays.get(nextToShed).pollLast();
      spareInArrays -= shed == null ? 0 : shed.length;
      nextToShed = (nextToShed + 1) % Integer.SIZE;
    }
  }

  /** Requests and arrays that have not been given back. */
  int taken() {
    return taken;
  }

  private ArrayDeque<Request[]> spareOf(int length) {
    return spareArrays.get(Integer.numberOfTrailingZeros(length));
  }
}
