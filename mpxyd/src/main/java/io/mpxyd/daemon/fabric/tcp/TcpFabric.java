package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.config.FabricSettings;
import io.mpxyd.daemon.config.Quotas;
import io.mpxyd.daemon.fabric.Fabric;
import io.mpxyd.daemon.fabric.LinkedRoute;
import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.fabric.RouteEvents;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.movers.Movers;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Counters;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.stats.LinkState;
import io.mpxyd.daemon.stats.Words;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.link.ControlFrame;
import io.mpxyd.protocol.link.LinkHello;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.stat.Row;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds or makes the link to each daemon, and flushes the links that have something to say. */
public final class TcpFabric implements Fabric, Router {
  static final String NAME = "tcp";

  private static final Logger LOG = LoggerFactory.getLogger(TcpFabric.class);

  /** For each dial under way, so that no client can keep daemons busy with needless handshakes. */
  private static final int AFRESH_PAUSE_MS = 20;

  /** What the fabric is handed. */
  public record Context(
      Timers timers,
      Counters counters,
      ErrorLog errors,
      RandomGenerator random,
      Dialler dialler,
      RouteEvents events,
      Route local,
      Movers movers) {}

  final Timers timers;
  final Counters counters;
  final ErrorLog errors;
  final RandomGenerator random;
  final RouteEvents events;
  final LinkBuffers buffers;
  final Arrivals arrivals;
  final Movers movers;

  /** Names this run of this daemon. */
  final long incarnation;

  private final Dialler dialler;
  private final Route local;
  private final Map<Long, Peer> peers = new LinkedHashMap<>();
  private final Map<Handshake, Handshake.Met> reserved = new HashMap<>();
  private final Map<InetSocketAddress, Route> routes = new HashMap<>();
  private final Map<InetSocketAddress, Dial> dials = new LinkedHashMap<>();
  private final ArrayDeque<Link> scheduled = new ArrayDeque<>();

  /** Those of them that sit out this turn. */
  private final ArrayDeque<Link> holding = new ArrayDeque<>();

  private FabricSettings settings;
  private @Nullable BiConsumer<LinkedRoute, ControlFrame.Verbs> verbs;
  private long sessions;
  private boolean backlog;

  /** The listen addresses have their real ports. */
  public TcpFabric(FabricSettings settings, LinkSizes sizes, Context context) {
    this.settings = settings;
    timers = context.timers();
    counters = context.counters();
    errors = context.errors();
    random = context.random();
    events = context.events();
    dialler = context.dialler();
    local = context.local();
    movers = context.movers();
    buffers = new LinkBuffers(sizes);
    arrivals = new Arrivals(errors, peers.values());
    incarnation = random.nextLong(1, Long.MAX_VALUE);
  }

  public FabricSettings settings() {
    return settings;
  }

  public Dialler dialler() {
    return dialler;
  }

  /** Where a dial to that address has led, unless that daemon has been lost since. */
  public Optional<Route> routeFoundAt(InetSocketAddress daemon) {
    return Optional.ofNullable(routes.get(daemon));
  }

  /** Links that the new settings would not have made are ended, or dialled again. */
  public void reconfigure(FabricSettings changed) {
    settings = changed.runningAt(settings.listen(), settings.timeoutMs());
    List.copyOf(peers.values()).forEach(Peer::enforcePolicy);
  }

  public void setQuotas(Quotas quotas) {
    arrivals.quotas = quotas;
  }

  /** From now on hellos say that we have an RDMA device, and peers' offers go to the listener. */
  public void offerVerbs(BiConsumer<LinkedRoute, ControlFrame.Verbs> listener) {
    verbs = listener;
  }

  /** The address for other hosts to dial, if the daemon serves any. */
  public Optional<InetSocketAddress> address() {
    return settings.listen().stream().findFirst();
  }

  public int linkCount() {
    return peers.values().stream().mapToInt(peer -> peer.links().size()).sum();
  }

  /** The links, and the dials in progress. */
  @Override
  public void describe(ToLongFunction<String> credits, Consumer<Row> rows) {
    peers.values().forEach(peer -> peer.describe(credits, rows));
    dials.forEach(
        (daemon, dial) -> {
          if (dial.isForClients()) {
            rows.accept(
                new Row.Link(
                    IpAddresses.format(daemon),
                    NAME,
                    Words.of(LinkState.CONNECTING),
                    0,
                    0,
                    0,
                    settings.encrypts()));
          }
        });
  }

  @Override
  public Route local() {
    return local;
  }

