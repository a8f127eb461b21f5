package io.mpxyd.daemon.engine.ibverbs;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.NativeStruct;
import io.mpxyd.daemon.device.AddressHandle;
import io.mpxyd.daemon.device.DeviceCompletionQueue;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.DeviceQueuePair;
import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.device.Outcome;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.device.QueueSizes;
import io.mpxyd.daemon.device.Registration;
import io.mpxyd.daemon.device.ReliablePair;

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

  /** Calls that are being made for it on other threads. The domain must outlast them. */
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
  public void registerLater(
      Memory memory, long offset, long length, int rights, Outcome<Registration> outcome) {
    device.pinners.run(
        () -> new IbRegistration(this, memory, offset, length, rights), outlasting(outcome));
  }

  @Override
  public DeviceQueuePair createDatagramPair(
      QueueSizes sizes, DeviceCompletionQueue completions, int queueKey) throws DeviceException {
    return IbQueuePair.datagram(this, sizes, (IbCompletionQueue) completions, queueKey);
  }

  @Override
  public ReliablePair createReliablePair(QueueSizes sizes, DeviceCompletionQueue completions)
      throws DeviceException {
    return IbQueuePair.reliable(this, sizes, (IbCompletionQueue) completions);
  }

  @Override
  public void createAddressHandle(Path path, Outcome<AddressHandle> outcome) {
    Way way = device.wayTo(path);
    device.resolvers.runInTurn(
        path,
        () -> {
          NativeStruct attributes = PairAttributes.cleared();
          way.put(attributes.bytes, 0);
          String action = "find a way to " + way;
          long pointer = device.verbs.ibv_create_ah(pointer(), attributes.address);
          return new Handle(device.resources.adopt(Resources.Kind.ADDRESS_HANDLE, pointer, action));
        },
        outlasting(outcome));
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

  /** Keeps the domain until that outcome has been told. */
  <T> Outcome<T> outlasting(Outcome<T> outcome) {
    underWay++;
    return outcome.andThen(
        () -> {
          underWay--;
          destroyIfUnused();
        });
  }

  private void destroyIfUnused() {
    if (closing && underWay == 0) {
      resource.destroy();
    }
  }
}
