package io.mpxyd.test.sim;

import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.daemon.engine.Engine;
import io.mpxyd.daemon.fabric.tcp.LinkSizes;
import io.mpxyd.test.sim.core.Clock;
import io.mpxyd.test.sim.core.Violation;
import java.lang.management.ManagementFactory;
import java.util.List;

/** Every daemon's program connects to every other's at once, so each pair also dials both ways. */
final class AllToAll {
  private AllToAll() {}

  /** A whole run, with all its checks. Each daemon must have exactly one link to each other. */
  static void run(long seed, int daemons) {
    World world = new World(seed, new Coverage());
    Cluster cluster = connect(world, daemons);
    for (Host host : world.hosts) {
      Engine engine = host.engine();
      Violation.unless(
          engine.fabrics().tcp().linkCount() == daemons - 1
              && engine.connections().connectionCount() == 2 * (daemons - 1),
          host,
          "it has the wrong number of links or connections");
    }
    cluster.finish();
  }

  /** The heap that goes when the engines do, while all connections stand, per daemon. */
  static long heapBytesPerDaemon(long seed, int daemons) {
    World world = new World(seed, new Coverage());
    connect(world, daemons);
    long withEngines = heapInUse();
    world.hosts.forEach(Host::forgetEngine);
    return (withEngines - heapInUse()) / world.hosts.size();
  }

  private static Cluster connect(World world, int daemons) {
    world.plan.settings = daemon -> ProxySettings.DEFAULTS;
    world.plan.linkSizes = () -> LinkSizes.DEFAULT;
    world.plan.messageBytes = 200;
    world.plan.leastRequests = 4;
    world.plan.mostRequests = 8;
    world.plan.regionBytes = 1 << 20;
    // A program's step looks at all its endpoints, so fewer and larger steps are much cheaper.
    world.plan.thinkNanos = 2 * Clock.MILLISECOND;
    Cluster cluster = new Cluster(world, daemons);
    List<Program> programs = cluster.startPrograms();
    for (Program from : programs) {
      programs.stream().filter(to -> to != from).forEach(to -> new Conversation(from, to));
    }
    cluster.settle();
    return cluster;
  }

  /** The serial collector leaves some garbage in place in all but every fourth collection. */
  private static long heapInUse() {
    long least = Long.MAX_VALUE;
    for (int i = 0; i < 4; i++) {
      System.gc();
      least = Math.min(least, ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
    }
    return least;
  }
}
