package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.config.VerbsSettings;
import io.mpxyd.daemon.fabric.LinkedRoute;
import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.fabric.RouteEvents;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.fabric.tcp.TcpFabric;
import io.mpxyd.daemon.fabric.verbs.device.Device;
import io.mpxyd.daemon.fabric.verbs.device.DeviceException;
import io.mpxyd.protocol.link.ControlFrame;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.stat.Row;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the fabric to each daemon: verbs where both have a device and a probe gets through, and
 * otherwise tcp. Without a device it only passes calls on.
 */
public final class Fabrics implements Router {
  private final VerbsFabric.Context context;
  private final TcpFabric tcp;
  private final Map<Waiter, Choice> choices = new HashMap<>();

  /** The daemons that have been told that our port is down, while there is no device. */
  private final Set<LinkedRoute> putOff = new LinkedHashSet<>();

  private @Nullable VerbsFabric verbs;
  private boolean expected;

  /** The tcp fabric is made with the events that it is to tell. */
  public Fabrics(VerbsFabric.Context context, Function<RouteEvents, TcpFabric> makeTcp) {
    this.context = context;
    tcp = makeTcp.apply(new LinkEvents());
  }

  /** Before there is any link: says that a device may follow, whose port is down now. */
  public void expectVerbs() {
    expected = true;
    tcp.offerVerbs(this::onOffer);
  }

  /** Once. The caller closes the device, after {@link #close}. */
  public void useVerbs(Device device, VerbsSettings settings) throws DeviceException {
    VerbsFabric fabric = new VerbsFabric(device, settings, context);
    verbs = fabric;
    expectVerbs();
    putOff.forEach(link -> fabric.daemons.at(link).negotiation.onPortChanged());
    putOff.clear();
  }

  public TcpFabric tcp() {
    return tcp;
  }

  public Optional<VerbsFabric> verbs() {
    return Optional.ofNullable(verbs);
  }

  @Override
  public Route local() {
    return tcp.local();
  }

  @Override
  public void find(InetSocketAddress daemon, Waiter waiter) {
    if (verbs == null) {
      tcp.find(daemon, waiter);
      return;
    }
    Choice choice = new Choice(verbs.daemons, waiter);
    choices.put(waiter, choice);
    tcp.find(daemon, choice);
  }

  @Override
  public void cancel(InetSocketAddress daemon, Waiter waiter) {
    Choice choice = choices.remove(waiter);
    if (choice != null && choice.negotiation != null) {
      choice.negotiation.cancel(choice);
    } else {
      tcp.cancel(daemon, choice == null ? waiter : choice);
    }
  }

  @Override
  public void find(McmAddress peer, Waiter waiter) {
    if (verbs != null) {
      verbs.upstream.find(peer, local(), waiter);
    } else if (expected) {
      waiter.onNoRoute(Cause.UNREACHABLE, "our daemon's RDMA port has not come up: see its log");
    } else {
      Router.super.find(peer, waiter);
    }
  }

  /** The links and the routes on the device. The credits are the endpoints', by peer. */
  public void describe(ToLongFunction<String> credits, Consumer<Row> rows) {
    tcp.describe(credits, rows);
    if (verbs != null) {
      verbs.daemons.describe(credits, rows);
      verbs.upstream.describe(rows);
    }
  }

  /**
   * After the client has closed a grant of that memory, or all of it. Once done runs, no fabric and
   * no peer touches what was closed. That is before this returns, or else outside any handler.
   */
  public void detach(Object owner, Memory memory, Runnable done) {
    tcp.detach(memory);
    if (verbs == null) {
      done.run();
    } else {
      verbs.detach(owner, done);
    }
  }

  /** After a closed region has been detached. Once done runs, it may be unmapped. */
  public void unpin(Object owner, Memory memory, Runnable done) {
    if (verbs == null) {
      done.run();
    } else {
      verbs.unpin(owner, memory, done);
    }
  }

  public boolean hasVerbsWork() {
    return verbs != null && verbs.hasWork();
  }

  /** Takes what the device has completed. Returns whether there was anything. */
  public boolean pollVerbs() {
    return verbs != null && verbs.poll();
  }

  /** Posts a bounded amount to the device. Returns whether any lane was awake. */
  public boolean flushVerbs() {
    return verbs != null && verbs.flush();
  }

  /** Leaves the device to its interrupts. False if there is work after all. */
  public boolean prepareVerbsToSleep() {
    return verbs == null || verbs.prepareToSleep();
  }

  public void close() {
    tcp.close();
    verbs().ifPresent(VerbsFabric::close);
  }

  private void onOffer(LinkedRoute link, ControlFrame.Verbs offer) {
    if (verbs != null) {
      verbs.daemons.onOffer(link, offer);
    } else if (offer.asks()) {
      putOff.add(link);
      link.offer(new ControlFrame.Verbs(false, false, false, false, 0, McmAddress.NONE, 0));
    }
  }

  /** Waits first for the link, and then for what is agreed over it. */
  private final class Choice implements Waiter {
    private final Daemons daemons;
    private final Waiter waiter;
    private @Nullable Negotiation negotiation;

    Choice(Daemons daemons, Waiter waiter) {
      this.daemons = daemons;
      this.waiter = waiter;
    }

    @Override
    public void onRoute(Route route) {
      if (negotiation == null && route instanceof LinkedRoute link) {
        negotiation = daemons.at(link).negotiation;
        negotiation.choose(this);
      } else {
        choices.remove(waiter);
        waiter.onRoute(route);
      }
    }

    @Override
    public void onNoRoute(Cause cause, String text) {
      choices.remove(waiter);
      waiter.onNoRoute(cause, text);
    }
  }

  /** A link vouches for its daemon's route on the device, and so shares its fate with it. */
  private final class LinkEvents implements RouteEvents {
    @Override
    public void onMessage(Route route, CmMessage message) {
      context.events().onMessage(route, message);
    }

    @Override
    public boolean isInUse(Route route) {
      return context.events().isInUse(route) || (verbs != null && verbs.daemons.needs(route));
    }

    @Override
    public void onResumed(Route route) {
      context.events().onResumed(route);
    }

    @Override
    public void onForgotten(Route route, String text) {
      context.events().onForgotten(route, text);
      verbs().ifPresent(fabric -> fabric.daemons.onForgotten(route, text));
    }

    @Override
    public void onLost(Route route, Cause cause, String text) {
      context.events().onLost(route, cause, text);
      putOff.remove(route);
      verbs().ifPresent(fabric -> fabric.daemons.onLost(route, cause, text));
    }
  }
}
