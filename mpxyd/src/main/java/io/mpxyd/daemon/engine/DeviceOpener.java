package io.mpxyd.daemon.engine;

import io.mpxyd.daemon.config.DeviceChoice;
import io.mpxyd.daemon.config.Settings;
import io.mpxyd.daemon.config.VerbsSettings;
import io.mpxyd.daemon.engine.ibverbs.Devices;
import io.mpxyd.daemon.engine.ibverbs.IbDevice;
import io.mpxyd.daemon.engine.linux.Poller;
import io.mpxyd.daemon.fabric.verbs.device.DeviceException;
import io.mpxyd.daemon.fabric.verbs.device.Gid;
import io.mpxyd.daemon.fabric.verbs.device.Path;
import io.mpxyd.protocol.IpAddresses;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens the RDMA device that the settings ask for, and says in one line what came of it. */
public final class DeviceOpener {
  private static final Logger LOG = LoggerFactory.getLogger(DeviceOpener.class);

  private DeviceOpener() {}

  /** A daemon for local clients only leaves the host's devices alone, unless one is named. */
  public static boolean isWanted(Settings settings) {
    VerbsSettings verbs = settings.verbs();
    boolean meetsPeers =
        !settings.fabric().listen().isEmpty() || verbs.anyPeer() || !verbs.peers().isEmpty();
    return settings.device().isNamed()
        || (settings.device().equals(DeviceChoice.AUTO) && meetsPeers);
  }

  /** On RoCE they use the GID that is nearest to the listed peers, or else to our own addresses. */
  public static Devices devices(Settings settings) throws DeviceException {
    List<Gid> peers =
        settings.verbs().peers().stream().map(Path::gid).filter(gid -> !gid.isNone()).toList();
    List<Gid> own =
        settings.fabric().listen().stream()
            .filter(address -> !address.getAddress().isLoopbackAddress())
            .map(address -> Gid.of(IpAddresses.encode(address.getAddress())))
            .toList();
    return new Devices(peers.isEmpty() ? own : peers);
  }

  static Optional<IbDevice> open(Settings settings, Poller poller) throws IOException {
    if (!isWanted(settings)) {
      return Optional.empty();
    }
    DeviceChoice choice = settings.device();
    IbDevice device;
    try {
      device = devices(settings).open(choice, poller);
    } catch (DeviceException none) {
      if (choice.isNamed()) {
        throw new IOException(
            "verbs_device: cannot use %s: %s. Name a port that works, or set auto"
                .formatted(choice, none.getMessage()),
            none);
      }
      LOG.info("no verbs fabric, so other hosts are reached by tcp only: {}", none.getMessage());
      return Optional.empty();
    }
    if (settings.verbs().lid() != 0 && !device.port().ethernet()) {
      device.close();
      throw new IOException(
          "verbs_lid: %s is an InfiniBand port, which has a LID of its own. Remove the key"
              .formatted(device.name()));
    }
    LOG.info("using {} for verbs: {}", device.name(), Devices.describe(device.port()));
    return Optional.of(device);
  }
}
