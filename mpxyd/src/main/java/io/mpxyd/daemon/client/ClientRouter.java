package io.mpxyd.daemon.client;

import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.McmAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Finds routes for one client, and charges it for each daemon that it waits for. */
final class ClientRouter implements Router {
  private final Router router;
  private final Account account;
  private final Map<Waiter, Charged> waiting = new HashMap<>();

  ClientRouter(Router router, Account account) {
    this.router = router;
    this.account = account;
  }

  @Override
  public Route local() {
    return router.local();
  }

  @Override
  public void find(InetSocketAddress daemon, Waiter waiter) {
    Optional<String> refusal = account.whyNoDial(daemon);
    if (refusal.isPresent()) {
      waiter.onNoRoute(Cause.NO_RESOURCES, refusal.get());
      return;
    }
    Charged charged = new Charged(daemon, waiter);
    waiting.put(waiter, charged);
    account.addWaiters(daemon, 1);
    router.find(daemon, charged);
  }

  @Override
  public void find(McmAddress peer, Waiter waiter) {
    router.find(peer, waiter);
  }

  @Override
  public void cancel(InetSocketAddress daemon, Waiter waiter) {
    Charged charged = waiting.get(waiter);
    if (charged != null) {
      charged.refund();
      router.cancel(daemon, charged);
    }
  }

  private final class Charged implements Waiter {
    private final InetSocketAddress daemon;
    private final Waiter waiter;

    Charged(InetSocketAddress daemon, Waiter waiter) {
      this.daemon = daemon;
      this.waiter = waiter;
    }

    @Override
    public void onRoute(Route route) {
      if (refund()) {
        waiter.onRoute(route);
      }
    }

    @Override
    public void onNoRoute(Cause cause, String text) {
      if (refund()) {
        waiter.onNoRoute(cause, text);
      }
    }

    /** False if the wait had already ended. */
    boolean refund() {
      boolean wasWaiting = waiting.remove(waiter, this);
      if (wasWaiting) {
        account.addWaiters(daemon, -1);
      }
      return wasWaiting;
    }
  }
}