  @Override
  public void find(InetSocketAddress daemon, Waiter waiter) {
    find(daemon, waiter, false);
  }

  /** Finds each route by a new handshake, which tries the present keys even if a link stands. */
  public Router afresh() {
    return new Router() {
      @Override
      public Route local() {
        return local;
      }

      @Override
      public void find(InetSocketAddress daemon, Waiter waiter) {
        TcpFabric.this.find(daemon, waiter, true);
      }

      @Override
      public void cancel(InetSocketAddress daemon, Waiter waiter) {
        TcpFabric.this.cancel(daemon, waiter);
      }
    };
  }

  private void find(InetSocketAddress daemon, Waiter waiter, boolean afresh) {
    if (own().includes(daemon)) {
      waiter.onRoute(local);
    } else if (settings.listen().isEmpty()) {
      waiter.onNoRoute(
          Cause.NOT_PERMITTED,
          "our daemon serves local clients only: set fabric_listen and fabric_key_file in its"
              + " configuration, or use local/PORT");
    } else if (daemon.getAddress().isAnyLocalAddress()
        || daemon.getAddress().isMulticastAddress()) {
      waiter.onNoRoute(
          Cause.NOT_PERMITTED,
          IpAddresses.format(daemon) + " is not the address of one host: name the daemon's own");
    } else if (!mayDial(daemon)) {
      waiter.onNoRoute(
          Cause.NOT_PERMITTED,
          "our daemon may not dial %s: check the address, or add it to fabric_peers"
              .formatted(IpAddresses.format(daemon)));
    } else if (afresh) {
      if (!dials.containsKey(daemon)) {
        dialTo(daemon).retry.startMs(AFRESH_PAUSE_MS * (long) dials.size());
      }
      dialTo(daemon).waiters.add(waiter);
    } else if (hasRouteTo(daemon)) {
      waiter.onRoute(Objects.requireNonNull(routes.get(daemon)));
    } else {
      dial(daemon, 0, waiter);
    }
  }

  /** Whether an earlier dial has left a route to that address that needs no other. */
  public boolean hasRouteTo(InetSocketAddress daemon) {
    Route known = routes.get(daemon);
    return known instanceof Peer peer ? !peer.links().isEmpty() : known != null;
  }

  /** Why the dial to that address has not ended yet, with the remedy; empty if there is none. */
  public Optional<String> explainDelay(InetSocketAddress daemon) {
    return Optional.ofNullable(dials.get(daemon))
        .map(dial -> dial.handshake)
        .map(handshake -> noLinkTo(daemon) + ": " + handshake.explainDelay());
  }

  @Override
  public void cancel(InetSocketAddress daemon, Waiter waiter) {
    Dial dial = dials.get(daemon);
    if (dial != null
        && dial.waiters.remove(waiter)
        && dial.waiters.isEmpty()
        && (dial.handshake == null || dial.handshake.isUnanswered())) {
      abandon(dial);
      dials.remove(daemon);
    }
  }

  /** Takes a stream that one of the listen addresses has accepted. */
  public void onAccepted(Stream stream, InetAddress source) {
    if (!settings.peers().mayAccept(source, settings.listen())) {
      errors.report(
          Counter.HANDSHAKES_FAILED, Arrivals.nameOf(source), "its address is not in fabric_peers");
      stream.close();
      return;
    }
    try {
      Handshake handshake = new Handshake(this, stream, null, source);
      arrivals.add(handshake, source);
      handshake.start();
    } catch (RuntimeException fault) {
      errors.reportInternal(Arrivals.nameOf(source), fault);
      stream.close();
    }
  }

  @Override
  public void expectSleep() {
    for (int left = scheduled.size(); left > 0; left--) {
      Link link = scheduled.remove();
      (link.holdsAcknowledgements() ? holding : scheduled).add(link);
    }
  }

  @Override
  public boolean transmit() {
    boolean worked = !scheduled.isEmpty();
    flush(true);
    while (!holding.isEmpty()) {
      scheduled.add(holding.remove());
    }
    return worked;
  }

  @Override
  public void reply() {
    if (!backlog) {
      flush(false);
    }
  }

  @Override
  public boolean hasBacklog() {
    return backlog;
  }

  @Override
  public boolean prepareToSleep() {
    boolean ready = true;
    for (int left = scheduled.size(); left > 0; left--) {
      Link link = scheduled.remove();
      ready &= link.holdsAcknowledgements();
      scheduled.add(link);
    }
    return ready;
  }

