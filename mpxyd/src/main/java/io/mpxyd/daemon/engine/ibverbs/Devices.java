package io.mpxyd.daemon.engine.ibverbs;

import com.kenai.jffi.MemoryIO;
import io.mpxyd.channel.NativeStruct;
import io.mpxyd.daemon.config.DeviceChoice;
import io.mpxyd.daemon.config.VerbsSettings;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Gid;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.device.Port;
import io.mpxyd.daemon.engine.linux.Poller;
import java.util.ArrayList;
import java.util.Comparator;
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
   * @param ours whether it has one of the addresses that were looked for
   */
  public record Found(
      String device, int number, Optional<Port> port, Optional<String> problem, boolean ours) {
    public boolean isDown() {
      return problem.equals(Optional.of(DOWN));
    }

    public String name() {
      return port.isPresent() ? device + ":" + number : device;
    }

    @Override
    public String toString() {
      return name() + " (" + problem.orElseGet(() -> describe(port.orElseThrow())) + ")";
    }
  }

  private static final String DOWN = "down";
  private static final int ATTRIBUTE_BYTES = 232;
  private static final int PORT_COUNT_AT = 227;

  private final Ibverbs verbs;
  private final List<Gid> own;
  private final List<Gid> hints;
  private final VerbsSettings settings;

  public Devices(List<Gid> own) throws DeviceException {
    this(own, VerbsSettings.DEFAULTS);
  }

  /**
   * A port that has one of our own addresses is preferred. Of a RoCE port's GIDs, the one is used
   * that is most like a listed peer's, or else like our own.
   */
  public Devices(List<Gid> own, VerbsSettings settings) throws DeviceException {
    List<Gid> peers =
        settings.peers().stream().map(Path::gid).filter(gid -> !gid.isNone()).toList();
    this.verbs = Ibverbs.load(Ibverbs.FILE);
    this.own = own;
    this.hints = peers.isEmpty() ? own : peers;
    this.settings = settings;
  }

  public static String describe(Port port) {
    return (port.ethernet() ? "RoCE" : "InfiniBand, LID " + port.lid())
        + ", GID "
        + port.gid()
        + ", MTU "
        + Port.mtuBytes(port.mtu());
  }

  public static String describe(List<Found> ports) {
    return ports.isEmpty()
        ? "libibverbs finds no RDMA device"
        : "this host has " + ports.stream().map(Found::toString).collect(Collectors.joining(", "));
  }

  public List<Found> list() {
    List<Found> found = new ArrayList<>();
    forEachDevice((name, device) -> addPorts(name, device, found));
    return found;
  }

  /**
   * The first port of the choice that works, ours before others. No other stands in for one of ours
   * that is down. The refusal lists every port, with its fault.
   */
  public IbDevice open(DeviceChoice choice, List<Found> ports, Poller poller)
      throws DeviceException {
    List<Found> seen = new ArrayList<>();
    boolean oursIsDown = false;
    for (Found each : ports.stream().sorted(Comparator.comparing(port -> !port.ours())).toList()) {
      boolean covered = choice.covers(each.device(), each.number());
      oursIsDown |= covered && each.ours() && each.isDown();
      if (!covered || each.problem().isPresent() || (oursIsDown && !each.ours())) {
        seen.add(each);
        continue;
      }
      try {
        return open(each, poller);
      } catch (DeviceException unfit) {
        Optional<String> problem = Optional.of(String.valueOf(unfit.getMessage()));
        seen.add(new Found(each.device(), each.number(), each.port(), problem, each.ours()));
      }
    }
    throw new DeviceException(describe(seen));
  }

  static NativeStruct attributes(Ibverbs verbs, long context) throws DeviceException {
    NativeStruct attributes = new NativeStruct(ATTRIBUTE_BYTES);
    Refusals.check(verbs.ibv_query_device(context, attributes.address), "query the device");
    return attributes;
  }

  private IbDevice open(Found port, Poller poller) throws DeviceException {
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
      PortReader reader = new PortReader(verbs, context[0], port.number(), hints, settings);
      return new IbDevice(port.name(), verbs, context[0], resources, reader, settings, poller);
    } catch (DeviceException unfit) {
      resources.destroyAll();
      throw unfit;
    }
  }

  private void addPorts(String name, long device, List<Found> found) {
    long context = verbs.ibv_open_device(device);
    try {
      if (context == 0) {
        throw Refusals.ofOpening();
      }
      int ports = Byte.toUnsignedInt(attributes(verbs, context).bytes.get(PORT_COUNT_AT));
      for (int number = 1; number <= ports; number++) {
        PortReader.Reading reading = new PortReader(verbs, context, number, hints, settings).read();
        boolean ours = own.stream().anyMatch(address -> has(reading, address));
        found.add(new Found(name, number, Optional.of(reading.port()), problemOf(reading), ours));
      }
    } catch (DeviceException unfit) {
      found.add(
          new Found(name, 0, Optional.empty(), Optional.ofNullable(unfit.getMessage()), false));
    } finally {
      if (context != 0) {
        verbs.ibv_close_device(context);
      }
    }
  }

  /** An InfiniBand port learns the first half of its GID only as it comes up. */
  private static boolean has(PortReader.Reading reading, Gid address) {
    return reading.gids().stream()
        .anyMatch(
            gid -> reading.port().ethernet() ? gid.equals(address) : gid.low() == address.low());
  }

  private Optional<String> problemOf(PortReader.Reading reading) {
    if (!reading.up()) {
      return Optional.of(DOWN);
    } else if (reading.port().active()) {
      return Optional.empty();
    }
    return Optional.of(
        reading.port().ethernet()
            ? "RoCE has no partitions: remove verbs_pkey"
            : "it is not in the partition 0x%04x: correct verbs_pkey, or add it at the subnet manager"
                .formatted(settings.pkey()));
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
