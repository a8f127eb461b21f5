package io.mpxyd.daemon.proxy;

import org.jspecify.annotations.Nullable;

/** Recycles requests, so that the data path makes no garbage and an idle connection holds none. */
final class RequestPool {
  private static final int MAX_SPARE = 1 << 16;

  private @Nullable Request spare;
  private int spareCount;
  private int taken;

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

  int taken() {
    return taken;
  }
}
