package io.mpxyd.test.sim;

import io.mpxyd.daemon.fabric.tcp.Stream;
import io.mpxyd.protocol.mcm.CmMessage;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.ObjIntConsumer;

/** Joins hosts by streams, and remembers which pairs of them have had trouble. */
final class Network {
  /** What becomes of a CM message: a copy arrives after each delay, so with none it is lost. */
  @FunctionalInterface
  interface CmRule {
    List<Long> delays(CmMessage message);
  }

  static final List<Long> AT_ONCE = List.of(0L);
  static final List<Long> LOST = List.of();

  CmRule cmRule = this::byChance;

  /** Sees the slot of each WR on a link, with the host that sent it. */
  ObjIntConsumer<Host> wrWatcher = (sender, slot) -> {};

  /** Bytes and delayed CM messages that are on their way. */
  int underWay;

  private final World world;
  private final Set<List<Host>> troubled = new HashSet<>();

  Network(World world) {
    this.world = world;
  }

  Stream dial(Host from, InetSocketAddress address) throws IOException {
    Host to =
        world.hosts.stream()
            .filter(host -> host.address.equals(address) || host.alias.equals(address))
            .findAny()
            .orElseThrow();
    if (world.chaos.strikes(Fault.DIAL_FAILED, from)) {
      markTroubled(from, to);
      throw new IOException("Network is unreachable");
    }
    SimStream dialler = SimStream.pair(world, from, to);
    world.clock.after(
        world.dice.upTo(world.plan.latencyNanos), () -> to.accept(dialler.other(), from));
    return dialler;
  }

  void markTroubled(Host one, Host other) {
    troubled.add(List.of(one, other));
    troubled.add(List.of(other, one));
  }

  boolean isTroubled(Host one, Host other) {
    return troubled.contains(List.of(one, other));
  }

  void forgetTrouble() {
    troubled.clear();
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
