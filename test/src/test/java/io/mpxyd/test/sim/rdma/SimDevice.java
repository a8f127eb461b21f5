package io.mpxyd.test.sim.rdma;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.device.Device;
import io.mpxyd.daemon.device.DeviceCompletionQueue;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.DeviceLimits;
import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.device.Port;
import io.mpxyd.test.sim.core.Violation;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A device on a {@link SimSwitch}. What a peer can cause gives the error that hardware gives. What
 * only a fault of the caller's can cause, such as overfilling a queue, is a {@link Violation}.
 */
public final class SimDevice implements Device {
  /** Takes callbacks to the engine. They come from the clock, never from within a call. */
  public Consumer<Runnable> engine = Runnable::run;

  /** Is told before each read or write of memory. */
  public Consumer<Memory> onTouch = memory -> {};

  public Consumer<Memory> onPin = memory -> {};

  /** Stands for RLIMIT_MEMLOCK. */
  public long lockableBytes = Long.MAX_VALUE;

  public int nextQueuePairNumber;

  /** What the switch takes on its cable, whatever the port believes. */
  public int cableMtu = 5;

  final SimSwitch network;
  final Map<Integer, SimQueuePair> pairs = new LinkedHashMap<>();

  /** Domains, completion queues, registrations and address handles. */
  final Set<Object> held = new LinkedHashSet<>();

  long lockedBytes;

  private final String name;
  private final DeviceLimits limits;
  private Port port;
  private @Nullable Events events;
  private boolean broken;
  private boolean closed;

  SimDevice(SimSwitch network, String name, Port port, DeviceLimits limits) {
    this.network = network;
    this.name = name;
    this.port = port;
    this.limits = limits;
    nextQueuePairNumber = network.dice.between(16, 1 << 23);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Port port() {
    return port;
  }

  @Override
  public DeviceLimits limits() {
    return limits;
  }

  @Override
  public void setEvents(Events listener) {
    events = listener;
  }

  @Override
  public Domain createDomain() throws DeviceException {
    requireWorking();
    return hold(new SimDomain(this));
  }

  @Override
  public DeviceCompletionQueue createCompletionQueue(int entries, Runnable onReady)
      throws DeviceException {
    requireWorking();
    if (entries < 1 || entries > limits.completionEntries()) {
      throw new DeviceException("cannot create a completion queue of " + entries + " entries");
    }
    return hold(new SimCompletionQueue(this, entries, onReady));
  }

  /** Queue pairs keep their state, and fail only if their retries run out. */
  public void setPortActive(boolean active) {
    port = new Port(active, port.ethernet(), port.global(), port.lid(), port.gid(), port.mtu());
    pairs.values().forEach(SimQueuePair::onChange);
    report(Events::onPortChanged);
  }

  /** From now on it completes nothing. */
  public void breakDown() {
    broken = true;
    pairs.values().forEach(SimQueuePair::onChange);
    report(listener -> listener.onFatal("the device reports a fatal error"));
  }

  /** As when the process ends. */
  public void close() {
    closed = true;
    List.copyOf(pairs.values()).forEach(SimQueuePair::close);
  }

  public int queuePairCount() {
    return pairs.size();
  }

  public long lockedBytes() {
    return lockedBytes;
  }

  public boolean isRegistered(Memory memory) {
    return held.stream()
        .anyMatch(each -> each instanceof SimRegistration it && it.memory() == memory);
  }

  /** All that has been made and not closed. */
  public List<Object> leftovers() {
    return Stream.concat(held.stream(), pairs.values().stream()).toList();
  }

  @Override
  public String toString() {
    return name;
  }

  boolean passes(SimDevice other, int packetBytes) {
    return packetBytes <= Port.mtuBytes(Math.min(cableMtu, other.cableMtu));
  }

  boolean isUp() {
    return port.active() && isWorking();
  }

  boolean isWorking() {
    return !broken && !closed;
  }

  boolean isClosed() {
    return closed;
  }

  void requireWorking() throws DeviceException {
    Violation.unless(!closed, this, "it was used after it was closed");
    if (broken) {
      throw new DeviceException(name + ": Input/output error");
    }
  }

  <T> T hold(T resource) {
    held.add(resource);
    return resource;
  }

  void release(Object resource) {
    Violation.unless(held.remove(resource), this, "something was closed twice");
  }

  void report(Consumer<Events> event) {
    tell(
        () -> {
          if (events != null) {
            event.accept(events);
          }
        });
  }

  void tell(Runnable callback) {
    network.soon(
        () -> {
          if (!closed) {
            engine.accept(callback);
          }
        });
  }

  void read(Memory memory, long offset, byte[] into, int at, int length) {
    onTouch.accept(memory);
    memory.window(offset).get(Memory.index(offset), into, at, length);
  }

  void write(Memory memory, long offset, byte[] from, int at, int length) {
    onTouch.accept(memory);
    memory.window(offset).put(Memory.index(offset), from, at, length);
  }
}
