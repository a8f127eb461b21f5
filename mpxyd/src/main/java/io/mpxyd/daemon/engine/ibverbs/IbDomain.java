package io.mpxyd.daemon.engine.ibverbs;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.NativeStruct;
import io.mpxyd.daemon.fabric.verbs.device.AddressHandle;
import io.mpxyd.daemon.fabric.verbs.device.CompletionQueue;
import io.mpxyd.daemon.fabric.verbs.device.DeviceException;
import io.mpxyd.daemon.fabric.verbs.device.Domain;
import io.mpxyd.daemon.fabric.verbs.device.Path;
import io.mpxyd.daemon.fabric.verbs.device.QueuePair;
import io.mpxyd.daemon.fabric.verbs.device.QueueSizes;
import io.mpxyd.daemon.fabric.verbs.device.Registration;
import io.mpxyd.daemon.fabric.verbs.device.ReliablePair;
import java.util.function.Supplier;

final class IbDomain implements Domain {
  /** A datagram's destination. */
  record Handle(Resources.Resource resource) implements AddressHandle {
    @Override
    public void close() {
      resource.destroy();
    }
  }

  final IbDevice device;

  private final Resources.Resource resource;

  /** Registrations that are being made or ended on other threads. The domain must outlast them. */
  private int underWay;

  private boolean closing;

  IbDomain(IbDevice device, Resources.Resource resource) {
    this.device = device;
    this.resource = resource;
  }

  @Override
  public Registration register(Memory memory, int rights) throws DeviceException {
    return new IbRegistration(this, memory, 0, memory.size(), rights);
  }

  @Override
  public void registerLater(Memory memory, long offset, long length, int rights, Outcome outcome) {
    elsewhere(
        () -> {
          try {
            Registration made = new IbRegistration(this, memory, offset, length, rights);
            return () -> outcome.onRegistered(made);
          } catch (DeviceException refusal) {
            return () -> outcome.onRefused(refusal);
          }
        });
  }

  @Override
  public QueuePair createDatagramPair(QueueSizes sizes, CompletionQueue completions, int queueKey)
      throws DeviceException {
    return IbQueuePair.datagram(this, sizes, (IbCompletionQueue) completions, queueKey);
  }

  @Override
  public ReliablePair createReliablePair(QueueSizes sizes, CompletionQueue completions)
      throws DeviceException {
    return IbQueuePair.reliable(this, sizes, (IbCompletionQueue) completions);
  }

  @Override
  public AddressHandle createAddressHandle(Path path) throws DeviceException {
    NativeStruct attributes = PairAttributes.cleared();
    PairAttributes.putPath(attributes.bytes, 0, device, path);
    String action = "find a way to " + PairAttributes.describe(device, path);
    long pointer = device.verbs.ibv_create_ah(pointer(), attributes.address);
    return new Handle(device.resources.adopt(Resources.Kind.ADDRESS_HANDLE, pointer, action));
  }

  @Override
  public void close() {
    closing = true;
    destroyIfUnused();
  }

  long pointer() throws DeviceException {
    long pointer = resource.pointer();
    if (pointer == 0) {
      throw new DeviceException("the protection domain is closed");
    }
    return pointer;
  }

  /** Does the work on another thread, and then what it returns on the engine's. */
  void elsewhere(Supplier<Runnable> work) {
    underWay++;
    device.pinners.run(
        () -> {
          Runnable sequel = work.get();
          return () -> {
            underWay--;
            sequel.run();
            destroyIfUnused();
          };
        });
  }

  private void destroyIfUnused() {
    if (closing && underWay == 0) {
      resource.destroy();
    }
  }
}
