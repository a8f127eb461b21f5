package io.mpxyd.test.sim;

import io.mpxyd.daemon.engine.Engine;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.test.sim.core.Clock;
import io.mpxyd.test.sim.core.Violation;
import java.util.List;
import java.util.Optional;

/** The steps of a run, from the start of the daemons to the proof that nothing is left. */
final class Cluster {
  private final World world;

  Cluster(World world, int daemons) {
    this.world = world;
    for (int i = 0; i < daemons; i++) {
      new Host(world, this::startBusyProgram);
    }
  }

  /** Starts one on each host that has none, and waits until all listen. */
  List<Program> startPrograms() {
    for (Host host : world.hosts) {
      if (host.sockets.isEmpty()) {
        new Program(world, host, program -> {});
      }
    }
    settle();
    return readyPrograms();
  }

  /** Starts one that makes connections of its own accord. */
  void startBusyProgram(Host host) {
    new Program(
        world,
        host,
        program -> {
          if (program.isReady()) {
            connectAtRandom(program);
          }
        });
  }

  void connectAtRandom(Program from) {
    Program to = world.dice.of(readyPrograms());
    if (to.host == from.host) {
      // A link has more to go wrong, so it gets a second chance.
      to = world.dice.of(readyPrograms());
    }
    new Conversation(from, to);
    if (world.dice.oneIn(3)) {
      new Conversation(to, from);
    }
  }

  /** Runs until every connection has done all its work or has ended on both sides. */
  void settle() {
    // A connection that is starved of receives must hold up no other.
    while (true) {
      world.runUntilNone(this::unfinished);
      List<Conversation> starved =
          world.conversations.stream().filter(Conversation::isStarved).toList();
      if (starved.isEmpty()) {
        break;
      }
      for (Conversation conversation : starved) {
        for (Side side : conversation.sides()) {
          side.receives.withheld = false;
          side.program.wake();
        }
      }
    }
    for (Host host : world.hosts) {
      // Results are rightly kept while a link is being dialled again.
      boolean mayKeep =
          world.hosts.stream().anyMatch(peer -> world.network.isDisturbed(host, peer));
      Violation.unless(
          mayKeep || host.engine().proxy().requestsHeld() == 0, host, "idle, it holds requests");
    }
  }

  /** Closes each connection that stands, from one side or from both at once. */
  void closeAll() {
    for (Conversation conversation : world.conversations) {
      if (!conversation.isOver()) {
        List<Side> sides = conversation.sides();
        (world.dice.oneIn(3) ? sides : List.of(world.dice.of(sides)))
            .forEach(side -> side.close(Plan.AMPLE_MS));
      }
    }
    settle();
  }

  /** Waits until every daemon must have noticed its broken links. After that none is excused. */
  void recover() {
    world.chaos.stop();
    world.runFor(3L * Plan.FABRIC_TIMEOUT_MS * Clock.MILLISECOND);
    settle();
    world.network.forgetTrouble();
    world.chaos.forget();
    settle();
  }

  /** Ends the run, with the checks that need all to be over. */
  void finish() {
    closeAll();
    readyPrograms().forEach(Program::leave);
    settle();
    if (world.plan.verbs) {
      // A full datagram queue may have dropped a DREP.
      world.runUntilNone(() -> world.hosts.stream().filter(Cluster::hasConnections).findFirst());
      settle();
    }
    world.conversations.forEach(Conversation::verify);
    world.hosts.forEach(this::requireEmpty);
    world.hosts.forEach(Host::shutDown);
    world.regions.forEach(SimRegion::verifyAndRecycle);
  }

  List<Program> readyPrograms() {
    return world.programs.stream().filter(Program::isReady).toList();
  }

  private Optional<?> unfinished() {
    for (Conversation conversation : world.conversations) {
      if (!conversation.isOver() && !conversation.isAtRest() && !conversation.isStarved()) {
        return Optional.of(conversation);
      }
    }
    return Optional.<Object>empty()
        .or(() -> world.hosts.stream().filter(host -> !host.isQuiet()).findFirst())
        .or(() -> world.programs.stream().filter(program -> !program.isIdle()).findFirst())
        .or(() -> Optional.of("the network").filter(unused -> world.network.isBusy()));
  }

  private static boolean hasConnections(Host host) {
    return host.engine().connections().connectionCount() > 0;
  }

  private void requireEmpty(Host host) {
    Engine engine = host.engine();
    Violation.unless(engine.clients().count() == 0, host, "it still has clients");
    Violation.unless(!hasConnections(host), host, "it still has connections");
    engine
        .accounts()
        .describe(row -> Violation.unless(((Row.Budget) row).used() == 0, host, "it has " + row));
    engine
        .fabrics()
        .verbs()
        .ifPresent(
            verbs -> {
              Violation.unless(verbs.laneCount() == 0, host, "it still has a verbs connection");
              Violation.unless(
                  host.device().queuePairCount() == 1, host, "it still has a queue pair");
              host.regions
                  .keySet()
                  .forEach(
                      memory ->
                          Violation.unless(
                              !host.device().isRegistered(memory),
                              host,
                              "a region is still pinned"));
            });
    int links = engine.fabrics().tcp().linkCount();
    int most =
        world.hosts.stream()
            .filter(peer -> peer != host)
            .mapToInt(peer -> Math.min(host.rails.size(), peer.rails.size()))
            .sum();
    Violation.unless(links <= most, host, "it has two links to one daemon on one rail");
    Violation.unless(host.streams.size() == links, host, "it has a stream that is not a link");
    for (String kind : List.of("MR", "CQ", "QP", "SRQ", "LISTEN")) {
      Violation.unless(
          host.count(Counter.valueOf("MCM_" + kind + "_CREATE"))
              == host.count(Counter.valueOf("MCM_" + kind + "_FREE")),
          host,
          "it has not freed every " + kind);
    }
  }
}
