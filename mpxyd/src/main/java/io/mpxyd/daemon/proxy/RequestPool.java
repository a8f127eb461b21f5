package io.mpxyd.daemon.proxy;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Recycles requests, so that the data path makes no garbage and an idle connection holds none. */
final class RequestPool {
  private static final int MAX_SPARE = 1 << 18;

  private @Nullable Request spare;
  private int spareCount;
  private int taken;
  private final ArrayDeque<Request[]> spareArrays = new ArrayDeque<>();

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
    if (spareCount < MAX_SPARE) {
      request.next = spare;
      spare = request;
      spareCount++;
    }
  }

  /** A power of two of requests. */
  Request[] takeArray() {
    taken++;
    if (spareArrays.isEmpty()) {
      return new Request[] {new Request(), new Request()};
    }
    spareCount -= spareArrays.element().length;
    return spareArrays.pop();
  }

  void giveArray(Request[] requests) {
    taken--;
    if (spareCount + requests.length <= MAX_SPARE) {
      spareCount += requests.length;
      spareArrays.push(requests);
    }
  }

  /** Requests and arrays that have not been given back. */
  int taken() {
    return taken;
  }
}