  /** Writes one batch on each link that has one; if that is only acknowledgements, if evenLazy. */
  private void flush(boolean evenLazy) {
    backlog = false;
    for (int left = scheduled.size(); left > 0; left--) {
      Link link = scheduled.remove();
      if (!evenLazy && !link.isUrgent()) {
        scheduled.add(link);
      } else if (link.flush()) {
        scheduled.add(link);
        backlog = true;
      } else {
        link.listed = false;
      }
    }
  }

  /** Afterwards no link reads that memory, and landings guard against writing it. */
  @Override
  public void detach(Object owner, Region region, Runnable done) {
    if (region.isMapped()) {
      peers.values().forEach(peer -> peer.links().forEach(link -> link.detach(region.memory())));
    }
    done.run();
  }

  @Override
  public void close() {
    flush(true);
    arrivals.abandonAll();
    dials.values().forEach(TcpFabric::abandon);
    dials.clear();
    List.copyOf(peers.values())
        .forEach(peer -> peer.close(Cause.DAEMON_STOPPED, "our daemon was stopped"));
  }

  int features() {
    return LinkHello.TAKES_ANNEX
        | LinkHello.CARRIES_STREAMS
        | (verbs == null ? 0 : LinkHello.HAS_VERBS)
        | (settings.encrypts() ? 0 : LinkHello.ALLOWS_CLEAR);
  }

  void onVerbs(Peer peer, ControlFrame.Verbs offer) {
    if (verbs == null || !peer.hasVerbs) {
      throw new ProtocolViolation("a frame is of a type that the hellos did not agree");
    }
    verbs.accept(peer, offer);
  }

  long timeoutNanos() {
    return TimeUnit.MILLISECONDS.toNanos(settings.timeoutMs());
  }

  InetSocketAddress advertised() {
    return address().orElseThrow();
  }

  OwnAddresses own() {
    return new OwnAddresses(settings.listen(), settings.aliases());
  }

  boolean allows(Handshake.Met met) {
    return met.dialled() != null
        ? mayDial(met.dialled())
        : settings.peers().mayAccept(Objects.requireNonNull(met.source()), settings.listen());
  }

  boolean mayDial(InetSocketAddress daemon) {
    return settings.peers().mayDial(daemon, settings.listen());
  }

  /** Dials that address, unless a dial is in progress, whatever is known of it. */
  void dial(InetSocketAddress daemon, int rail, Waiter waiter) {
    Dial dial = dialTo(daemon);
    dial.waiters.add(waiter);
    if (!dial.hasBegun) {
      dial.retry.cancel();
      dial.rail = rail;
      connect(daemon);
    }
  }

  /** The listener has named the rail. Returns whether to dial again, from that rail's address. */
  boolean changeSource(InetSocketAddress daemon, int rail) {
    Dial dial = Objects.requireNonNull(dials.get(daemon));
    // Only a guess is corrected, and so only once.
    if (dial.rail != 0 || rail == 0) {
      return false;
    }
    dial.rail = rail;
    return !own().pathTo(daemon, rail, dialler).equals(own().pathTo(daemon, 0, dialler));
  }

  void schedule(Link link) {
    if (!link.listed) {
      link.listed = true;
      scheduled.add(link);
    }
  }

  /** Whether that handshake may become its rail's link. We decide, as the greater incarnation. */
  boolean reserve(Handshake.Met met, Handshake handshake) {
    Peer peer = peers.get(met.incarnation());
    Link existing = peer == null ? null : peer.linkOn(met.rail());
    if (existing != null) {
      existing.doubt();
      return false;
    }
    if (met.incarnation() == incarnation
        || reserved.values().stream()
            .anyMatch(
                other -> other.incarnation() == met.incarnation() && other.rail() == met.rail())) {
      return false;
    }
    reserved.put(handshake, met);
    return true;
  }

  void forget(Handshake handshake) {
    arrivals.remove(handshake);
    reserved.remove(handshake);
  }

