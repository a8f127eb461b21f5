package io.mpxyd.tools.doctor;

import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Gid;
import io.mpxyd.daemon.engine.ibverbs.Devices;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.mcm.McmAddressText;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** This host's RDMA ports, and the daemon's use of one. */
record DeviceChecks(Findings findings) {
  private static final String CHECK = "fabric verbs";
  private static final String IN_CLEAR =
      "Setting verbs_device sends payloads in clear on that network, past any tunnel";

  /** The address is that of the daemon's port, if it uses one. */
  void checkWithDaemon(Optional<McmAddress> address) {
    address.ifPresentOrElse(this::checkInUse, () -> checkUnused("which the daemon does not use"));
  }

  void checkWithoutDaemon() {
    checkUnused("which a daemon uses only if it is told to");
  }

  private void checkInUse(McmAddress address) {
    String name = McmAddressText.format(address);
    portWith(new Gid(address.gidHigh(), address.gidLow()))
        .filter(Devices.Found::isDown)
        .ifPresentOrElse(
            port -> findings.fail(CHECK, "the daemon uses tcp only, as " + explainDown(port)),
            () -> findings.ok(CHECK, "on a device, in clear, as " + name));
  }

  private void checkUnused(String which) {
    List<Devices.Found> ports;
    try {
      ports = new Devices(List.of()).list();
    } catch (DeviceException noLibrary) {
      noteNone(noLibrary.getMessage() + ". Install libibverbs1 and ibverbs-providers to use it");
      return;
    }
    if (ports.isEmpty()) {
      noteNone(
          "libibverbs does not find it. Install ibverbs-providers and load ib_uverbs to use it, and"
              + " give a container /dev/infiniband");
      return;
    }
    findings.note(CHECK, "%s, %s. %s".formatted(Devices.describe(ports), which, IN_CLEAR));
    for (Devices.Found port : ports) {
      if (port.isDown()) {
        findings.note(
            CHECK, explainDown(port) + ". If verbs_device asks for it, it is used once it is up");
      }
    }
  }

  /** The kernel may have a device that the library cannot reach. */
  private void noteNone(String whyNot) {
    String[] listed = Path.of("/sys/class/infiniband").toFile().list();
    findings.note(
        CHECK,
        listed == null || listed.length == 0
            ? "there is no RDMA device, and none is needed"
            : "this host has %s, unused, and %s. %s"
                .formatted(String.join(" and ", listed), whyNot, IN_CLEAR));
  }

  /** A container may not see the device that its daemon uses. */
  private static Optional<Devices.Found> portWith(Gid gid) {
    try {
      return new Devices(List.of(gid)).list().stream().filter(Devices.Found::ours).findFirst();
    } catch (DeviceException noLibrary) {
      return Optional.empty();
    }
  }

  private static String explainDown(Devices.Found port) {
    return "the port %s is down: %s"
        .formatted(port.name(), port.port().orElseThrow().remedyIfDown());
  }
}
