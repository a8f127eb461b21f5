package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.daemon.device.Gid;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.device.Port;
import io.mpxyd.daemon.fabric.LinkedRoute;
import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.link.ControlFrame;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.mcm.VerbsExtension;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out whether verbs reaches another of our daemons: the two exchange addresses and tokens on
 * their link, and then a probe as large as a packet must go there and back on the device.
 */
final class Negotiation {
  private static final Logger LOG = LoggerFactory.getLogger(Negotiation.class);

  // As parts of fabric_timeout_ms: an attempt lasts a fifth, and its success counts for a tenth.
  private static final int TRIES_PER_TIMEOUT = 50;
  private static final int TRIES = 10;
  private static final int PROOFS_PER_TIMEOUT = 10;

  /** Datagrams that carry it are from the daemon at the other end of the link. */
  final long token;

  private final VerbsFabric fabric;
  private final LinkedRoute link;
  private final Route route;
  private final Timers.Timer retry;
  private final PathMtu pathMtu = new PathMtu();
  private final Set<Router.Waiter> waiters = new LinkedHashSet<>();
  private final Map<Route.Echo, Long> echoes = new LinkedHashMap<>();
  private ControlFrame.@Nullable Verbs theirs;
  private Datagrams.@Nullable Destination destination;
  private boolean trying;
  private int triesLeft;
  private boolean answered;
  private long roundTripNanos;

  /** Why tcp is used; empty if it is not. Either way, that is not questioned before the time. */
  private String obstacle = "";

  private long settledUntil;

  Negotiation(VerbsFabric fabric, LinkedRoute link, Route route) {
    this.fabric = fabric;
    this.link = link;
    this.route = route;
    token = fabric.random.nextLong(1, Long.MAX_VALUE);
    retry = fabric.timers.guardedBy(this::onFault).create(this::tryAgain);
  }

  boolean isAwaited() {
    return !waiters.isEmpty();
  }

  boolean hasWorked() {
    return obstacle.isEmpty() && roundTripNanos > 0;
  }

  long roundTripNanos() {
    return roundTripNanos;
  }

  /** For a connection that has been given this route. */
  int mtu() {
    return pathMtu.proven();
  }

  boolean isPeer(int datagramPair) {
    return destination != null && destination.number == datagramPair;
  }

  ControlFrame.Verbs theirs() {
    return Objects.requireNonNull(theirs);
  }

  Datagrams.Destination destination() {
    return Objects.requireNonNull(destination);
  }

  /** After a failure nobody waits for the next attempt, which serves later connections. */
  void choose(Router.Waiter waiter) {
    boolean settled = fabric.timers.now() < settledUntil;
    if (settled || !obstacle.isEmpty()) {
      waiter.onRoute(obstacle.isEmpty() ? route : link);
    } else {
      waiters.add(waiter);
    }
    if (!settled) {
      // With a fresh offer, as the other daemon may have forgotten the last.
      attempt(false);
    }
  }

  void cancel(Router.Waiter waiter) {
    waiters.remove(waiter);
  }

  void ping(Route.Echo echo) {
    echoes.put(echo, fabric.timers.now());
    attempt(true);
  }

  void cancel(Route.Echo echo) {
    echoes.remove(echo);
  }

  void onOffer(ControlFrame.Verbs offer) {
    ControlFrame.Verbs before = theirs;
    boolean moved =
        before == null
            || before.token() != offer.token()
            || !before.address().equals(offer.address());
    if (before != null && (moved || !offer.up())) {
      fabric.events.onForgotten(
          route,
          "the RDMA port of %s has gone down or changed its address: connect again"
              .formatted(link));
    }
    if (moved || (before != null && before.up() != offer.up())) {
      unsettle();
    }
    theirs = offer;
    if (moved) {
      renewDestination();
    }
    if (offer.asks()) {
      offer(false);
    }
    if (trying) {
      answered = true;
      probe();
    }
  }

  void onProbe(ByteBuffer probe) {
    long stamp = VerbsExtension.PROBE_STAMP.getLong(probe);
    if (VerbsExtension.PROBE_IS_ECHO.get(probe) == 0) {
      if (probe.capacity() <= Port.mtuBytes(fabric.port().mtu())) {
        send(true, stamp, probe.capacity());
      }
      return;
    }
    pathMtu.onEcho(Integer.numberOfTrailingZeros(probe.capacity() / Port.mtuBytes(0)));
    roundTripNanos = Math.max(1, fabric.timers.now() - stamp);
    for (Route.Echo echo : List.copyOf(echoes.keySet())) {
      if (echoes.getOrDefault(echo, Long.MAX_VALUE) <= stamp) {
        echoes.remove(echo);
        echo.onEcho(roundTripNanos);
      }
    }
    if (answered && echoes.isEmpty() && findObstacle().isEmpty()) {
      settleIfProven();
    }
  }

  /** The other daemon has given up on us, and with that forgotten its token. */
  void onForgotten() {
    unsettle();
    answered = false;
  }

  void onPortChanged() {
    unsettle();
    if (theirs != null) {
      renewDestination(); // Its handle has our old address in it.
    }
    if (link.hasVerbs()) {
      offer(false);
    }
  }