  void onLink(Handshake.Met met, Stream stream) {
    InetSocketAddress dialled = met.dialled();
    if (!allows(met)) {
      stream.close();
      if (dialled != null) {
        onDialFailed(dialled, Cause.NOT_PERMITTED, "it has just been taken out of fabric_peers");
      }
      return;
    }
    if (met.terms().outdatedBy(settings).isPresent()) {
      stream.close();
      if (dialled != null) {
        connect(dialled);
      }
      return;
    }
    // Taken first, so that nothing below can cancel this dial.
    Set<Waiter> waiters = dialled == null ? Set.of() : takeWaiters(dialled);
    Peer peer = peers.get(met.incarnation());
    if (peer == null) {
      if (dialled != null) {
        tellOfSuccessor(other -> other.wasFoundAt(dialled));
      }
      peer = new Peer(this, met, ++sessions);
      peers.put(met.incarnation(), peer);
    }
    peer.takesAnnex = (met.features() & LinkHello.TAKES_ANNEX) != 0;
    peer.carriesStreams = (met.features() & LinkHello.CARRIES_STREAMS) != 0;
    peer.hasVerbs = (met.features() & LinkHello.HAS_VERBS) != 0;
    try {
      peer.addLink(stream, met);
    } catch (RuntimeException fault) {
      peer.onFault(fault);
      stream.close();
      waiters.forEach(waiter -> waiter.onNoRoute(Cause.LINK_LOST, ErrorLog.INTERNAL));
      return;
    }
    if (dialled != null) {
      peer.prove(met, dialled);
      onFound(dialled, peer, waiters);
    }
  }

  void onIdentified(Peer peer, Identity identity) {
    tellOfSuccessor(other -> other != peer && other.has(identity));
  }

  void onDuplicate(Handshake.Met met) {
    InetSocketAddress daemon = met.dialled();
    if (daemon == null) {
      return;
    }
    Peer peer = peers.get(met.incarnation());
    Dial dial = Objects.requireNonNull(dials.get(daemon));
    if (met.terms().outdatedBy(settings).isPresent()) {
      connect(daemon);
    } else if (met.incarnation() == incarnation) {
      onFound(daemon, local, takeWaiters(daemon));
    } else if (peer != null && !peer.links().isEmpty()) {
      peer.prove(met, daemon);
      onFound(daemon, peer, takeWaiters(daemon));
    } else if (dial.waiters.isEmpty()) {
      dials.remove(daemon);
    } else if (!dial.tryAgainLater(2L * settings.timeoutMs())) {
      onDialFailed(daemon, Cause.UNREACHABLE, "it holds on to a link that we have lost: try again");
    }
  }

  void onDialFailed(InetSocketAddress dialled, Cause cause, String text) {
    String subject = noLinkTo(dialled);
    if (Objects.requireNonNull(dials.get(dialled)).isForClients() || cause != Cause.UNREACHABLE) {
      errors.report(Counter.HANDSHAKES_FAILED, subject, text);
    }
    takeWaiters(dialled).forEach(waiter -> waiter.onNoRoute(cause, subject + ": " + text));
  }

  void onLost(Peer peer, boolean wasInUse, Cause cause, String text) {
    peers.remove(peer.incarnation);
    routes.values().removeIf(peer::equals);
    if (wasInUse) {
      errors.report(Counter.LINKS_LOST, NAME, text);
    } else {
      LOG.info("the idle link with {} has closed", peer);
    }
    events.onLost(peer, cause, text);
  }

  void connect(InetSocketAddress daemon) {
    LOG.debug("dialling {}", IpAddresses.format(daemon));
    Dial dial = Objects.requireNonNull(dials.get(daemon));
    dial.hasBegun = true;
    Stream stream = null;
    try {
      stream = dialler.dial(own().pathTo(daemon, dial.rail, dialler));
      dial.handshake = new Handshake(this, stream, daemon, null);
      dial.handshake.start();
    } catch (IOException failure) {
      onDialFailed(daemon, Cause.UNREACHABLE, NetworkFailure.explainDial(failure));
    } catch (RuntimeException fault) {
      errors.reportInternal(noLinkTo(daemon), fault);
      if (stream != null) {
        stream.close();
      }
      onDialFailed(daemon, Cause.UNREACHABLE, ErrorLog.INTERNAL);
    }
  }

  private Dial dialTo(InetSocketAddress daemon) {
    return dials.computeIfAbsent(daemon, unused -> new Dial(timers, () -> connect(daemon)));
  }

  private static String noLinkTo(InetSocketAddress daemon) {
    return "no link to the daemon at " + IpAddresses.format(daemon);
  }

  private void tellOfSuccessor(Predicate<Peer> isReplaced) {
    peers.values().stream().filter(isReplaced).toList().forEach(Peer::onSuccessor);
  }

  private void onFound(InetSocketAddress daemon, Route route, Set<Waiter> waiters) {
    routes.put(daemon, route);
    waiters.forEach(waiter -> waiter.onRoute(route));
  }

  private Set<Waiter> takeWaiters(InetSocketAddress daemon) {
    return Objects.requireNonNull(dials.remove(daemon)).waiters;
  }

  private static void abandon(Dial dial) {
    dial.retry.cancel();
    if (dial.handshake != null) {
      dial.handshake.abandon();
    }
  }
}
