package io.mpxyd.provider;

import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPz;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A protection zone that the daemon keeps. */
final class DaemonZone implements Zone {
  final DaemonAdapter adapter;
  private final long id;

  /** The latest attempt to free it, which the daemon may refuse. Guarded by the monitor. */
  private @Nullable Outcome<ByteBuffer> freed;

  DaemonZone(DaemonAdapter adapter) {
    this.adapter = adapter;
    Handle handle =
        new Handle(adapter.session, "zone", made -> freeRequest(MixPz.IB_PD.getLong(made)));
    id = MixPz.IB_PD.getLong(handle.make(() -> Mix.message(MixOp.PZ_CREATE)));
  }

  /** Under the lock. */
  long id() {
    if (freed != null && freed.value() != null) {
      throw Checks.closed("zone");
    }
    return id;
  }

  @Override
  public void close() {
    Session session = adapter.session;
    Outcome<ByteBuffer> attempt =
        session.monitor.get(
            () -> {
              if (freed == null || freed.failure() != null) {
                freed = session.send(freeRequest(id));
              }
              return freed;
            });
    session.monitor.awaitRelease(attempt);
    if (session.lost() == null) {
      var unused = attempt.get();
    }
  }

  private static ByteBuffer freeRequest(long id) {
    ByteBuffer request = Mix.message(MixOp.PZ_FREE);
    MixPz.IB_PD.put(request, id);
    return request;
  }
}
