package io.mpxyd.socket;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.ProxyException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The adapter that a factory's sockets use. */
final class Attachment {
  /** For the factories that are given none. It is opened when needed, also after a restart. */
  static final Attachment SHARED = new Attachment(null);

  private final ReentrantLock lock = new ReentrantLock();
  private @Nullable Adapter adapter;

  Attachment(@Nullable Adapter adapter) {
    this.adapter = adapter;
  }

  <T> T make(Function<Adapter, T> maker) {
    Adapter used = otherThan(null);
    try {
      return maker.apply(used);
    } catch (ProxyException failure) {
      if (failure.code() != ErrorCode.DAEMON_LOST || this != SHARED) {
        throw failure;
      }
      used.close();
      return maker.apply(otherThan(used));
    }
  }

  private Adapter otherThan(@Nullable Adapter lost) {
    lock.lock();
    try {
      if (adapter == null || adapter == lost) {
        adapter = null;
        adapter = Adapter.open();
      }
      return adapter;
    } finally {
      lock.unlock();
    }
  }
}
