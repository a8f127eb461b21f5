package io.mpxyd.daemon.engine;

import io.mpxyd.daemon.client.Accounts;
import io.mpxyd.daemon.client.Client;
import io.mpxyd.daemon.client.ClientSocket;
import io.mpxyd.daemon.client.Services;
import io.mpxyd.daemon.cm.ConnectionManager;
import io.mpxyd.daemon.config.FabricSettings;
import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.daemon.config.Quotas;
import io.mpxyd.daemon.config.VerbsSettings;
import io.mpxyd.daemon.fabric.local.LocalFabric;
import io.mpxyd.daemon.fabric.tcp.Dialler;
import io.mpxyd.daemon.fabric.tcp.LinkSizes;
import io.mpxyd.daemon.fabric.tcp.TcpFabric;
import io.mpxyd.daemon.fabric.verbs.Fabrics;
import io.mpxyd.daemon.fabric.verbs.VerbsFabric;
import io.mpxyd.daemon.fabric.verbs.device.Device;
import io.mpxyd.daemon.fabric.verbs.device.DeviceException;
import io.mpxyd.daemon.proxy.Proxy;
import io.mpxyd.daemon.stats.Counters;
import io.mpxyd.daemon.stats.Disconnects;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.stats.Snapshots;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.stat.Snapshot;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.random.RandomGenerator;

/**
 * All of a daemon above the system calls. It is handed its time, randomness, streams and clients,
 * and never waits. A turn is {@link #transmit}, then whatever input is ready, then {@link #settle}.
 */
public final class Engine {
  /** How long a stopping daemon waits for its peers to confirm their disconnects. */
  private static final int FAREWELL_MS = 1000;

  private final Services services;
  private final Timers timers = new Timers();
  private final Proxy proxy;
  private final LocalFabric local;
  private final Fabrics fabrics;
  private final TcpFabric tcp;

  /** Each with the id by which statistics know it. */
  private final Map<Client, Long> clients = new LinkedHashMap<>();

  private long lastClientId;
  private boolean backlog;
  private boolean stopping;
  private boolean outOfPatience;

  /** The fabric's listen addresses have their real ports. It starts with the default limits. */
  public Engine(
      ProxySettings settings,
      FabricSettings fabric,
      LinkSizes sizes,
      RandomGenerator random,
      Dialler dialler) {
    Counters counters = new Counters();
    ErrorLog errors = new ErrorLog(timers, counters);
    ConnectionManager connections = new ConnectionManager(settings, timers, counters, random);
    proxy = new Proxy(settings, fabric.timeoutMs(), timers, counters, errors);
    local = new LocalFabric(timers, connections);
    fabrics =
        new Fabrics(
            new VerbsFabric.Context(
                settings, fabric.timeoutMs(), timers, counters, errors, random, connections),
            events ->
                new TcpFabric(
                    fabric,
                    sizes,
                    new TcpFabric.Context(
                        timers, counters, errors, random, dialler, events, local)));
    tcp = fabrics.tcp();
    services =
        new Services(
            settings,
            timers,
            counters,
            errors,
            random,
            proxy,
            connections,
            fabrics,
            new Disconnects(timers),
            new Snapshots(timers, this::snapshot),
            new Accounts(Quotas.DEFAULTS, timers, errors));
  }

  /**
   * Once: before the first turn, unless it is expected. The caller closes the device, after {@link
   * #close}.
   */
  public void useVerbs(Device device, VerbsSettings settings) throws DeviceException {
    fabrics.useVerbs(device, settings);
  }

  public Services services() {
    return services;
  }

  public int clientCount() {
    return clients.size();
  }

  public void setQuotas(Quotas quotas) {
    services.accounts().setQuotas(quotas);
    tcp.setQuotas(quotas);
  }

  public void onClient(ClientSocket socket) {
    Optional<String> refusal = services.accounts().whyNoClient(socket.credentials().uid());
    if (refusal.isPresent()) {
      Client.turnAway(services, socket, refusal.get());
    } else {
      clients.put(new Client(services, socket, clients::remove), ++lastClientId);
    }
  }

  /** Sends what clients have posted, with all acknowledgements. Returns whether there was any. */
  public boolean transmit() {
    boolean worked = proxy.poll() || tcp.hasWork();
    backlog = tcp.flush(true);
    return fabrics.flushVerbs() || worked;
  }

  /**
   * Acts on this turn's input, and shows clients the results. Acknowledgements are left for the
   * next turn, so that a client which answers at once has them ride with its answer.
   */
  public boolean settle() {
    boolean worked = timers.runDue();
    worked |= local.pump();
    worked |= fabrics.pollVerbs();
    proxy.publish();
    if (fabrics.flushVerbs()) {
      worked = true;
      proxy.publish();
    }
    if (!backlog && tcp.hasWork()) {
      backlog = tcp.flush(false);
      proxy.publish();
    }
    return worked;
  }

  /** Whether there is more to move at once, without letting anyone else run first. */
  public boolean hasBacklog() {
    return backlog || local.hasWork() || fabrics.hasVerbsWork();
  }

  /** Leaves all rings to their doorbells. False if there is work after all. */
  public boolean prepareToSleep() {
    if (tcp.hasWork() || local.hasWork() || !fabrics.prepareVerbsToSleep() || !proxy.unwatchAll()) {
      return false;
    }
    proxy.publish();
    return true;
  }

  /** Disconnects every client's peers, and drops the clients. Turns go on until it has stopped. */
  public void beginStop() {
    stopping = true;
    List.copyOf(clients.keySet()).forEach(Client::onDaemonStopping);
    timers.create(() -> outOfPatience = true).startMs(FAREWELL_MS);
  }

  public boolean hasStopped() {
    return stopping && (outOfPatience || services.connections().connectionCount() == 0);
  }

  /** Drops whatever is left. */
  public void close() {
    List.copyOf(clients.keySet()).forEach(Client::onDaemonStopping);
    tcp.flush(true);
    fabrics.close();
  }

  private Snapshot snapshot() {
    return Census.take(services, clients);
  }
}