  void close(Cause cause, String text) {
    retry.cancel();
    closeDestination();
    take(waiters).forEach(waiter -> waiter.onNoRoute(cause, text));
    take(echoes.keySet()).forEach(echo -> echo.onNoRoute(cause, text));
  }

  private void attempt(boolean withoutOffer) {
    if (!trying) {
      trying = true;
      answered = withoutOffer;
      triesLeft = TRIES;
      pathMtu.beginAttempt();
      tryAgain();
    }
  }

  private void tryAgain() {
    if (triesLeft-- == 0) {
      settle(
          answered
              ? "no probe came back: check that the two ports share a network, a partition and a service level that it carries"
              : "it did not answer our offer in time");
      return;
    }
    retry.startAt(fabric.timers.now() + fabric.timeoutNanos / TRIES_PER_TIMEOUT);
    if (answered || !link.hasVerbs() || !fabric.isUp()) {
      probe();
    } else {
      offer(true);
    }
  }

  private void probe() {
    String found = findObstacle();
    if (!found.isEmpty()) {
      settle(found);
      return;
    }
    int least = pathMtu.beginRound(portsMtu());
    for (int mtu = portsMtu(); mtu >= least; mtu--) {
      send(false, fabric.timers.now(), Port.mtuBytes(mtu));
    }
  }

  private void settleIfProven() {
    int before = pathMtu.proven();
    if (!pathMtu.conclude(portsMtu())) {
      return;
    }
    if (mtu() != before && mtu() < portsMtu()) {
      LOG.warn(
          "using RDMA packets of {} bytes with {}, as the network loses those of {}: raise its MTU",
          Port.mtuBytes(mtu()),
          link,
          Port.mtuBytes(portsMtu()));
    }
    settle("");
  }

  private int portsMtu() {
    return Math.min(theirs().mtu(), fabric.port().mtu());
  }

  private String findObstacle() {
    if (!link.hasVerbs()) {
      return "it uses no RDMA device: see its verbs_device";
    } else if (!fabric.isUp()) {
      return fabric.whyDown();
    } else if (!theirs().up()) {
      return "its RDMA port is down";
    } else if (theirs().ethernet() != fabric.port().ethernet()) {
      return "one port is InfiniBand and the other RoCE";
    } else if (portsMtu() < PathMtu.LEAST) {
      return "one port's MTU is under 512 bytes";
    }
    return "";
  }

  private void settle(String found) {
    retry.cancel();
    trying = false;
    if (!found.isEmpty() && !found.equals(obstacle)) {
      if (link.hasVerbs()) {
        fabric.errors.report(Counter.VERBS_FALLBACKS, "using tcp with " + link, found);
      } else {
        LOG.info("using tcp with {}: {}", link, found);
      }
    } else if (found.isEmpty() && (settledUntil == 0 || !obstacle.isEmpty())) {
      LOG.info("using verbs with {}", link);
    }
    obstacle = found;
    settledUntil =
        fabric.timers.now() + fabric.timeoutNanos / (found.isEmpty() ? PROOFS_PER_TIMEOUT : 1);
    String text = "verbs does not reach %s (%s): try again".formatted(link, found);
    take(echoes.keySet()).forEach(echo -> echo.onNoRoute(Cause.UNREACHABLE, text));
    take(waiters).forEach(waiter -> waiter.onRoute(found.isEmpty() ? route : link));
  }

  private void onFault(RuntimeException fault) {
    fabric.errors.reportInternal(link.toString(), fault);
    settle(ErrorLog.INTERNAL);
  }

  private void unsettle() {
    obstacle = "";
    settledUntil = 0;
  }

  private void offer(boolean asks) {
    Port port = fabric.port();
    link.offer(
        new ControlFrame.Verbs(
            asks,
            fabric.isUp(),
            port.ethernet(),
            port.global(),
            port.mtu(),
            fabric.address(),
            token));
  }

  private void send(boolean isEcho, long stamp, int bytes) {
    ByteBuffer probe = VerbsExtension.PROBE.allocate();
    VerbsExtension.PROBE_MAGIC.put(probe, LinkFrames.MAGIC);
    VerbsExtension.PROBE_IS_ECHO.put(probe, isEcho ? 1 : 0);
    VerbsExtension.PROBE_TOKEN.put(probe, theirs().token());
    VerbsExtension.PROBE_STAMP.put(probe, stamp);
    destination().send(probe, bytes);
  }

  /** If either port needs a global route header, both send one. */
  private void renewDestination() {
    closeDestination();
    McmAddress address = theirs().address();
    Gid gid = new Gid(address.gidHigh(), address.gidLow());
    Path path = fabric.pathTo(address.lid(), gid);
    destination =
        fabric.datagrams
        .new Destination(
            theirs().global() ? new Path(path.lid(), gid) : path, address.qpn(), this::settle);
  }

  private void closeDestination() {
    if (destination != null) {
      destination.close();
    }
  }

  private static <T> List<T> take(Set<T> set) {
    List<T> all = List.copyOf(set);
    set.clear();
    return all;
  }
}
