package io.mpxyd.provider;

import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPz;
import java.nio.ByteBuffer;

/** A protection zone that the daemon keeps. */
final class DaemonZone implements Zone {
  final DaemonAdapter adapter;

  private final long id;
  private volatile boolean closed;

  DaemonZone(DaemonAdapter adapter) {
    this.adapter = adapter;
    ByteBuffer response =
        adapter.session.create(
            Mix.message(MixOp.PZ_CREATE),
            Deadlines.never(),
            made -> freeRequest(MixPz.IB_PD.getLong(made)));
    id = MixPz.IB_PD.getLong(response);
  }

  long id() {
    if (closed) {
      throw Checks.closed("zone");
    }
    return id;
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      adapter.session.freeAndWait(freeRequest(id));
      closed = true;
    }
  }

  private static ByteBuffer freeRequest(long id) {
    ByteBuffer request = Mix.message(MixOp.PZ_FREE);
    MixPz.IB_PD.put(request, id);
    return request;
  }
}
