package io.mpxyd.provider;

import io.mpxyd.channel.HostNames;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixConnectAny;
import io.mpxyd.protocol.mix.MixOp;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Resolves an address and asks the daemon to connect to it. */
final class Connector<T extends Connection.User> {
  /** However short the time-out, the daemon gets this long to begin, so that it names the cause. */
  private static final long LEAST_NANOS = 250_000_000;

  private final DaemonAdapter adapter;
  private final Session session;
  private final Monitor monitor;
  private final Address address;
  private final byte[] privateData;
  private final Function<Connection.Opening, T> maker;
  private int daemonPort;
  private final long deadline;

  /** The CONNECT, as far as the address decides it. */
  private final Outcome<ByteBuffer> addressed;

  Connector(
      DaemonAdapter adapter,
      Address address,
      Duration timeout,
      byte[] privateData,
      Function<Connection.Opening, T> maker) {
    this.adapter = adapter;
    this.address = address;
    this.privateData = privateData;
    this.maker = maker;
    daemonPort = address.daemonPort();
    session = adapter.session;
    monitor = session.monitor;
    deadline = monitor.after(timeout);
    addressed = monitor.outcome();
  }

  /** For a stream: leaves it to our daemon to know where the host's own listens. */
  Connector<T> toAnyDaemonPort() {
    daemonPort = 0;
    return this;
  }

  T connect() {
    T endpoint = start(Connection.Handover.ONCE_ESTABLISHED, LEAST_NANOS);
    var unused =
        monitor.take(
            endpoint.connection().handedOver, deadline + Deadlines.GRACE_NANOS, session::late);
    return endpoint;
  }

  T start(boolean nonBlocking) {
    if (!nonBlocking) {
      return start(Connection.Handover.ONCE_STARTED, Deadlines.GRACE_NANOS);
    }
    resolve();
    if (!addressed.isKnown()) {
      Threads.start(
          "mpxyd-resolver",
          () -> {
            monitor.await(addressed, deadline);
            monitor.run(() -> addressed.fail(unresolved()));
          });
    }
    return newEndpoint(Connection.Handover.AT_ONCE);
  }

  private T start(Connection.Handover handover, long leastNanos) {
    resolve();
    var unusedRequest = monitor.take(addressed, deadline, this::unresolved);
    T endpoint = newEndpoint(handover);
    var unused =
        monitor.take(
            endpoint.connection().started, monitor.atLeast(leastNanos, deadline), session::late);
    return endpoint;
  }

  private T newEndpoint(Connection.Handover handover) {
    return maker.apply(new Connection.Opening(address, handover, addressed, this::dial));
  }

  private void dial(Connection connection) {
    ByteBuffer request = addressed.get();
    MixConnect.PORT.put(request, address.port());
    MixConnect.P_SIZE.put(request, privateData.length);
    MixConnect.P_DATA.put(request, 0, privateData);
    MixConnect.QP_ID.put(request, connection.queuePair());
    MixConnect.TIMEOUT_MS.put(request, Deadlines.millis(deadline - monitor.now()));
    Outcome<ByteBuffer> response =
        session.sendWhen(() -> true, () -> connection.started.isKnown() ? null : request);
    response.onFailure(connection.started::fail);
    response.onSuccess(
        answer -> {
          connection.id = MixConnect.CONNECTION_ID.getLong(answer);
          connection.started.succeed(true);
        });
  }

  /** The resolver heeds neither deadlines nor interrupts, so a name gets a thread of its own. */
  private void resolve() {
    if (address.mcmAddr().isPresent() || address.isLocal() || HostNames.isLiteral(address.host())) {
      lookUp();
    } else {
      Threads.start("mpxyd-resolver", this::lookUp);
    }
  }

  private void lookUp() {
    try {
      ByteBuffer request = addressedRequest();
      monitor.run(() -> addressed.succeed(request));
    } catch (UnknownHostException | RuntimeException unknown) {
      Failure why = new Failure(ErrorCode.UNREACHABLE, String.valueOf(unknown.getMessage()));
      monitor.run(() -> addressed.fail(why));
    }
  }

  private Failure unresolved() {
    return new Failure(
        ErrorCode.TIMED_OUT,
        "the name '%s' was not resolved in time: check DNS, or use an IP address"
            .formatted(address.host()));
  }

  /** Prefers the family that our own daemon listens in, as the cluster's others probably do. */
  private ByteBuffer addressedRequest() throws UnknownHostException {
    Optional<byte[]> upstream = address.mcmAddr();
    if (upstream.isPresent()) {
      return Mix.message(MixOp.CONNECT).put(MixConnect.PEER_ADDR_AT, upstream.get());
    }
    if (address.isLocal()) {
      return Mix.message(MixOp.CONNECT);
    }
    List<InetAddress> ips = HostNames.resolve(address.host(), adapter.listensOnIpV6());
    boolean several = ips.size() > 1 && adapter.daemonCan(Mix.CAN_CONNECT_ANY);
    ByteBuffer request = Mix.message(several ? MixOp.CONNECT_ANY : MixOp.CONNECT);
    MixConnect.DAEMON_IP.put(request, 0, IpAddresses.encode(ips.get(0)));
    MixConnect.DAEMON_PORT.put(request, daemonPort);
    if (several) {
      MixConnectAny.putOthers(request, ips.subList(1, ips.size()));
    }
    return request;
  }
}
