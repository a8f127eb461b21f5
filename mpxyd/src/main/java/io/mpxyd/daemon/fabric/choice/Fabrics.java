package io.mpxyd.daemon.fabric.choice;

import io.mpxyd.daemon.config.FabricSettings;
import io.mpxyd.daemon.config.Quotas;
import io.mpxyd.daemon.config.VerbsSettings;
import io.mpxyd.daemon.device.Device;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.fabric.Fabric;
import io.mpxyd.daemon.fabric.LinkedRoute;
import io.mpxyd.daemon.fabric.Roll;
import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.fabric.RouteEvents;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.fabric.local.LocalFabric;
import io.mpxyd.daemon.fabric.tcp.Dialler;
import io.mpxyd.daemon.fabric.tcp.LinkSizes;
import io.mpxyd.daemon.fabric.tcp.TcpFabric;
import io.mpxyd.daemon.fabric.verbs.Daemons;
import io.mpxyd.daemon.fabric.verbs.VerbsFabric;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.movers.Movers;
import io.mpxyd.protocol.link.ControlFrame;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.McmAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the fabric to each daemon: local for this one, verbs where both have a device and a probe
 * gets through, and otherwise tcp.
 */
public final class Fabrics implements Router {
  private final VerbsFabric.Context context;
  private final TcpFabric tcp;
  private Fabric[] all;
  private final Map<Waiter, Choice> choices = new HashMap<>();

  /** The daemons that have been told that our port is down, while there is no device. */
  private final Set<LinkedRoute> putOff = new LinkedHashSet<>();

  private @Nullable VerbsFabric verbs;
  private boolean expected;

  /** The listen addresses have their real ports. */
  public Fabrics(
      VerbsFabric.Context context,
      FabricSettings settings,
      LinkSizes sizes,
      Dialler dialler,
      Movers movers) {
    this.context = context;
    LocalFabric local =
        new LocalFabric(context.timers(), context.errors(), context.events(), movers);
    tcp =
        new TcpFabric(
            settings,
            sizes,
            new TcpFabric.Context(
                context.timers(),
                context.counters(),
                context.errors(),
                context.random(),
                dialler,
                new LinkEvents(),
                local,
                movers));
    all = new Fabric[] {local, tcp};
  }

  /** An array, as a loop over a list may allocate. It is replaced when a device comes up. */
  public Fabric[] all() {
    return all;
  }

  public void setQuotas(Quotas quotas) {
    tcp.setQuotas(quotas);
  }

  /** Before there is any link: says that a device may follow, whose port is down now. */
  public void expectVerbs() {
    expected = true;
    tcp.offerVerbs(this::onOffer);
  }

  /** Once: before the first turn, unless expected. The device is closed after the fabrics. */
  public void useVerbs(Device device, VerbsSettings settings) throws DeviceException {
    VerbsFabric fabric = new VerbsFabric(device, settings, context);
    verbs = fabric;
    all = Stream.concat(Stream.of(all), Stream.of(fabric)).toArray(Fabric[]::new);
    expectVerbs();
    putOff.forEach(fabric.daemons::announcePort);
    putOff.clear();
  }

  public TcpFabric tcp() {
    return tcp;
  }

  /** Connections can stay on the device while new ones to the same daemon take tcp. */
  public boolean isEncrypted(Route route) {
    return route.isEncrypted() && (verbs == null || !verbs.daemons.needs(route));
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
    if (choice != null && choice.cancelNegotiation != null) {
      choice.cancelNegotiation.run();
    } else {
      tcp.cancel(daemon, choice == null ? waiter : choice);
    }
  }

  @Override
  public void find(McmAddress peer, Waiter waiter) {
    if (verbs != null) {
      verbs.find(peer, local(), waiter);
    } else if (expected) {
      waiter.onNoRoute(Cause.UNREACHABLE, "our daemon's RDMA port has not come up: see its log");
    } else {
      Router.super.find(peer, waiter);
    }
  }

  /**
   * After the owner has closed that region, or a grant of it. Once done runs, which is never inside
   * a handler, no fabric and no peer touches what was closed.
   */
  public void detach(Object owner, Region region, Runnable done) {
    askEach((fabric, answer) -> fabric.detach(owner, region, answer), done);
  }

  /** Detaches a closed region that is mapped. Once done runs, likewise, it may be unmapped. */
  public void release(Object owner, Region region, Runnable done) {
    detach(
        owner,
        region,
        () -> askEach((fabric, answer) -> fabric.unpin(owner, region.memory(), answer), done));
  }

  private void askEach(BiConsumer<Fabric, Runnable> ask, Runnable done) {
    Roll.call(List.of(all), ask, () -> context.timers().soon(done));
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
    private boolean linked;
    private @Nullable Runnable cancelNegotiation;

    Choice(Daemons daemons, Waiter waiter) {
      this.daemons = daemons;
      this.waiter = waiter;
    }

    @Override
    public void onRoute(Route route) {
      if (!linked && route instanceof LinkedRoute link) {
        linked = true;
        cancelNegotiation = daemons.choose(link, this);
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
