package io.mpxyd.daemon.cm;

import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.daemon.fabric.Claimant;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.fabric.RouteEvents;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Counters;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.Ending;
import io.mpxyd.protocol.mcm.McmAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.random.RandomGenerator;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** Makes connections, and brings each CM message to its connection or its listener. */
public final class ConnectionManager implements RouteEvents {
  private static final int EARLY_LOOKS = 25;
  private static final int EARLY_LOOK_MS = 20;
  private static final int MOST_EARLY_REQUESTS = 256;

  final ProxySettings settings;
  final Timers timers;
  final Counters counters;
  final ErrorLog errors;
  final Ports ports = new Ports();

  private final RandomGenerator random;
  private final Map<Route, RouteTable> tables = new LinkedHashMap<>();
  private final Int2ObjectHashMap<CmConnection> connections = new Int2ObjectHashMap<>();

  /** A daemon that was only paused can repeat a REQ before it learns that we gave it up. */
  private final RouteTable lostRoutes = new RouteTable();

  private int lastNumber;
  private int earlyRequests;
  private boolean draining;

  /**
   * What a client asks for.
   *
   * @param daemon empty for this one
   * @param upstream a peer with no link, which is meant if it is there
   */
  public record Target(
      Optional<InetSocketAddress> daemon,
      Optional<McmAddress> upstream,
      int port,
      long timeoutMs) {}

  /** A client's side of a connection. */
  public record Party(
      Traffic traffic,
      ConnectionEvents events,
      Claimant client,
      ByteBuffer privateData,
      ByteBuffer annex) {}

  public ConnectionManager(
      ProxySettings settings,
      Timers timers,
      Counters counters,
      ErrorLog errors,
      RandomGenerator random) {
    this.settings = settings;
    this.timers = timers;
    this.counters = counters;
    this.errors = errors;
    this.random = random;
  }

  /** Connections in any state, with those that await a DREP. */
  public int connectionCount() {
    return connections.size();
  }

  /** While it is, every new request is refused. */
  public void setDraining(boolean refuses) {
    draining = refuses;
  }

  public boolean isDraining() {
    return draining;
  }

  /** Port 0 picks a free one that is not to be avoided. Empty if it is taken. */
  public OptionalInt listen(int port, Listener listener, IntPredicate avoided) {
    return ports.listen(port, listener, avoided);
  }

  /** Gives it the requests for port 0, which name a pair by its number. */
  public void listenForNumbers(Listener listener) {
    ports.listenForNumbers(listener);
  }

  public void stopListening(int port) {
    ports.stopListening(port);
  }

  /** The outcome comes as an event, and never before this returns. */
  public CmConnection connect(Router router, Target target, Party party) {
    long id = random.nextLong(1, Long.MAX_VALUE);
    CmMessage.End ours = new CmMessage.End(ports.takeOutgoing(), nextNumber());
    CmConnection connection =
        new CmConnection(this, id, true, ours, new CmMessage.End(target.port(), 0));
    connections.put(ours.number(), connection);
    connection.connect(router, target, party);
    return connection;
  }

  /** Connects its traffic to itself, before this returns. */
  public CmConnection loop(Route local, Party party) {
    CmMessage.End end = new CmMessage.End(0, nextNumber());
    CmConnection connection =
        new CmConnection(this, random.nextLong(1, Long.MAX_VALUE), true, end, end);
    connections.put(end.number(), connection);
    connection.loop(local, party);
    return connection;
  }

  @Override
  public void onMessage(Route route, CmMessage message) {
    counters.increment(Counter.MCM_CM_MSG_IN);
    counters.increment(CmCounters.received(message.op()));
    RouteTable table = table(route);
    CmConnection connection = table.find(message);
    if (connection == null) {
      onUnmatched(route, table, message);
    } else if (connection.id() == message.id()) {
      connection.guard(() -> connection.onMessage(message));
    } else {
      counters.increment(Counter.MCM_CM_ERR_UNEXPECTED_MSG);
    }
  }

