package io.mpxyd.provider;

import io.mpxyd.channel.NativeCalls;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixQueue;
import java.net.Inet6Address;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** An adapter: makes its objects, checks that they are its own, and routes the daemon's events. */
final class DaemonAdapter implements Adapter, Session.Events {
  private static final int CAPABILITIES = Mix.CAN_USE_RINGS | Mix.CAN_PICK_PORT;

  final Session session;
  final Mappings mappings;
  final Copier copier = new Copier(this);
  final EndpointTable endpoints = new EndpointTable();

  /**
   * Held to make or free an endpoint or a queue, so that the daemon hears of them in the order in
   * which they depend on each other. The watcher never takes it.
   */
  final Object lifecycle = new Object();

  private final Map<Long, PortListener> listeners = new ConcurrentHashMap<>();
  private final Set<RingCompletionQueue> queues = ConcurrentHashMap.newKeySet();
  private final AtomicLong lastListenerToken = new AtomicLong();
  private final AtomicBoolean closeBegun = new AtomicBoolean();
  private volatile boolean closed;

  // These are set before open returns.
  private ByteBuffer hello = MixHello.LAYOUT.allocate();
  private @Nullable Rings rings;
  private @Nullable DaemonZone defaultZone;

  private DaemonAdapter(Session session) {
    this.session = session;
    this.mappings = new Mappings(session);
  }

  static Adapter open(AdapterOptions options) {
    Optional<String> problem = NativeCalls.problem();
    if (problem.isPresent()) {
      throw new ProxyException(ErrorCode.UNSUPPORTED, problem.get());
    }
    DaemonAdapter adapter =
        new DaemonAdapter(
            new Session(DaemonLocator.connect(options, System.getenv()), options.timeout));
    adapter.session.start(adapter);
    try {
      adapter.attach(options.name);
      return adapter;
    } catch (RuntimeException failure) {
      adapter.close();
      throw failure;
    }
  }

  private void attach(String name) {
    ByteBuffer request = Mix.message(MixOp.HELLO);
    MixHello.MIN_VER.put(request, Mix.VERSION);
    MixHello.MAX_VER.put(request, Mix.VERSION);
    MixHello.CAPABILITIES.put(
        request, CAPABILITIES | Mix.CAN_REGISTER | Mix.CAN_FAIL_COPIES | Mix.CAN_CONNECT_ANY);
    MixHello.NAME.put(request, 0, name);
    hello = session.await(session.submit(request), 0, Deadlines.never(), () -> {});
    if (!daemonCan(CAPABILITIES)) {
      throw new ProxyException(
          ErrorCode.UNSUPPORTED, session + " offers no shared rings: upgrade it");
    }
    session.await(session.submit(Mix.message(MixOp.IA_OPEN)), 0);
    defaultZone = new DaemonZone(this);
    rings = new Rings(session, mappings);
  }

  @Override
  public Region allocate(long bytes) {
    if (bytes < 0) {
      throw Checks.invalid("a region cannot have %d bytes".formatted(bytes));
    }
    return new SharedRegion(this, mappings.create(Math.max(bytes, 1)), bytes);
  }

  @Override
  public RegisteredRegion register(ByteBuffer buffer, Access... rights) {
    return CopiedRegion.register(this, buffer, rights);
  }

  @Override
  public Optional<Address> mcmAddress(int port) {
    return Optional.of(McmAddress.get(hello, MixHello.VERBS_ADDR_AT))
        .filter(McmAddress::isPublished)
        .map(published -> Address.of(published, port));
  }

  @Override
  public Zone createZone() {
    return new DaemonZone(this);
  }

  @Override
  public CompletionQueue createCompletionQueue(int depth) {
    Checks.inRange("completion depth", depth, 1, Limits.MAX_COMPLETION_DEPTH);
    return newCompletionQueue(depth, false, Deadlines.never());
  }

