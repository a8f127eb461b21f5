package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.daemon.config.VerbsSettings;
import io.mpxyd.daemon.device.Device;
import io.mpxyd.daemon.device.DeviceCompletionQueue;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Gid;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.device.Port;
import io.mpxyd.daemon.fabric.Connection;
import io.mpxyd.daemon.fabric.Fabric;
import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.fabric.RouteEvents;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.fabric.WorkConnection;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Counters;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.daemon.time.Watches;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.stat.Row;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One RDMA port: its CM datagrams, its lanes, and the turns in which they are served. */
public final class VerbsFabric implements Fabric {
  static final String NAME = "verbs";

  private static final Logger LOG = LoggerFactory.getLogger(VerbsFabric.class);

  /** A completion queue that has been empty for this long is left to its interrupt. */
  private static final long WATCH_NANOS = 1_000_000;

  private static final int DETACHMENTS_PER_TIMEOUT = 3;

  /** What the fabric is handed. */
  public record Context(
      ProxySettings proxy,
      int timeoutMs,
      Timers timers,
      Counters counters,
      ErrorLog errors,
      RandomGenerator random,
      RouteEvents events) {}

  /** A lane's constructor. */
  interface LaneMaker<L> {
    L make(VerbsLane.Parts parts) throws DeviceException;
  }

  final Device device;
  final Sizes sizes;
  final long timeoutNanos;
  final Timers timers;
  final Counters counters;
  final ErrorLog errors;
  final RandomGenerator random;
  final RouteEvents events;
  final Buffers buffers = new Buffers();
  public final Daemons daemons = new Daemons(this);
  final UpstreamPeers upstream = new UpstreamPeers(this);
  final Watches watches;
  final Datagrams datagrams;
  VerbsSettings settings;

  private final Holdings held = new Holdings();
  private final Detachments detachments;
  private final Map<Object, Tenant> tenants = new LinkedHashMap<>();
  private final Set<VerbsLane> lanes = new LinkedHashSet<>();

  private final ArrayDeque<VerbsLane> awake = new ArrayDeque<>();
  private Port port;
  private boolean failed;

  @SuppressWarnings("NullAway.Init") // It is handed to its parts, which use it only later.
  public VerbsFabric(Device device, VerbsSettings settings, Context context)
      throws DeviceException {
    this.device = device;
    this.settings = settings;
    timers = context.timers();
    counters = context.counters();
    errors = context.errors();
    random = context.random();
    events = context.events();
    watches = new Watches(timers, WATCH_NANOS);
    port = device.port();
    timeoutNanos = TimeUnit.MILLISECONDS.toNanos(context.timeoutMs());
    sizes = Sizes.cut(context.proxy(), settings, device.limits());
    detachments = new Detachments(timers, timeoutNanos / DETACHMENTS_PER_TIMEOUT);
    if (Math.min(sizes.readsIn(), sizes.readsOut()) == 0) {
      throw new DeviceException(device.name() + " cannot do RDMA READ: set verbs_device none");
    }
    try {
      datagrams = new Datagrams(this, held, this::onDatagram);
    } catch (DeviceException refusal) {
      held.release();
      throw new DeviceException(
          "%s cannot take CM messages: %s"
              .formatted(device.name(), refusal.withRemedyForShortage("lower mcm_depth")));
    }
    device.setEvents(new DeviceEvents());
    LOG.info("using {}, with {}", device.name(), sizes);
  }

  public String deviceName() {
    return device.name();
  }

  /** What upstream peers connect to. */
  public McmAddress address() {
    return McmAddress.published(
        port.lid() != 0 ? port.lid() : settings.lid(),
        datagrams.number(),
        port.gid().high(),
        port.gid().low(),
        McmAddress.MFO);
  }

  public boolean isUp() {
    return !failed && port.active();
  }

  /** The connections that hold queue pairs. */
  public int laneCount() {
    return lanes.size();
  }

  /** Takes new upstream peers. Connections that stand are kept. */
  public void reconfigure(VerbsSettings changed) {
    settings = settings.withPeers(settings.lid(), changed.anyPeer(), changed.peers());
  }

  Port port() {
    return port;
  }

  /** The route to an upstream peer, or the local one if the address is our own. */
  public void find(McmAddress peer, Route local, Router.Waiter waiter) {
    upstream.find(peer, local, waiter);
  }

  @Override
  public void describe(ToLongFunction<String> credits, Consumer<Row> rows) {
    daemons.describe(credits, rows);
    upstream.describe(rows);
  }

  @Override
  public boolean hasBacklog() {
    return !awake.isEmpty();
  }

  @Override
  public boolean receive() {
    boolean moved = watches.poll();
    detachments.check();
    return moved;
  }

  @Override
  public boolean prepareToSleep() {
    boolean idle = watches.unwatchAll();
    detachments.check();
    return idle && awake.isEmpty();
  }

  @Override
  public void reply() {
    transmit();
  }

  @Override
  public boolean transmit() {
    boolean worked = hasBacklog();
    for (int left = awake.size(); left > 0; left--) {
      awake.remove().flush();
    }
    return worked;
  }

