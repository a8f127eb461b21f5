package io.mpxyd.test.sim.rdma;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.device.AddressHandle;
import io.mpxyd.daemon.device.DeviceCompletionQueue;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.DeviceLimits;
import io.mpxyd.daemon.device.DeviceQueuePair;
import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.device.Outcome;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.device.QueueSizes;
import io.mpxyd.daemon.device.Registration;
import io.mpxyd.daemon.device.ReliablePair;
import io.mpxyd.test.sim.core.Clock;
import io.mpxyd.test.sim.core.Violation;
import java.util.HashMap;
import java.util.Map;

final class SimDomain implements Domain {
  /** A datagram's destination. */
  static final class Handle implements AddressHandle {
    final SimDomain domain;
    final Path path;
    int sends;

    Handle(SimDomain domain, Path path) {
      this.domain = domain;
      this.path = path;
    }

    @Override
    public void close() {
      Violation.unless(sends == 0, domain.device, "an address handle was closed under a send");
      domain.device.release(this);
      domain.users--;
    }
  }

  private static final long LONGEST_PINNING = 200 * Clock.MICROSECOND;

  final SimDevice device;
  final Map<Integer, SimRegistration> byKey = new HashMap<>();

  /** What has been made from it, and has not begun to close. */
  int users;

  SimDomain(SimDevice device) {
    this.device = device;
  }

  @Override
  public Registration register(Memory memory, int rights) throws DeviceException {
    return pin(memory, 0, memory.size(), rights);
  }

  @Override
  public void registerLater(
      Memory memory, long offset, long length, int rights, Outcome<Registration> outcome) {
    users++;
    elsewhere(
        () -> {
          users--;
          try {
            Registration registration = pin(memory, offset, length, rights);
            device.tell(() -> outcome.done().accept(registration));
          } catch (DeviceException refusal) {
            device.tell(() -> outcome.refused().accept(refusal));
          }
        });
  }

  @Override
  public DeviceQueuePair createDatagramPair(
      QueueSizes sizes, DeviceCompletionQueue completions, int queueKey) throws DeviceException {
    requireRoom(sizes);
    return new SimDatagramPair(this, sizes, (SimCompletionQueue) completions, queueKey);
  }

  @Override
  public ReliablePair createReliablePair(QueueSizes sizes, DeviceCompletionQueue completions)
      throws DeviceException {
    requireRoom(sizes);
    return new SimReliablePair(this, sizes, (SimCompletionQueue) completions);
  }

  @Override
  public void createAddressHandle(Path path, Outcome<AddressHandle> outcome) {
    Violation.unless(device.held.contains(this), device, "a closed domain was used");
    device.network.resolve(
        device,
        path,
        refusal ->
            device.tell(
                () ->
                    refusal.ifPresentOrElse(
                        outcome.refused(),
                        () -> {
                          users++;
                          outcome.done().accept(device.hold(new Handle(this, path)));
                        })));
  }

  @Override
  public void close() {
    Violation.unless(users == 0, device, "a domain was closed while in use");
    device.release(this);
  }

  /** As on another thread. */
  void elsewhere(Runnable work) {
    device.network.after(
        device.network.dice.upTo(LONGEST_PINNING),
        () -> {
          if (!device.isClosed()) {
            work.run();
          }
        });
  }

  private Registration pin(Memory memory, long offset, long length, int rights)
      throws DeviceException {
    requireOpen();
    device.onPin.accept(memory);
    Violation.unless(length > 0 && memory.holds(offset, length), device, "a bad range to pin");
    Violation.unless(
        (rights & REMOTE_WRITE) == 0 || (rights & LOCAL_WRITE) != 0, device, "bad rights");
    if (length > device.lockableBytes - device.lockedBytes) {
      throw new DeviceException("cannot register " + length + " bytes: raise RLIMIT_MEMLOCK");
    }
    if (length > device.limits().registrationBytes()) {
      throw new DeviceException("cannot register " + length + " bytes: the device takes fewer");
    }
    return device.hold(new SimRegistration(this, memory, offset, length, rights));
  }

  private void requireRoom(QueueSizes sizes) throws DeviceException {
    requireOpen();
    DeviceLimits limits = device.limits();
    if (device.pairs.size() >= limits.queuePairs()
        || Math.max(sizes.sends(), sizes.receives()) > limits.queueDepth()
        || sizes.segments() > limits.segments()
        || sizes.inlineBytes() > limits.inlineBytes()) {
      throw new DeviceException("cannot create a queue pair with " + sizes + " within " + limits);
    }
  }

  private void requireOpen() throws DeviceException {
    device.requireWorking();
    Violation.unless(device.held.contains(this), device, "a closed domain was used");
  }
}