  @Override
  public ReceiveQueue createReceiveQueue(int depth, CompletionQueue completions) {
    RingCompletionQueue queue = own(completions).requireShareable();
    synchronized (lifecycle) {
      queue.requireOpen();
      SharedReceiveQueue receives =
          new SharedReceiveQueue(this, Checks.depth("receive depth", depth), queue);
      queue.members.add(receives);
      return receives;
    }
  }

  @Override
  public Listener listen(int port, ListenOptions options) {
    RingCompletionQueue queue =
        options.completions == null ? null : own(options.completions).requireShareable();
    PortListener listener = new PortListener(this, lastListenerToken.incrementAndGet(), queue);
    ByteBuffer request = Mix.message(MixOp.LISTEN);
    MixListen.SP_CTX.put(request, listener.token);
    MixListen.SID.put(request, Checks.inRange("port", port, 0, 65535));
    MixListen.BACKLOG.put(request, options.backlog);
    synchronized (lifecycle) {
      if (queue != null) {
        queue.requireOpen();
      }
      listeners.put(listener.token, listener);
      try {
        ByteBuffer response =
            session.create(
                request,
                Deadlines.never(),
                made -> Mix.message(MixOp.LISTEN_FREE, MixListen.SID.get(made)));
        listener.onListening(
            Address.of(
                MixHello.DAEMON_IP.get(hello, 0),
                MixHello.DAEMON_PORT.get(hello),
                MixListen.SID.get(response)));
      } catch (ProxyException failure) {
        forget(listener);
        throw failure;
      }
      if (queue != null) {
        queue.members.add(listener);
      }
      return listener;
    }
  }

  @Override
  public Endpoint connect(Address address, Duration timeout, EndpointOptions options) {
    return new Connector(this, address, timeout, options).connect();
  }

  @Override
  public Endpoint startConnect(Address address, Duration timeout, EndpointOptions options) {
    return new Connector(this, address, timeout, options).start(true);
  }

  @Override
  public void close() {
    if (closeBegun.getAndSet(true)) {
      return;
    }
    List<QueueMember> members = new ArrayList<>();
    synchronized (lifecycle) {
      members.addAll(listeners.values());
      members.addAll(endpoints.all());
    }
    try {
      QueueMember.closeAll(members);
    } finally {
      closed = true;
      session.end(new Failure(ErrorCode.CLOSED, "this adapter is closed"));
      queues.forEach(RingCompletionQueue::abandon);
      copier.stop();
      if (rings != null) {
        rings.close();
      }
      mappings.retireAll();
      SealedMemory.reclaim();
    }
  }

  @Override
  public void onEvent(MixOp op, ByteBuffer event) {
    switch (op) {
      case REGION_READY -> mappings.onReady(event);
      case CM_REQ -> listener(event).ifPresent(listener -> listener.onRequest(event));
      case CM_REJECT ->
          listener(event).ifPresent(listener -> listener.onWithdrawn(MixCm.CM_ID.get(event)));
      case CM_REP, CM_RTU ->
          endpoints
              .byQueuePair(MixCm.QP_ID.get(event))
              .ifPresent(
                  endpoint ->
                      endpoint.onEstablished(CmMessage.decode(event, MixCm.MSG_AT).orElseThrow()));
      case ENDED ->
          endpoints
              .byQueuePair(MixEnded.QP_ID.get(event))
              .ifPresent(endpoint -> endpoint.onEnded(Ended.of(endpoint.toString(), event)));
      default -> throw new ProtocolViolation("it sent " + op + " as an event");
    }
  }

  @Override
  public void onLost(Failure why) {
    mappings.onLost(why);
    copier.onLost();
    listeners.values().forEach(PortListener::onLost);
    endpoints.all().forEach(endpoint -> endpoint.onLost(why));
    queues.forEach(RingCompletionQueue::onLost);
  }

  boolean isClosed() {
    return closed;
  }

