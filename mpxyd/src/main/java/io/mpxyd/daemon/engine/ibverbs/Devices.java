package io.mpxyd.daemon.engine.ibverbs;

import com.kenai.jffi.MemoryIO;
import io.mpxyd.channel.NativeStruct;
import io.mpxyd.daemon.config.DeviceChoice;
import io.mpxyd.daemon.engine.linux.Poller;
import io.mpxyd.daemon.fabric.verbs.device.DeviceException;
import io.mpxyd.daemon.fabric.verbs.device.Gid;
import io.mpxyd.daemon.fabric.verbs.device.Port;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/** Finds this host's RDMA ports, and opens one. */
public final class Devices {
  /**
   * A port that the library lists.
   *
   * @param port empty if the device could not be asked
   * @param problem empty if nothing is known against it
   */
  public record Found(String device, int number, Optional<Port> port, Optional<String> problem) {
    public String name() {
      return port.isPresent() ? device + ":" + number : device;
    }

    @Override
    public String toString() {
      return name() + " (" + problem.orElseGet(() -> describe(port.orElseThrow())) + ")";
    }
  }

  private static final int ATTRIBUTE_BYTES = 232;
  private static final int PORT_COUNT_AT = 227;

  private final Ibverbs verbs;
  private final List<Gid> hints;

  /** Of a RoCE port's GIDs, the one that is most like one of the hints is used. */
  public Devices(List<Gid> hints) throws DeviceException {
    this.verbs = Ibverbs.load(Ibverbs.FILE);
    this.hints = hints;
  }

  public static String describe(Port port) {
    return (port.ethernet() ? "RoCE" : "InfiniBand, LID " + port.lid())
        + ", GID "
        + port.gid()
        + ", MTU "
        + (128 << port.mtu());
  }

  public List<Found> list() {
    List<Found> found = new ArrayList<>();
    forEachDevice((name, device) -> addPorts(name, device, found));
    return found;
  }

  /** The first port of the choice that works. The refusal lists every port, with its fault. */
  public IbDevice open(DeviceChoice choice, Poller poller) throws DeviceException {
    List<Found> seen = new ArrayList<>();
    for (Found each : list()) {
      if (each.problem().isPresent() || !choice.covers(each.device(), each.number())) {
        seen.add(each);
        continue;
      }
      try {
        return open(each, poller);
      } catch (IOException unfit) {
        String problem = String.valueOf(unfit.getMessage());
        seen.add(new Found(each.device(), each.number(), each.port(), Optional.of(problem)));
      }
    }
    throw new DeviceException(
        seen.isEmpty()
            ? "libibverbs finds no RDMA device"
            : "this host has "
                + seen.stream().map(Found::toString).collect(Collectors.joining(", ")));
  }

  static NativeStruct attributes(Ibverbs verbs, long context) throws DeviceException {
    NativeStruct attributes = new NativeStruct(ATTRIBUTE_BYTES);
    Refusals.check(verbs.ibv_query_device(context, attributes.address), "query the device");
    return attributes;
  }

  private IbDevice open(Found port, Poller poller) throws IOException {
    long[] context = new long[1];
    forEachDevice(
        (name, device) -> {
          if (name.equals(port.device())) {
            context[0] = verbs.ibv_open_device(device);
          }
        });
    Resources resources = new Resources(verbs);
    resources.adopt(Resources.Kind.CONTEXT, context[0], "open it");
    try {
      PortReader reader = new PortReader(verbs, context[0], port.number(), hints);
      return new IbDevice(port.name(), verbs, context[0], resources, reader, poller);
    } catch (IOException unfit) {
      resources.destroyAll();
      throw unfit;
    }
  }

  private void addPorts(String name, long device, List<Found> found) {
    long context = verbs.ibv_open_device(device);
    try {
      if (context == 0) {
        throw Refusals.of("open its file in /dev/infiniband", -1);
      }
      int ports = Byte.toUnsignedInt(attributes(verbs, context).bytes.get(PORT_COUNT_AT));
      for (int number = 1; number <= ports; number++) {
        Port port = new PortReader(verbs, context, number, hints).read().port();
        Optional<String> problem = port.active() ? Optional.empty() : Optional.of("down");
        found.add(new Found(name, number, Optional.of(port), problem));
      }
    } catch (DeviceException unfit) {
      found.add(new Found(name, 0, Optional.empty(), Optional.ofNullable(unfit.getMessage())));
    } finally {
      if (context != 0) {
        verbs.ibv_close_device(context);
      }
    }
  }

  /** By name, as the library's own order varies. A kernel without RDMA gives no list at all. */
  private void forEachDevice(BiConsumer<String, Long> action) {
    int[] count = new int[1];
    long list = verbs.ibv_get_device_list(count);
    if (list == 0) {
      return;
    }
    try {
      Map<String, Long> byName = new TreeMap<>();
      for (long i = 0; i < count[0]; i++) {
        long device = MemoryIO.getInstance().getAddress(list + i * Long.BYTES);
        byName.put(verbs.ibv_get_device_name(device), device);
      }
      byName.forEach(action);
    } finally {
      verbs.ibv_free_device_list(list);
    }
  }
}
