package io.mpxyd.daemon.client;

import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.fabric.choice.Fabrics;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPing;
import io.mpxyd.protocol.mix.MixPong;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A client's pings, one at a time. Each finds its route as a connection would. */
final class PingRequests implements Router.Waiter, Route.Echo {
  private final Client client;
  private final Router usual;
  private final Router afresh;
  private final Fabrics fabrics;
  private final Timers.Timer deadline;
  private boolean busy;
  private @Nullable Route found;
  private Runnable cancel = () -> {};
  private Supplier<Optional<String>> whyLate = Optional::empty;

  PingRequests(Client client, Router usual, Fabrics fabrics) {
    this.client = client;
    this.usual = usual;
    this.fabrics = fabrics;
    afresh = new ClientRouter(fabrics.tcp().afresh(), client.account);
    deadline = client.timers.create(this::onDeadline);
  }

  void ping(ByteBuffer request) {
    start(request, usual);
  }

  void tryKeys(ByteBuffer request) {
    start(request, afresh);
  }

  private void start(ByteBuffer request, Router router) {
    if (busy) {
      throw Refused.inUse("wait for the PONG before the next PING");
    }
    busy = true;
    found = null;
    deadline.startMs(MixPing.TIMEOUT_MS.getLong(request));
    client.respond(request);

    int port = MixPing.DAEMON_PORT.get(request);
    if (port == 0) {
      onRoute(router.local());
    } else {
      InetSocketAddress daemon = IpAddresses.decode(MixPing.DAEMON_IP.get(request, 0), port);
      cancel = () -> router.cancel(daemon, this);
      whyLate = () -> fabrics.tcp().explainDelay(daemon);
      router.find(daemon, this);
    }
  }

  @Override
  public void onRoute(Route route) {
    found = route;
    cancel = () -> route.cancel(this);
    whyLate = () -> route.explainDelay(this);
    route.ping(this);
  }

  @Override
  public void onEcho(long roundTripNanos) {
    ByteBuffer event = Mix.message(MixOp.PONG);
    MixPong.ROUND_TRIP_NS.put(event, roundTripNanos);
    MixPong.TEXT.put(event, 0, Objects.requireNonNull(found).describeKeys());
    finish(event);
  }

  @Override
  public void onNoRoute(Cause cause, String text) {
    ByteBuffer event = Mix.message(MixOp.PONG);
    MixPong.CAUSE.put(event, cause.code);
    MixPong.TEXT.put(event, 0, text);
    finish(event);
  }

  void close() {
    if (busy) {
      deadline.cancel();
      cancel.run();
    }
  }

  private void onDeadline() {
    String text =
        whyLate
            .get()
            .orElse(
                "the link stands, but its daemon did not answer in time: check the network, and that mpxyd there is not paused or overloaded");
    cancel.run();
    onNoRoute(Cause.TIMED_OUT, text);
  }

  private void finish(ByteBuffer event) {
    busy = false;
    deadline.cancel();
    if (found != null) {
      MixPong.FABRIC.put(event, 0, found.fabric());
      MixPong.ENCRYPTED.put(event, fabrics.isEncrypted(found) ? 1 : 0);
    }
    client.send(event);
  }
}