  @Override
  public void detach(Object owner, Region region, Runnable done) {
    Tenant tenant = tenants.get(owner);
    if (tenant == null) {
      done.run();
    } else {
      detachments.await(tenant, done);
    }
  }

  @Override
  public void unpin(Object owner, Memory memory, Runnable done) {
    Tenant tenant = tenants.get(owner);
    if (tenant == null) {
      done.run();
    } else {
      tenant.release(memory, done);
    }
  }

  @Override
  public void close() {
    failed = true;
    String text = "our daemon was stopped";
    daemons.close(text);
    upstream.loseAll(Cause.DAEMON_STOPPED, text);
    List.copyOf(lanes).forEach(VerbsLane::release);
    detachments.close();
    List.copyOf(tenants.values()).forEach(Tenant::abandon);
    held.release();
  }

  /** Null if the device refuses it, in which case the connection is being ended. */
  <L extends VerbsLane> @Nullable L createLane(Connection connection, LaneMaker<L> maker) {
    if (!(connection instanceof WorkConnection work)) {
      connection.broken(Cause.NOT_SUPPORTED, "an RDMA device carries only queue pairs");
      return null;
    }
    Tenant tenant = tenants.computeIfAbsent(connection.owner(), owner -> new Tenant(this, owner));
    Holdings holdings = new Holdings();
    try {
      L lane = maker.make(new VerbsLane.Parts(this, work, tenant, holdings));
      lanes.add(lane);
      tenant.lanes.add(lane);
      return lane;
    } catch (DeviceException refusal) {
      holdings.release();
      tenant.closeIfUnused();
      String text =
          "%s has no room for a connection: %s"
              .formatted(
                  device.name(),
                  refusal.withRemedyForShortage(
                      "close others, or lower proxy_rx_depth, proxy_tx_depth or mcm_ib_inline"));
      report(connection.toString(), text);
      connection.broken(Cause.NO_RESOURCES, text);
      return null;
    }
  }

  void schedule(VerbsLane lane) {
    awake.add(lane);
  }

  void forget(VerbsLane lane) {
    if (lanes.remove(lane)) {
      lane.tenant.lanes.remove(lane);
      lane.tenant.closeIfUnused();
    }
  }

  void forget(Object owner, Tenant tenant) {
    tenants.remove(owner, tenant);
  }

  void report(String subject, String text) {
    errors.report(Counter.VERBS_FAILURES, subject, text);
  }

  void drop(Path from, String why) {
    errors.report(Counter.DATAGRAMS_DROPPED, "a datagram from " + name(from), why);
  }

  String whyDown() {
    return failed
        ? device.name() + " has failed: see the daemon's log, and restart the daemon"
        : "the port of " + device.name() + " is down: " + port.remedyIfDown();
  }

  /** What this port goes by of an address. */
  Path pathTo(int lid, Gid gid) {
    return new Path(port.ethernet() ? 0 : lid, port.global() ? gid : Gid.NONE);
  }

  void onFatal(String reason) {
    if (!failed) {
      failed = true;
      breakAll(
          "%s has failed (%s): restart the daemon to use it again"
              .formatted(device.name(), reason));
    }
  }

  static String name(Path path) {
    return path.lid() != 0 ? "LID " + path.lid() : "GID " + path.gid();
  }

  private void onDatagram(ByteBuffer bytes, Path from, int sendersPair) {
    if (!isUp()) {
      return;
    }
    try {
      if (Daemons.isFromOurs(bytes)) {
        daemons.onDatagram(bytes, from, sendersPair);
      } else {
        upstream.onDatagram(bytes, from, sendersPair);
      }
    } catch (RuntimeException fault) {
      errors.reportInternal("a datagram from " + name(from), fault);
    }
  }

  private void breakAll(String text) {
    report(NAME, text);
    daemons.onPortLost(text);
    upstream.loseAll(Cause.LINK_LOST, text);
  }

  private void breakLanes(Predicate<VerbsLane> affected, String reason) {
    for (VerbsLane lane : lanes.stream().filter(affected).toList()) {
      lane.catchUp(); // A completion may say more.
      if (!lane.isReleased()) {
        lane.onFailure(VerbsLane.failed(reason));
      }
    }
  }

  private final class DeviceEvents implements Device.Events {
    @Override
    public void onPortChanged() {
      Port before = port;
      port = device.port();
      if (failed) {
        return;
      }
      if (before.active() && !port.active()) {
        breakAll(whyDown());
      } else if (before.active() && !before.path().equals(port.path())) {
        breakAll("the port of " + device.name() + " has a new address: connect again");
      } else if (!before.active() && port.active()) {
        LOG.info("the port of {} is up", device.name());
        daemons.onPortUp();
      }
    }

    @Override
    public void onFatal(String reason) {
      VerbsFabric.this.onFatal(reason);
    }

    @Override
    public void onQueuePairFailed(int number, String reason) {
      if (number == datagrams.number()) {
        onFatal(reason);
      } else {
        breakLanes(lane -> lane.hasPair(number), reason);
      }
    }

    @Override
    public void onCompletionQueueFailed(DeviceCompletionQueue queue, String reason) {
      if (datagrams.uses(queue)) {
        onFatal(reason);
      } else {
        breakLanes(lane -> lane.watch.queue == queue, reason);
      }
    }
  }
}
