package io.mpxyd.daemon.engine;

import io.mpxyd.daemon.client.Accounts;
import io.mpxyd.daemon.client.Clients;
import io.mpxyd.daemon.cm.ConnectionManager;
import io.mpxyd.daemon.config.Capacity;
import io.mpxyd.daemon.config.FabricSettings;
import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.daemon.config.Quotas;
import io.mpxyd.daemon.fabric.Fabric;
import io.mpxyd.daemon.fabric.choice.Fabrics;
import io.mpxyd.daemon.fabric.tcp.Dialler;
import io.mpxyd.daemon.fabric.tcp.LinkSizes;
import io.mpxyd.daemon.fabric.verbs.VerbsFabric;
import io.mpxyd.daemon.movers.Movers;
import io.mpxyd.daemon.proxy.Proxy;
import io.mpxyd.daemon.proxy.ring.Rings;
import io.mpxyd.daemon.stats.Counters;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.stats.Snapshots;
import io.mpxyd.daemon.time.Timers;
import java.util.random.RandomGenerator;

/**
 * All of a daemon above the system calls. It is handed its time, randomness, streams and clients,
 * and never waits. A turn is {@link #transmit}, then whatever input is ready, then {@link #settle}.
 */
public final class Engine {
  /** How long a stopping daemon waits for its peers to confirm their disconnects. */
  private static final int FAREWELL_MS = 1000;

  private final Timers timers = new Timers(this::onFault);
  private final Counters counters = new Counters();
  private final ErrorLog errors = new ErrorLog(timers, counters);
  private final Accounts accounts = new Accounts(Quotas.DEFAULTS, timers, errors);
  private final Snapshots snapshots = new Snapshots(timers, () -> Census.take(this));
  private final Rings rings = new Rings(timers);
  private final Movers movers = new Movers(timers);
  private final Proxy proxy;
  private final ConnectionManager connections;
  private final Fabrics fabrics;
  private final Clients clients;

  /** The length of the turns that had work, as their runner has measured it. */
  long busyNanos;

  /** Whether a client's ring had moved, in the latest turn. */
  boolean foundPosts;

  private boolean stopping;
  private boolean outOfPatience;

  /** The fabric's listen addresses have their real ports. It starts with the default limits. */
  public Engine(
      ProxySettings settings,
      FabricSettings fabric,
      LinkSizes sizes,
      RandomGenerator random,
      Dialler dialler) {

    connections = new ConnectionManager(settings, timers, counters, errors, random);
    proxy = new Proxy(settings, fabric.timeoutMs(), rings, counters, errors);
    fabrics =
        new Fabrics(
            new VerbsFabric.Context(
                settings, fabric.timeoutMs(), timers, counters, errors, random, connections),
            fabric,
            sizes,
            dialler,
            movers);
    clients =
        new Clients(
            timers, counters, errors, random, proxy, connections, fabrics, accounts, snapshots);
  }

  public Timers timers() {
    return timers;
  }

  public Counters counters() {
    return counters;
  }

  public ErrorLog errors() {
    return errors;
  }

  public Accounts accounts() {
    return accounts;
  }

  public Snapshots snapshots() {
    return snapshots;
  }

  public Proxy proxy() {
    return proxy;
  }

  public ConnectionManager connections() {
    return connections;
  }

  public Fabrics fabrics() {
    return fabrics;
  }

  public Movers movers() {
    return movers;
  }

  public Clients clients() {
    return clients;
  }

  public void setQuotas(Quotas quotas) {
    accounts.setQuotas(quotas);
    clients.limitBandwidth();
    fabrics.setQuotas(quotas);
  }

  /** Derives the daemon's budgets from it. */
  public void setCapacity(Capacity capacity) {
    accounts.setCapacity(capacity);
    proxy.keepSpare(capacity.spareRequests());
  }

  /** Sends what clients have posted, with all acknowledgements. Returns whether there was any. */
  public boolean transmit() {
    foundPosts = rings.poll();
    boolean worked = movers.collect() || foundPosts;
    for (Fabric fabric : fabrics.all()) {
      worked |= fabric.transmit();
    }
    return worked;
  }

  /**
   * Acts on this turn's input, and shows clients the results. A fabric may leave acknowledgements
   * for the next turn, so that a client which answers at once has them ride with its answer.
   */
  public boolean settle() {
    boolean worked = timers.runDue();
    worked |= movers.help();
    for (Fabric fabric : fabrics.all()) {
      worked |= fabric.receive();
    }
    rings.publish();
    for (Fabric fabric : fabrics.all()) {
      fabric.reply();
    }
    rings.publish();
    return worked;
  }

  /** Whether there is more to move at once, without letting anyone else run first. */
  public boolean hasBacklog() {
    for (Fabric fabric : fabrics.all()) {
      if (fabric.hasBacklog()) {
        return true;
      }
    }
    return movers.hasBacklog();
  }

  /** Whether a client that cannot wake the engine has been active lately. */
  boolean expectsSilentWork() {
    return timers.now() < rings.awakeUntil();
  }

  /** Before a turn that does not follow a yield, in which a client could have replied. */
  public void expectSleep() {
    for (Fabric fabric : fabrics.all()) {
      fabric.expectSleep();
    }
  }

  /** Leaves all rings to their doorbells. False if there is work after all. */
  public boolean prepareToSleep() {
    for (Fabric fabric : fabrics.all()) {
      if (!fabric.prepareToSleep()) {
        return false;
      }
    }
    if (!movers.prepareToSleep() || !rings.unwatchAll()) {
      return false;
    }
    rings.publish();
    return true;
  }

  /** Disconnects every client's peers, and drops the clients. Turns go on until it has stopped. */
  public void beginStop() {
    stopping = true;
    clients.dropAll();
    timers.create(() -> outOfPatience = true).startMs(FAREWELL_MS);
  }

  public boolean hasStopped() {
    return stopping && (outOfPatience || connections.connectionCount() == 0);
  }

  /** Drops whatever is left, and releases all clients' memory. */
  public void close() {
    clients.dropAll();
    for (Fabric fabric : fabrics.all()) {
      fabric.close();
    }
    timers.drain();
  }

  /**
   * For a fault in work that is no one client's or link's. That work is lost, and all else goes on.
   */
  void onFault(RuntimeException fault) {
    errors.reportInternal("the engine", fault);
  }
}
