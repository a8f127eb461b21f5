package io.mpxyd.disni;

import com.ibm.disni.verbs.IbvContext;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.ProxyException;
import java.io.IOException;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The one device that programs see: an attachment to the daemon. */
final class Device extends IbvContext {
  private static final AtomicInteger NUMBERS = new AtomicInteger();

  private static @Nullable Device current;

  final Adapter adapter;
  final Pump pump;
  final Addresses addresses;

  /** To be told if the daemon goes. */
  final Set<CmId> listening = ConcurrentHashMap.newKeySet();

  private volatile @Nullable ProxyException loss;

  private Device(Adapter adapter) throws IOException {
    super(nextNumber(), 1);
    this.adapter = adapter;
    addresses = Addresses.of(adapter);
    pump = new Pump(adapter, new Dispatcher(listening), this::onLost);
  }

  /** After a daemon's death this is a new device, for which DiSNI keeps no stale domain. */
  static synchronized Device open() throws IOException {
    if (current == null || !current.isOpen()) {
      Adapter adapter = Adapter.open();
      try {
        Device opened = new Device(adapter);
        opened.pump.start();
        current = opened;
      } catch (ProxyException | IOException failure) {
        adapter.close();
        throw failure;
      }
    }
    return current;
  }

  /** Stands in for a descriptor or a handle. */
  static int nextNumber() {
    return NUMBERS.incrementAndGet();
  }

  /** The daemon's death closes all that is on the device, and says more than any of those can. */
  IOException failed(String call, ProxyException seen) {
    return Calls.failed(call, Objects.requireNonNullElse(loss, seen));
  }

  private void onLost(ProxyException cause) {
    loss = cause;
    close();
    listening.forEach(id -> id.onListenerLost(cause));
    adapter.close();
  }
}
