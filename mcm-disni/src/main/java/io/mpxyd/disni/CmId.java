package io.mpxyd.disni;

import com.ibm.disni.verbs.IbvQPInitAttr;
import com.ibm.disni.verbs.RdmaCm;
import com.ibm.disni.verbs.RdmaCmEvent.EventType;
import com.ibm.disni.verbs.RdmaCmId;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.ListenOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** A listener, or one end of a connection, as the connection manager knows it. */
final class CmId extends RdmaCmId {
  /** For the peer's program to accept. DiSNI's own time-outs are for finding the address. */
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(30);

  private static final byte[] NO_DATA = new byte[0];

  final Device device;

  private final EventChannel events;
  private volatile InetSocketAddress source;
  private volatile @Nullable InetSocketAddress destination;
  private volatile @Nullable Listener listener;
  private volatile @Nullable ConnectionRequest request;
  private volatile @Nullable QueuePair pair;

  /** While a connect waits: why it failed, or empty. */
  private volatile @Nullable CompletableFuture<Optional<ProxyException>> outcome;

  CmId(EventChannel events, Device device) throws IOException {
    super(events, device);
    this.events = events;
    this.device = device;
    ps = RdmaCm.RDMA_PS_TCP;
    port_num = 1;
    source = device.addresses.own(0);
  }

  static void reject(ConnectionRequest request) {
    try {
      request.reject(NO_DATA);
    } catch (ProxyException gone) {
      // Its listener or the daemon has gone, which refuses it too.
    }
  }

  QueuePair createPair(Domain domain, IbvQPInitAttr attributes) throws IOException {
    if (pair != null) {
      throw new IOException("createQP: this id has a queue pair already");
    }
    QueuePair made = new QueuePair(this, domain, attributes);
    pair = made;
    setQp(made);
    return made;
  }

  /** Ports belong to the daemon, so the IP address chooses nothing. */
  void bind(InetSocketAddress address) {
    source = address;
  }

  void startListening(int backlog) {
    ListenOptions options = ListenOptions.defaults().completions(device.pump.queue);
    // Holding the lock keeps the first request waiting until the listener is known.
    synchronized (this) {
      device.listening.add(this);
      try {
        listener =
            device.adapter.listen(
                source.getPort(),
                backlog > 0 ? options.backlog(Math.min(backlog, 65_535)) : options);
      } finally {
        if (listener == null) {
          device.listening.remove(this);
        }
      }
      source = new InetSocketAddress(source.getAddress(), listener.address().port());
    }
  }

  synchronized boolean listensWith(Listener other) {
    return other.equals(listener);
  }

  void resolve(InetSocketAddress target) {
    destination = target;
    tell(EventType.RDMA_CM_EVENT_ADDR_RESOLVED, NO_DATA);
  }

  void route() throws IOException {
    requireDestination("resolveRoute");
    tell(EventType.RDMA_CM_EVENT_ROUTE_RESOLVED, NO_DATA);
  }

  /** It waits for the outcome, as DiSNI's endpoints hang on the event of a failure. */
  void dial(byte[] data) throws IOException {
    InetSocketAddress target = requireDestination("connect");
    Address address = device.addresses.toDial(target);
    QueuePair queues = requirePair("connect");
    CompletableFuture<Optional<ProxyException>> awaited = new CompletableFuture<>();
    outcome = awaited;
    queues.start(
        "connect", data, options -> device.adapter.startConnect(address, CONNECT_TIMEOUT, options));
    ProxyException failure;
    try {
      failure = awaited.get().orElse(null);
    } catch (InterruptedException | ExecutionException interrupted) {
      queues.close();
      throw Calls.interrupted("connect");
    }
    if (failure != null) {
      boolean noDaemon =
          failure.code() == ErrorCode.UNREACHABLE || failure.code() == ErrorCode.NOT_PERMITTED;
      String hint = noDaemon ? device.addresses.hint(target) : "";
      throw new IOException("connect: " + failure.getMessage() + hint, failure);
    }
  }

  void admit(byte[] data) throws IOException {
    ConnectionRequest asked = request;
    if (asked == null) {
      throw new IOException("accept: this id has no connection request to answer");
    }
    QueuePair queues = requirePair("accept");
    try {
      queues.start("accept", data, asked::startAccept);
    } catch (ProxyException failure) {
      if (failure.code() == ErrorCode.INVALID_ARGUMENT) {
        throw failure;
      }
      // A requester that has left must not end the server's loop of accepts.
      reject(asked);
      queues.onEnd(failure);
      onDisconnect(failure);
    }
    request = null;
  }

  void hangUp() throws IOException {
    requirePair("disconnect").disconnect();
  }

  void destroyPair() {
    QueuePair destroyed = pair;
    if (destroyed != null) {
      destroyed.close();
    }
  }

  @Override
  public void close() {
    super.close();
    destroyPair();
    device.listening.remove(this);
    Optional.ofNullable(listener).ifPresent(Listener::close);
    Optional.ofNullable(request).ifPresent(CmId::reject);
  }

  InetSocketAddress source() {
    return source;
  }

  InetSocketAddress requireDestination(String call) throws IOException {
    InetSocketAddress target = destination;
    if (target == null) {
      throw new IOException(call + ": this id has no destination: call resolveAddr first");
    }
    return target;
  }

  void onRequest(ConnectionRequest asked) {
    try {
      CmId id = new CmId(events, device);
      id.request = asked;
      id.source = device.addresses.own(source.getPort());
      id.destination = Addresses.toSocket(asked.peer(), asked.peer().port());
      events.add(
          CmEvent.of(EventType.RDMA_CM_EVENT_CONNECT_REQUEST, this, id, asked.privateData()));
    } catch (IOException noProvider) {
      throw new UncheckedIOException(noProvider);
    }
  }

  void onConnect(Endpoint endpoint) {
    CompletableFuture<Optional<ProxyException>> awaited = outcome;
    tell(
        EventType.RDMA_CM_EVENT_ESTABLISHED,
        awaited == null ? NO_DATA : endpoint.peerPrivateData());
    if (awaited != null) {
      awaited.complete(Optional.empty());
    }
  }

  void onDisconnect(ProxyException cause) {
    CompletableFuture<Optional<ProxyException>> awaited = outcome;
    if ((awaited == null || !awaited.complete(Optional.of(cause))) && isOpen()) {
      events.add(CmEvent.ended(null, this, cause));
    }
  }

  void onListenerLost(ProxyException cause) {
    events.add(CmEvent.ended(this, null, cause));
  }

  private void tell(EventType type, byte[] data) {
    events.add(CmEvent.of(type, null, this, data));
  }

  private QueuePair requirePair(String call) throws IOException {
    QueuePair queues = pair;
    if (queues == null) {
      throw new IOException(call + ": this id has no queue pair: call createQP first");
    }
    return queues;
  }
}
