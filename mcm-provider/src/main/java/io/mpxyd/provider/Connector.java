package io.mpxyd.provider;

import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixOp;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;

/** Resolves an address and asks the daemon to connect to it. */
final class Connector {
  /** The daemon keeps the deadline and knows why it passed. We step in only if it has stalled. */
  private static final long GRACE_NANOS = 1_000_000_000;

  private static final Pattern IPV4 = Pattern.compile("(\\d{1,3}\\.){3}\\d{1,3}");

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
    ByteBuffer request = Mix.message(MixOp.CONNECT);
    Optional<byte[]> upstream = address.mcmAddr();
    if (upstream.isPresent()) {
      request.put(MixConnect.PEER_ADDR_AT, upstream.get());
    } else if (!address.isLocal()) {
      MixConnect.DAEMON_IP.put(request, 0, IpAddresses.encode(resolve()));
      MixConnect.DAEMON_PORT.put(request, address.daemonPort());
    }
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

  /** Prefers the family that our own daemon listens in, as the cluster's others probably do. */
  private InetAddress resolve() {
    InetAddress[] found = lookUp();
    boolean wantsV6 = adapter.listensOnIpV6();
    return Arrays.stream(found)
        .filter(ip -> ip instanceof Inet6Address == wantsV6)
        .findFirst()
        .orElse(found[0]);
  }

  /** The resolver heeds neither deadlines nor interrupts, so a name gets a thread of its own. */
  private InetAddress[] lookUp() {
    String host = address.host();
    FutureTask<InetAddress[]> lookUp = new FutureTask<>(() -> InetAddress.getAllByName(host));
    if (host.contains(":") || IPV4.matcher(host).matches()) {
      lookUp.run();
    } else {
      Thread resolver = new Thread(lookUp, "mpxyd-resolver");
      resolver.setDaemon(true);
      resolver.start();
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
          "the host name '%s' does not resolve: check its spelling, or use an IP address"
              .formatted(host));
    }
  }
}
