package io.mpxyd.daemon.client;

import io.mpxyd.daemon.cm.ConnectionManager;
import io.mpxyd.daemon.config.Allowance;
import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.datagram.Exchange;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.fabric.choice.Fabrics;
import io.mpxyd.daemon.memory.MemoryTable;
import io.mpxyd.daemon.proxy.Proxy;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Counters;
import io.mpxyd.daemon.stats.Disconnects;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.stats.Snapshots;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.protocol.stat.Row;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/** Admits clients, and gives each handler of a session only those parts that it uses. */
public final class Clients {
  private final Timers timers;
  private final Counters counters;
  private final ErrorLog errors;
  private final RandomGenerator random;
  private final Proxy proxy;
  private final Fabrics fabrics;
  private final Accounts accounts;
  private final Snapshots snapshots;
  private final Disconnects disconnects;
  private final PairDirectory directory;

  private final Admission admission;
  private final Set<Client> sessions = new LinkedHashSet<>();

  /** The sessions that have asked for a notifier's key, by that key. */
  private final Map<Long, Notifiers> notified = new HashMap<>();

  private final Set<Endpoint> lingering = new LinkedHashSet<>();

  private long lastId;
  private String adminSocket = "";

  public Clients(
      Timers timers,
      Counters counters,
      ErrorLog errors,
      RandomGenerator random,
      Proxy proxy,
      ConnectionManager connections,
      Fabrics fabrics,
      Accounts accounts,
      Snapshots snapshots) {
    this.timers = timers;
    this.counters = counters;
    this.errors = errors;
    this.random = random;
    this.proxy = proxy;
    this.fabrics = fabrics;
    this.accounts = accounts;
    this.snapshots = snapshots;
    disconnects = new Disconnects(timers);
    directory =
        new PairDirectory(
            connections,
            fabrics.tcp(),
            new Exchange(proxy, timers, counters, errors),
            accounts,
            proxy.settings().pairsAcrossUsers(),
            random);
    connections.listenForNumbers(directory);
    admission = new Admission(timers, connections);
  }

  public int count() {
    return sessions.size();
  }

  /** For the statistics, from which the tools learn it. */
  public void setAdminSocket(String path) {
    adminSocket = path;
  }

  /** Applies a changed limit to the clients that are there. */
  public void limitBandwidth() {
    sessions.forEach(client -> client.account.limitBandwidth());
  }

  /** No limit keeps the administrator out. */
  public void admit(ClientSocket socket) {
    Optional<String> refusal =
        socket.isAdminSocket()
            ? Optional.empty()
            : accounts.whyNoClient(socket.credentials().uid());
    if (refusal.isPresent()) {
      turnAway(socket, refusal.get());
      return;
    }
    try {
      MemoryTable memory = new MemoryTable(random);
      sessions.add(
          new Client(
              ++lastId,
              socket,
              timers,
              counters,
              accounts,
              memory,
              this::handlers,
              sessions::remove));
    } catch (RuntimeException fault) {
      errors.reportInternal("a new client", fault);
      socket.close();
    }
  }

  /** Tells a newcomer why it cannot be served, and hangs up. */
  public void turnAway(ClientSocket socket, String why) {
    String who = "a client of uid " + Integer.toUnsignedString(socket.credentials().uid());
    errors.report(Counter.CLIENTS_REFUSED, who, why);
    socket.write(Mix.framed(Client.explanation(MixStatus.ENOMEM, why)), false);
    socket.close();
  }

  /** Disconnects their peers, says goodbye and frees all that they hold. */
  public void dropAll() {
    List.copyOf(sessions).forEach(Client::onDaemonStopping);
    List.copyOf(lingering)
        .forEach(each -> each.end(Cause.DAEMON_STOPPED, "the daemon was stopped"));
    directory.exchange.onDaemonStopping();
  }

  /** Each client's row, then those of its listeners and endpoints; then what outlives clients. */
  public void describe(Consumer<Row> rows) {
    Map<Optional<InetSocketAddress>, String> peerNames = new HashMap<>();
    sessions.forEach(client -> client.describe(peerNames, rows));
    accounts.totals.describe(admission.refusedNanos(), rows);
    Allowance limit = accounts.quotas.of(Quota.BANDWIDTH);
    rows.accept(
        new Row.Control(
            adminSocket,
            admission.isDraining(),
            limit.perClient() == Allowance.NONE ? 0 : limit.perClient(),
            limit.perUser() == Allowance.NONE ? 0 : limit.perUser()));
  }

  public void describeDisconnects(Consumer<Row> rows) {
    disconnects.describe(rows);
  }

  private Handlers handlers(Client client) {
    Router router = new ClientRouter(fabrics, client.account);
    MemoryRequests memory = new MemoryRequests(client, proxy.rings(), fabrics);
    Doorbell doorbell = new Doorbell(client, memory, proxy.rings());
    Endpoints endpoints = new Endpoints(client, proxy.rings(), disconnects);
    CopyRequests copies = new CopyRequests(client, proxy.rings(), memory, doorbell, endpoints);
    Router links = new ClientRouter(fabrics.tcp(), client.account);
    QueueRequests queues = new QueueRequests(client, proxy, memory, doorbell, endpoints, copies);
    return new Handlers(
        new Opening(client, proxy.settings(), accounts, admission, fabrics, counters),
        memory,
        doorbell,
        endpoints,
        copies,
        new KeyRing(client, memory, copies),
        queues,
        new SocketRequests(client, proxy, memory, endpoints),
        new ConnectionRequests(client, directory, router, links, accounts.heldPorts, endpoints),
        new NumberedRequests(client, directory, links, endpoints, queues),
        new DatagramRequests(client, directory, links, endpoints, queues),
        new StreamRequests(client, proxy, memory, doorbell, endpoints, lingering),
        new StatRequests(client, snapshots, accounts.leases),
        new PingRequests(client, router, fabrics),
        new Notifiers(client, notified, random),
        new AdminRequests(client, admission, sessions));
  }
}
