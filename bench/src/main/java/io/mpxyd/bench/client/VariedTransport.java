package io.mpxyd.bench.client;

import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;

/** Ordinary traffic, for a {@link ProxyTransport} to take: no two requests in a row are alike. */
public final class VariedTransport implements Transport {
  public static final int LONGEST_BYTES = 96;
  static final int GRANT_BYTES = 1 << 20;
  private static final int SHORTEST_BYTES = 32;

  private final ProxyTransport plain;
  private final boolean writes;
  private final RemoteRegion target;
  private final Request request = new Request();
  private long dice = 1;
  private int untold;

  /** It makes WRITEs to scattered offsets, or else SENDs of any length between the two. */
  VariedTransport(ProxyTransport plain, boolean writes) {
    this.plain = plain;
    this.writes = writes;
    target = RemoteRegion.fromBytes(plain.peers[0].peerPrivateData());
  }

  @Override
  public void send(int bytes) {
    if (writes) {
      request.write(0, target, (long) below(GRANT_BYTES / bytes) * bytes);
      plain.peers[0].post(request.buffer(plain.region, 0, bytes).unsignalled());
      untold++;
    } else {
      plain.send(SHORTEST_BYTES + below(LONGEST_BYTES - SHORTEST_BYTES + 1));
    }
  }

  @Override
  public int poll() {
    return plain.poll();
  }

  /** The far side hears of the writes by a send that follows them. */
  @Override
  public int await() {
    if (untold > 0) {
      plain.peers[0].post(request.send(0).immediate(untold).unsignalled());
      untold = 0;
    }
    return plain.await();
  }

  private int below(int bound) {
    dice = dice * 6364136223846793005L + 1;
    return (int) (((dice >>> 32) * bound) >>> 32);
  }
}