  boolean daemonCan(int capabilities) {
    return (MixHello.CAPABILITIES.get(hello) & capabilities) == capabilities;
  }

  boolean listensOnIpV6() {
    return MixHello.DAEMON_PORT.get(hello) != 0
        && IpAddresses.decode(MixHello.DAEMON_IP.get(hello, 0), 0).getAddress()
            instanceof Inet6Address;
  }

  Rings rings() {
    return Objects.requireNonNull(rings);
  }

  Zone defaultZone() {
    return Objects.requireNonNull(defaultZone);
  }

  RingEndpoint newEndpoint(EndpointOptions options, RingEndpoint.Opening opening, long deadline) {
    RingCompletionQueue shared = sharedQueueOf(options);
    RingCompletionQueue queue =
        shared != null
            ? shared
            : newCompletionQueue(options.sendDepth + options.receiveDepth, true, deadline);
    try {
      synchronized (lifecycle) {
        queue.requireOpen();
        RingEndpoint endpoint = new RingEndpoint(this, queue, options, opening, deadline);
        endpoints.add(endpoint);
        // Had the session ended before the line above, nobody would ever tell this endpoint.
        session.requireAlive();
        queue.members.add(endpoint);
        if (endpoint.sharedReceives != null) {
          endpoint.sharedReceives.addUser(endpoint);
        }
        return endpoint;
      }
    } catch (ProxyException failure) {
      if (shared == null) {
        queue.close();
      }
      throw failure;
    }
  }

  /** Has the daemon take on a completion or receive ring, and returns its id. */
  int createQueue(MixOp create, MixOp free, Rings.Placed ring, long deadline) {
    ByteBuffer request = Mix.message(create);
    ring.describe(request, MixQueue.RING_AT);
    return MixQueue.ID.get(
        session.create(
            request,
            deadline,
            made -> Mix.message(free, MixQueue.ID.get(made)),
            () -> rings().free(ring)));
  }

  void forget(PortListener listener) {
    listeners.remove(listener.token);
  }

  void forget(RingCompletionQueue queue) {
    queues.remove(queue);
  }

  SharedRegion own(Region region) {
    if (region instanceof SharedRegion ours && ours.adapter == this) {
      return ours;
    }
    throw foreign("region");
  }

  DaemonZone own(Zone zone) {
    if (zone instanceof DaemonZone ours && ours.adapter == this) {
      return ours;
    }
    throw foreign("zone");
  }

  RingCompletionQueue own(CompletionQueue queue) {
    if (queue instanceof RingCompletionQueue ours && ours.adapter == this) {
      return ours;
    }
    throw foreign("completion queue");
  }

  SharedReceiveQueue own(ReceiveQueue queue) {
    if (queue instanceof SharedReceiveQueue ours && ours.adapter == this) {
      return ours;
    }
    throw foreign("receive queue");
  }

  private static ProxyException foreign(String what) {
    return Checks.invalid("that %s was not made by this adapter".formatted(what));
  }

  private @Nullable RingCompletionQueue sharedQueueOf(EndpointOptions options) {
    RingCompletionQueue named =
        options.completions == null ? null : own(options.completions).requireShareable();
    if (options.receives == null) {
      return named;
    }
    RingCompletionQueue implied = own(options.receives).completions;
    if (named != null && named != implied) {
      throw Checks.invalid(
          "an endpoint with a shared receive queue must use that queue's completion queue");
    }
    return implied;
  }

  private RingCompletionQueue newCompletionQueue(
      int depth, boolean ownedByEndpoint, long deadline) {
    RingCompletionQueue queue = new RingCompletionQueue(this, depth, ownedByEndpoint, deadline);
    queues.add(queue);
    session.requireAlive();
    return queue;
  }

  private Optional<PortListener> listener(ByteBuffer event) {
    return Optional.ofNullable(listeners.get(MixCm.SP_CTX.getLong(event)));
  }
}
