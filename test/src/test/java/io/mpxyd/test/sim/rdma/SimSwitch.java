package io.mpxyd.test.sim.rdma;

import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.DeviceLimits;
import io.mpxyd.daemon.device.Gid;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.device.Port;
import io.mpxyd.test.sim.core.Clock;
import io.mpxyd.test.sim.core.Dice;
import io.mpxyd.test.sim.core.Violation;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Joins simulated devices. Nothing happens on it except as its clock runs. */
public final class SimSwitch {
  /** Those of Soft-RoCE. */
  public static final DeviceLimits AMPLE =
      new DeviceLimits(1 << 20, 1 << 20, 32, 32_767, 512, 128, 128, 8 << 20, Long.MAX_VALUE);

  private static final long RESOLVING_TIMEOUT = Clock.SECOND;
  private static final long LINK_LOCAL = 0xfe80L << 48;

  /** A copy of a datagram arrives after each delay, so with none it is lost. */
  public Function<byte[], List<Long>> datagramDelays = bytes -> List.of(0L);

  public BiPredicate<SimDevice, SimDevice> cut = (from, to) -> false;

  /** Is told when a datagram finds no receive, or a request no queue pair. Timers mend both. */
  public Runnable onLoss = () -> {};

  public long latencyNanos = 5 * Clock.MICROSECOND;

  final Dice dice;

  private final Clock clock;
  private final boolean ethernet;
  private final List<SimDevice> devices = new ArrayList<>();
  private int underWay;

  /** On Ethernet every LID is 0, and paths go by GID. */
  public SimSwitch(Clock clock, Dice dice, boolean ethernet) {
    this.clock = clock;
    this.dice = dice;
    this.ethernet = ethernet;
  }

  /** Opens the port with LID number and GID fe80::number, whose earlier device must be closed. */
  public SimDevice open(int number, DeviceLimits limits, int mtu, boolean requiresHeader) {
    Gid gid = new Gid(LINK_LOCAL, number);
    Port port =
        new Port(true, ethernet, ethernet || requiresHeader, ethernet ? 0 : number, gid, mtu);
    devices.removeIf(SimDevice::isClosed);
    Violation.unless(find(port.path()) == null, port, "it is open already");
    SimDevice device = new SimDevice(this, "sim" + number + ":1", port, limits);
    devices.add(device);
    return device;
  }

  /** Whether nothing is on its way, and no device has a step left to take. */
  public boolean isIdle() {
    return underWay == 0;
  }

  void soon(Runnable step) {
    after(0, step);
  }

  void after(long nanos, Runnable step) {
    underWay++;
    clock.after(
        nanos + dice.upTo(latencyNanos),
        () -> {
          underWay--;
          step.run();
        });
  }

  /** The device that a packet on this path would reach now. */
  @Nullable SimDevice reach(SimDevice from, Path path) {
    SimDevice to = find(path);
    return to != null && from.isUp() && to.isUp() && !cut.test(from, to) ? to : null;
  }

  boolean leadsTo(Path path, SimDevice device) {
    Port port = device.port();
    return (ethernet || path.lid() == port.lid())
        && (path.gid().equals(port.gid()) || (path.gid().isNone() && !port.global()));
  }

  /** Runs the step as the thread that looks for a path would return, with its refusal if any. */
  void resolve(SimDevice from, Path path, Consumer<Optional<DeviceException>> step) {
    if ((from.port().global() && path.gid().isNone()) || (!ethernet && path.lid() == 0)) {
      soon(() -> step.accept(refusal(path, "Invalid argument")));
    } else if (ethernet && reach(from, path) == null) {
      onLoss.run();
      after(RESOLVING_TIMEOUT, () -> step.accept(refusal(path, "Connection timed out")));
    } else {
      after(dice.upTo(20 * latencyNanos), () -> step.accept(Optional.empty()));
    }
  }

  private static Optional<DeviceException> refusal(Path path, String errno) {
    return Optional.of(new DeviceException("no path to " + path + ": " + errno));
  }

  private @Nullable SimDevice find(Path path) {
    for (SimDevice device : devices) {
      if (!device.isClosed() && leadsTo(path, device)) {
        return device;
      }
    }
    return null;
  }
}
