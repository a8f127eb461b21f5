package io.mpxyd.provider;

import io.mpxyd.channel.HostNames;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixConnectAny;
import io.mpxyd.protocol.mix.MixOp;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Resolves an address and asks the daemon to connect to it. */
final class Connector {
  /** The daemon keeps the deadline and knows why it passed. We step in only if it has stalled. */
  private static final long GRACE_NANOS = 1_000_000_000;

  private final DaemonAdapter adapter;
  private final Address address;
  private final EndpointOptions options;
  private final long deadline;

  Connector(DaemonAdapter adapter, Address address, Duration timeout, EndpointOptions options) {
    this.adapter = adapter;
    this.address = address;
    this.options = options;
    this.deadline = Deadlines.after(timeout);
  }

  Endpoint connect() {
    return start(false).awaitEstablished(Deadlines.millisLeft(deadline), deadline + GRACE_NANOS);
  }

  RingEndpoint start(boolean announced) {
    ByteBuffer request = addressedRequest();
    MixConnect.PORT.put(request, address.port());
    MixConnect.P_SIZE.put(request, options.privateData.length);
    MixConnect.P_DATA.put(request, 0, options.privateData);
    RingEndpoint.Opening opening =
        new RingEndpoint.Opening(address, 0, ByteBuffer.allocate(0), announced);
    RingEndpoint endpoint = adapter.newEndpoint(options, opening, deadline + GRACE_NANOS);
    MixConnect.QP_ID.put(request, endpoint.queuePair);
    MixConnect.TIMEOUT_MS.put(request, Deadlines.millisLeft(deadline));
    Session session = adapter.session;
    session.await(
        session.submit(request, UnixTransfer.NO_DESCRIPTOR, endpoint::onConnectAnswered),
        0,
        deadline + GRACE_NANOS,
        endpoint::discard);
    return endpoint;
  }

  private ByteBuffer addressedRequest() {
    Optional<byte[]> upstream = address.mcmAddr();
    if (upstream.isPresent()) {
      return Mix.message(MixOp.CONNECT).put(MixConnect.PEER_ADDR_AT, upstream.get());
    }
    if (address.isLocal()) {
      return Mix.message(MixOp.CONNECT);
    }
    List<InetAddress> ips = resolve();
    boolean several = ips.size() > 1 && adapter.daemonCan(Mix.CAN_CONNECT_ANY);
    ByteBuffer request = Mix.message(several ? MixOp.CONNECT_ANY : MixOp.CONNECT);
    MixConnect.DAEMON_IP.put(request, 0, IpAddresses.encode(ips.get(0)));
    MixConnect.DAEMON_PORT.put(request, address.daemonPort());
    if (several) {
      MixConnectAny.putOthers(request, ips.subList(1, ips.size()));
    }
    return request;
  }

  /**
   * Prefers the family that our own daemon listens in, as the cluster's others probably do. The
   * resolver heeds neither deadlines nor interrupts, so a name gets a thread of its own.
   */
  private List<InetAddress> resolve() {
    String host = address.host();
    FutureTask<List<InetAddress>> lookUp =
        new FutureTask<>(() -> HostNames.resolve(host, adapter.listensOnIpV6()));
    if (HostNames.isLiteral(host)) {
      lookUp.run();
    } else {
      Threads.start("mpxyd-resolver", lookUp);
    }
    try {
      return lookUp.get(Deadlines.nanosLeft(deadline), TimeUnit.NANOSECONDS);
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      throw Checks.interrupted();
    } catch (TimeoutException slow) {
      throw new ProxyException(
          ErrorCode.TIMED_OUT,
          "the name '%s' was not resolved in time: check DNS, or use an IP address"
              .formatted(host));
    } catch (ExecutionException unknown) {
      throw new ProxyException(
          ErrorCode.UNREACHABLE,
          String.valueOf(Objects.requireNonNull(unknown.getCause()).getMessage()));
    }
  }
}
