package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.device.Port;
import io.mpxyd.daemon.fabric.LinkedRoute;
import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.link.ControlFrame;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmDatagram;
import io.mpxyd.protocol.mcm.VerbsExtension;
import io.mpxyd.protocol.stat.Row;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;

/** The routes to our own daemons, one for each that has a link, and their datagrams. */
public final class Daemons {
  private final VerbsFabric fabric;
  private final Map<Route, DaemonRoute> byLink = new LinkedHashMap<>();
  private final Map<Long, DaemonRoute> byToken = new HashMap<>();

  Daemons(VerbsFabric fabric) {
    this.fabric = fabric;
  }

  /** Upstream's all have one length, which is less than that of any of ours. */
  static boolean isFromOurs(ByteBuffer datagram) {
    return datagram.capacity() == VerbsExtension.CM.size() || isProbe(datagram);
  }

  private static boolean isProbe(ByteBuffer datagram) {
    return datagram.capacity() >= Port.mtuBytes(PathMtu.LEAST)
        && VerbsExtension.PROBE_MAGIC.get(datagram) == LinkFrames.MAGIC;
  }

  /**
   * Tells the waiter of the route on the device if a probe gets through, and else of the link.
   *
   * @return what cancels the wait
   */
  public Runnable choose(LinkedRoute link, Router.Waiter waiter) {
    Negotiation negotiation = at(link).negotiation;
    negotiation.choose(waiter);
    return () -> negotiation.cancel(waiter);
  }

  /** For a daemon that has been told that our port is down. */
  public void announcePort(LinkedRoute link) {
    at(link).negotiation.onPortChanged();
  }

  private DaemonRoute at(LinkedRoute link) {
    DaemonRoute route = byLink.get(link);
    if (route == null) {
      route = new DaemonRoute(fabric, link);
      byLink.put(link, route);
      byToken.put(route.negotiation.token, route);
    }
    return route;
  }

  public boolean needs(Route link) {
    DaemonRoute route = byLink.get(link);
    return route != null && (fabric.events.isInUse(route) || route.negotiation.isAwaited());
  }

  public void onOffer(LinkedRoute link, ControlFrame.Verbs offer) {
    at(link).negotiation.onOffer(offer);
  }

  void onDatagram(ByteBuffer bytes, Path from, int sendersPair) {
    boolean probe = isProbe(bytes);
    DaemonRoute route =
        byToken.get((probe ? VerbsExtension.PROBE_TOKEN : VerbsExtension.CM_TOKEN).getLong(bytes));
    if (route == null || !route.negotiation.isPeer(sendersPair)) {
      // A probe can overtake the offer that it follows, or outlive a daemon.
      if (!probe) {
        fabric.drop(from, "it has no token that a link has agreed");
      }
    } else if (probe) {
      route.negotiation.onProbe(bytes);
    } else {
      CmDatagram.decode(bytes)
          .ifPresentOrElse(
              message -> route.onDatagram(message, VerbsExtension.CM_USER.get(bytes)),
              () -> fabric.drop(from, UpstreamPeers.MALFORMED));
    }
  }

  public void onForgotten(Route link, String text) {
    DaemonRoute route = byLink.get(link);
    if (route != null) {
      route.negotiation.onForgotten();
      fabric.events.onForgotten(route, text);
    }
  }

  public void onLost(Route link, Cause cause, String text) {
    DaemonRoute route = byLink.remove(link);
    if (route != null) {
      byToken.remove(route.negotiation.token);
      if (fabric.events.isInUse(route)) {
        fabric.errors.report(Counter.LINKS_LOST, VerbsFabric.NAME, text);
      }
      route.negotiation.close(cause, text);
      fabric.events.onLost(route, cause, text);
    }
  }

  void onPortLost(String text) {
    for (DaemonRoute route : List.copyOf(byLink.values())) {
      fabric.events.onForgotten(route, text);
      route.negotiation.onPortChanged();
    }
  }

  void onPortUp() {
    List.copyOf(byLink.values()).forEach(route -> route.negotiation.onPortChanged());
  }

  void describe(ToLongFunction<String> credits, Consumer<Row> rows) {
    byLink.values().forEach(route -> route.describe(credits, rows));
  }

  void close(String text) {
    List.copyOf(byLink.keySet()).forEach(link -> onLost(link, Cause.DAEMON_STOPPED, text));
  }
}
