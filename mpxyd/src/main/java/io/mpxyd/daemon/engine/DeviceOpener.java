package io.mpxyd.daemon.engine;

import io.mpxyd.daemon.config.DeviceChoice;
import io.mpxyd.daemon.config.Settings;
import io.mpxyd.daemon.config.VerbsSettings;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.engine.ibverbs.Devices;
import io.mpxyd.daemon.engine.ibverbs.IbDevice;
import io.mpxyd.daemon.engine.ibverbs.OwnAddresses;
import io.mpxyd.daemon.engine.linux.Affinity;
import io.mpxyd.daemon.engine.linux.Poller;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives the engine the RDMA port that the settings ask for: at once, or when it has come up. */
final class DeviceOpener implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DeviceOpener.class);
  private static final long LOOK_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final DeviceChoice choice;
  private final Poller poller;
  private final Engine engine;
  private final CompletableFuture<Void> watchEnded = new CompletableFuture<>();
  private VerbsSettings settings;
  private @Nullable Thread watcher;
  private volatile @Nullable IbDevice device;
  private volatile boolean closed;

  private DeviceOpener(Settings settings, Poller poller, Engine engine) {
    this.choice = settings.device();
    this.settings = settings.verbs();
    this.poller = poller;
    this.engine = engine;
  }

  /** Before the engine's first turn. Says in one line what came of it. */
  static DeviceOpener start(Settings settings, Poller poller, Engine engine) throws IOException {
    DeviceOpener opener = new DeviceOpener(settings, poller, engine);
    if (isWanted(settings)) {
      opener.open(settings);
    }
    return opener;
  }

  /** On the engine. Takes new upstream peers, which a port that comes up later must have too. */
  void reconfigure(VerbsSettings changed) {
    settings = settings.withPeers(settings.lid(), changed.anyPeer(), changed.peers());
    engine.fabrics().verbs().ifPresent(running -> running.reconfigure(changed));
  }

  /** On the engine, after it has closed and before its poller does. */
  @Override
  public void close() {
    closed = true;
    if (watcher != null) {
      LockSupport.unpark(watcher);
      watchEnded.join();
    }
    IbDevice opened = device;
    if (opened != null) {
      opened.close();
    }
  }

  /** A daemon for local clients only leaves the host's devices alone, unless one is named. */
  private static boolean isWanted(Settings settings) {
    VerbsSettings verbs = settings.verbs();
    boolean meetsPeers =
        !settings.fabric().listen().isEmpty() || verbs.anyPeer() || !verbs.peers().isEmpty();
    return settings.device().isNamed()
        || (settings.device().equals(DeviceChoice.AUTO) && meetsPeers);
  }

  private void open(Settings all) throws IOException {
    IbDevice opened;
    try {
      Devices devices = new Devices(OwnAddresses.asGids(all.fabric().listen()), settings);
      List<Devices.Found> ports = devices.list();
      try {
        opened = devices.open(choice, ports, poller);
      } catch (DeviceException none) {
        if (ports.stream()
            .noneMatch(it -> it.isDown() && choice.covers(it.device(), it.number()))) {
          throw none;
        }
        LOG.warn("using tcp only until the RDMA port comes up: {}", none.getMessage());
        await(devices, String.valueOf(none.getMessage()));
        return;
      }
    } catch (DeviceException none) {
      if (choice.isNamed()) {
        throw new IOException(
            "verbs_device: cannot use %s: %s. Name a port that works, or set none to use tcp only"
                .formatted(choice, none.getMessage()),
            none);
      }
      LOG.warn("no verbs fabric, so other hosts are reached by tcp only: {}", none.getMessage());
      return;
    }
    device = opened;
    use(opened);
  }

  private void await(Devices devices, String firstRefusal) {
    engine.fabrics().expectVerbs();
    watcher =
        Affinity.helper(
            "mpxyd-port-watcher",
            () -> {
              try {
                watch(devices, firstRefusal);
              } finally {
                watchEnded.complete(null);
              }
            });
    watcher.start();
  }

  /** Any of several ports may be the one that comes up, so none is opened before it has. */
  private void watch(Devices devices, String firstRefusal) {
    String told = firstRefusal;
    for (LockSupport.parkNanos(LOOK_NANOS); !closed; LockSupport.parkNanos(LOOK_NANOS)) {
      try {
        IbDevice opened = devices.open(choice, devices.list(), poller);
        device = opened;
        poller.execute(() -> useLate(opened));
        return;
      } catch (DeviceException none) {
        if (!told.equals(none.getMessage())) {
          told = String.valueOf(none.getMessage());
          LOG.warn("still using tcp only: {}", told);
        }
      }
    }
  }

  private void useLate(IbDevice opened) {
    try {
      if (!closed) {
        use(opened);
      }
    } catch (IOException refusal) {
      LOG.error("using tcp only until a restart: {}", refusal.getMessage());
    }
  }

  private void use(IbDevice opened) throws IOException {
    try {
      if (settings.lid() != 0 && !opened.port().ethernet()) {
        throw new IOException(
            "verbs_lid: %s is an InfiniBand port, which has a LID of its own. Remove the key"
                .formatted(opened.name()));
      }
      opened.joinPoller();
      engine.fabrics().useVerbs(opened, settings);
    } catch (IOException refusal) {
      opened.close();
      throw refusal instanceof DeviceException
          ? new IOException("verbs_device: " + refusal.getMessage(), refusal)
          : refusal;
    }
    LOG.info("using {} for verbs, in clear: {}", opened.name(), Devices.describe(opened.port()));
  }
}