  @Override
  public void onLost(Route route, Cause cause, String text) {
    tellAll(route, connection -> connection.onRouteLost(cause, text));
    table(route).refusals().forEach(lostRoutes::remember);
    tables.remove(route);
  }

  @Override
  public boolean isInUse(Route route) {
    RouteTable table = tables.get(route);
    return table != null && !table.isEmpty();
  }

  @Override
  public void onResumed(Route route) {
    tellAll(route, CmConnection::sendAgain);
  }

  @Override
  public void onForgotten(Route route, String text) {
    tellAll(route, connection -> connection.onRouteLost(Cause.LINK_LOST, text));
  }

  RouteTable table(Route route) {
    return tables.computeIfAbsent(route, unused -> new RouteTable());
  }

  private void send(Route route, CmMessage message) {
    send(route, message, null);
  }

  void send(Route route, CmMessage message, @Nullable Lane after) {
    counters.increment(Counter.MCM_CM_MSG_OUT);
    counters.increment(CmCounters.sent(message.op()));
    route.send(message, after);
  }

  void forget(CmConnection connection) {
    connections.remove(connection.number());
  }

  private void tellAll(Route route, Consumer<CmConnection> news) {
    table(route).connections().forEach(each -> each.guard(() -> news.accept(each)));
  }

  private void onUnmatched(Route route, RouteTable table, CmMessage message) {
    switch (message.op()) {
      case REQ -> onRequestOnceListening(route, table, message, EARLY_LOOKS);
      case REP -> send(route, refusal(message, Cause.WITHDRAWN));
      case DREQ -> send(route, message.answer(CmOp.DREP, new byte[0]));
      case REJ_CM -> {
        // A withdrawal can overtake its REQ.
        if (message.target().number() == 0 && table.refusalOf(message.id()) == null) {
          table.remember(refusal(message, Cause.WITHDRAWN));
        }
      }
      case REJ_USER, RTU, DREP -> counters.increment(Counter.MCM_CM_ERR_UNEXPECTED_MSG);
    }
  }

  /**
   * Programs for rdma_cm, perftest among them, tell their peer to connect just before they listen.
   * Hardware's slow set-up hides that, so their requests, which have an annex, wait a moment.
   */
  private void onRequestOnceListening(Route route, RouteTable table, CmMessage request, int looks) {
    Listener listener = ports.listener(request.target().port());
    if (looks == 0
        || earlyRequests == MOST_EARLY_REQUESTS
        || request.annex().capacity() == 0
        || (listener != null && listener.isListening())) {
      onRequest(route, table, request);
      return;
    }
    earlyRequests++;
    Runnable lookAgain =
        () -> {
          earlyRequests--;
          if (tables.containsKey(route) && table(route).find(request) == null) {
            onRequestOnceListening(route, table(route), request, looks - 1);
          }
        };
    timers.create(lookAgain).startMs(EARLY_LOOK_MS);
  }

  private void onRequest(Route route, RouteTable table, CmMessage request) {
    if (request.source().number() == 0 || request.target().number() != 0) {
      counters.increment(Counter.MCM_CM_ERR_UNEXPECTED_MSG);
      return;
    }
    CmMessage remembered = table.refusalOf(request.id());
    CmMessage refusal = remembered != null ? remembered : lostRoutes.refusalOf(request.id());
    if (refusal != null) {
      counters.increment(Counter.MCM_CM_ERR_REQ_DUP);
      send(route, refusal);
      return;
    }
    CmMessage.End ours = new CmMessage.End(request.target().port(), nextNumber());
    CmConnection connection = new CmConnection(this, request.id(), false, ours, request.source());
    connections.put(ours.number(), connection);
    connection.guard(() -> connection.onRequest(route, request, ports.listener(ours.port())));
  }

  private static CmMessage refusal(CmMessage message, Cause cause) {
    return message.answer(CmOp.REJ_CM, Ending.of(cause).encode());
  }

  /** Numbers are not reused for a long time, so that a late frame finds no connection. */
  private int nextNumber() {
    do {
      lastNumber++;
    } while (lastNumber == 0 || connections.containsKey(lastNumber));
    return lastNumber;
  }
}
