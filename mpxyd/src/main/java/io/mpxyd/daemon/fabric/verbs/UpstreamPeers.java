package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.daemon.device.Gid;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmDatagram;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.stat.Row;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/** Admits the upstream peers that verbs_peers names, and keeps a route to each that is in use. */
final class UpstreamPeers {
  static final String MALFORMED = "it is not a CM message of version 1";

  private static final int QUEUE_PAIR_BITS = 24;

  private record Manager(Path path, int number) {}

  private final VerbsFabric fabric;
  private final Map<Manager, UpstreamRoute> routes = new LinkedHashMap<>();

  UpstreamPeers(VerbsFabric fabric) {
    this.fabric = fabric;
  }

  /** 0 and 1 are the port's own. */
  static boolean isQueuePair(int number) {
    return number > 1 && number >>> QUEUE_PAIR_BITS == 0;
  }

  void find(McmAddress peer, Route local, Router.Waiter waiter) {
    McmAddress own = fabric.address();
    Path path = pathTo(peer);
    if (peer.qpn() == own.qpn() && path.equals(pathTo(own))) {
      waiter.onRoute(local);
    } else if (!fabric.isUp()) {
      waiter.onNoRoute(Cause.UNREACHABLE, fabric.whyDown());
    } else if (!isQueuePair(peer.qpn())) {
      waiter.onNoRoute(Cause.UNREACHABLE, "the address has no queue pair: give it whole");
    } else if (!fabric.port().ethernet() && path.lid() == 0) {
      waiter.onNoRoute(Cause.UNREACHABLE, "the address has no LID, which InfiniBand needs");
    } else if (fabric.port().global() && path.gid().isNone()) {
      waiter.onNoRoute(
          Cause.UNREACHABLE,
          "the address has no GID, which this port needs: give one, or a LID=GID in verbs_peers");
    } else if (!admits(path)) {
      waiter.onNoRoute(
          Cause.NOT_PERMITTED,
          "our daemon may not connect to %s: add it to verbs_peers"
              .formatted(VerbsFabric.name(path)));
    } else {
      UpstreamRoute route = route(new Manager(path, peer.qpn()), peer);
      route.aimAt(peer);
      waiter.onRoute(route);
    }
  }

  /** Goes by where the device says that it came from, and not by what it says itself. */
  void onDatagram(ByteBuffer bytes, Path from, int sendersPair) {
    Manager sender = new Manager(from, sendersPair);
    if (!admits(from) && !routes.containsKey(sender)) {
      fabric.drop(from, "its port is not in verbs_peers");
      return;
    }
    CmDatagram datagram = CmDatagram.decode(bytes).orElse(null);
    if (datagram == null) {
      fabric.drop(from, MALFORMED);
    } else if (datagram.source().manager() != sendersPair
        || datagram.target().manager() != fabric.datagrams.number()) {
      fabric.drop(from, "it names other queue pairs than it went between");
    } else if (datagram.op() == CmOp.REQ && !admits(from)) {
      fabric.drop(from, "its port is no longer in verbs_peers");
    } else {
      route(sender, publishedBy(datagram.source(), sender)).onDatagram(datagram);
    }
  }

  void loseAll(Cause cause, String text) {
    List.copyOf(routes.keySet()).forEach(manager -> lose(manager, cause, text));
  }

  void describe(Consumer<Row> rows) {
    routes.values().forEach(route -> rows.accept(route.describe()));
  }

  private UpstreamRoute route(Manager manager, McmAddress address) {
    Runnable dropIfIdle =
        () ->
            fabric.timers.soon(
                () -> {
                  UpstreamRoute route = routes.get(manager);
                  if (route != null && route.isIdle()) {
                    lose(manager, Cause.CLOSED, "");
                  }
                });
    dropIfIdle.run();
    return routes.computeIfAbsent(
        manager,
        unused ->
            new UpstreamRoute(
                fabric,
                fabric.datagrams
                .new Destination(
                    manager.path(), manager.number(), why -> onUnreachable(manager, why)),
                address,
                dropIfIdle));
  }

  private void onUnreachable(Manager manager, String why) {
    fabric.report("an upstream peer", why);
    lose(manager, Cause.UNREACHABLE, why);
  }

  private void lose(Manager manager, Cause cause, String text) {
    UpstreamRoute route = Objects.requireNonNull(routes.remove(manager));
    fabric.events.onLost(route, cause, text);
    route.close();
  }

  private boolean admits(Path path) {
    return fabric.settings.anyPeer()
        || fabric.settings.peers().stream().anyMatch(peer -> names(peer, path));
  }

  /** On InfiniBand, a LID alone stands for every GID behind it. */
  private boolean names(Path listed, Path path) {
    boolean anyGid = listed.gid().isNone() && !fabric.port().ethernet();
    return fabric.pathTo(listed.lid(), anyGid ? path.gid() : listed.gid()).equals(path);
  }

  /** Upstream leaves the GID out of the addresses that it publishes. */
  private Path pathTo(McmAddress peer) {
    Gid gid = new Gid(peer.gidHigh(), peer.gidLow());
    for (Path listed : fabric.settings.peers()) {
      if (gid.isNone() && peer.lid() != 0 && listed.lid() == peer.lid()) {
        gid = listed.gid();
      }
    }
    return fabric.pathTo(peer.lid(), gid);
  }

  private McmAddress publishedBy(CmDatagram.Side side, Manager sender) {
    Gid gid = sender.path().gid();
    int lid = fabric.port().ethernet() ? side.transmit().lid() : sender.path().lid();
    return McmAddress.published(lid, sender.number(), gid.high(), gid.low(), side.receive().kind());
  }
}
