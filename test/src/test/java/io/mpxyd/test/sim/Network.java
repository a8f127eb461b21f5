package io.mpxyd.test.sim;

import io.mpxyd.daemon.fabric.tcp.Dialler;
import io.mpxyd.daemon.fabric.tcp.Stream;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.test.sim.core.Clock;
import io.mpxyd.test.sim.core.Violation;
import io.mpxyd.test.sim.rdma.SimSwitch;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ObjIntConsumer;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** Joins hosts by streams, and remembers which pairs of them have had trouble. */
final class Network {
  /** What becomes of a CM message: a copy arrives after each delay, so with none it is lost. */
  @FunctionalInterface
  interface CmRule {
    List<Long> delays(CmMessage message);
  }

  private static final InetAddress REFUSING = new InetSocketAddress("10.9.0.1", 0).getAddress();
  private static final InetAddress SILENT = new InetSocketAddress("10.9.0.2", 0).getAddress();

  static final List<Long> AT_ONCE = List.of(0L);
  static final List<Long> LOST = List.of();

  CmRule cmRule = this::byChance;

  /** Sees the slot of each WR on a link, with the host that sent it. */
  ObjIntConsumer<Host> wrWatcher = (sender, slot) -> {};

  /**
   * Sees each WC on a link. If it gives more than 0, the link falls silent that short of its end.
   */
  ToIntFunction<Wc> wcRule = wc -> 0;

  /** Nothing passes from the first frame longer than this, as where the MTU is wrong. */
  int longestFrameBytes = Integer.MAX_VALUE;

  /** Bytes and delayed CM messages that are on their way. */
  int underWay;

  /** By a daemon's incarnation, and its number for a connection. */
  final Map<List<Number>, Colour> colours = new HashMap<>();

  private final World world;
  private @Nullable SimSwitch rdma;

  /** Pairs whose connections may break, and pairs where only a new dial may fail. */
  private final Set<Set<Host>> troubled = new HashSet<>();

  private final Set<Set<Host>> disturbed = new HashSet<>();
  private final Map<Rail, Long> downUntil = new HashMap<>();

  private record Rail(Set<Host> ends, int number) {}

  Network(World world) {
    this.world = world;
  }

  /** Made when the first host has a device. */
  SimSwitch rdma() {
    if (rdma == null) {
      rdma = new SimSwitch(world.clock, world.dice, world.dice.oneIn(2));
      rdma.latencyNanos = world.plan.latencyNanos / 4;
      rdma.onLoss = world.chaos::allowTime;
      rdma.datagramDelays = this::delaysOfDatagram;
    }
    return rdma;
  }

  boolean isBusy() {
    return underWay > 0 || (rdma != null && !rdma.isIdle());
  }

  /** One at which no daemon answers. */
  InetAddress deadAddress() {
    if (world.dice.oneIn(2)) {
      return REFUSING;
    }
    world.chaos.allowTime();
    return SILENT;
  }

  Stream dial(Host from, Dialler.Path path) throws IOException {
    InetSocketAddress address = path.to();
    Violation.unless(
        from.rails.stream().anyMatch(rail -> path.from().equals(Optional.of(rail.getAddress()))),
        from,
        "it dialled from an address at which it does not listen");
    if (address.getAddress().equals(REFUSING)) {
      throw new IOException("Connection refused");
    }
    if (address.getAddress().equals(SILENT)) {
      world.coverage.count(Sight.SILENT_ADDRESS);
      return SimStream.toNowhere(world, from);
    }
    Host to =
        world.hosts.stream()
            .filter(host -> host.rails.contains(address) || host.alias.equals(address))
            .findAny()
            .orElseThrow();
    if (world.chaos.strikes(Fault.DIAL_FAILED, from)) {
      markDisturbed(from, to);
      throw new IOException("Network is unreachable");
    }
    int rail = Math.max(0, to.rails.indexOf(address));
    SimStream dialler = SimStream.pair(world, from, to, rail);
    if (world.clock.now() < downUntil.getOrDefault(new Rail(pair(from, to), rail), 0L)) {
      dialler.silence();
      return dialler;
    }
    world.clock.after(
        world.dice.upTo(world.plan.latencyNanos), () -> to.accept(dialler.other(), from));
    return dialler;
  }

  /** For longer than the time-out, so that only the other rail can save the connections. */
  void takeRailDown(Host one, Host other, int rail) {
    downUntil.put(
        new Rail(pair(one, other), rail),
        world.clock.now() + 2L * Plan.FABRIC_TIMEOUT_MS * Clock.MILLISECOND);
    one.streams.stream().filter(stream -> stream.leadsTo(other, rail)).forEach(SimStream::silence);
  }

  void markTroubled(Host one, Host other) {
    troubled.add(pair(one, other));
    markDisturbed(one, other);
  }

  void markDisturbed(Host one, Host other) {
    disturbed.add(pair(one, other));
  }

  boolean isTroubled(Host one, Host other) {
    return troubled.contains(pair(one, other));
  }

  boolean isDisturbed(Host one, Host other) {
    return disturbed.contains(pair(one, other));
  }

  void forgetTrouble() {
    troubled.clear();
    disturbed.clear();
  }

  private static Set<Host> pair(Host one, Host other) {
    return one == other ? Set.of(one) : Set.of(one, other);
  }

  private List<Long> delaysOfDatagram(byte[] bytes) {
    Optional<CmMessage> message =
        bytes.length < McmMsg.LAYOUT.size()
            ? Optional.empty()
            : CmMessage.decode(ByteBuffer.wrap(bytes), 0);
    if (message.isEmpty()) {
      return AT_ONCE;
    }
    world.note("a device", "sends", message.get());
    world.coverage.add(Sight.VERBS_CONNECTION, message.get().op() == CmOp.RTU ? 1 : 0);
    return cmRule.delays(message.get());
  }

  /** A run loses fewer messages than a DREQ has tries, so every end is heard. */
  private List<Long> byChance(CmMessage message) {
    if (world.chaos.strikes(Fault.CM_LOST, message.op())) {
      return LOST;
    }
    if (world.chaos.strikes(Fault.CM_REPEATED, message.op())) {
      return List.of(0L, world.dice.oneIn(3) ? 0 : delay());
    }
    return world.chaos.strikes(Fault.CM_DELAYED, message.op()) ? List.of(delay()) : AT_ONCE;
  }

  private long delay() {
    return world.dice.upTo(300_000) * Clock.MICROSECOND;
  }
}
