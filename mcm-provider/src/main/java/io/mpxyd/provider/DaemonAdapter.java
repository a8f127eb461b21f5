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
import io.mpxyd.protocol.mix.MixDisconnect;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStream;
import java.net.Inet6Address;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An adapter: makes its objects, checks that they are its own, and routes the daemon's events. */
final class DaemonAdapter implements Adapter, Session.Events {
  private static final Failure CLOSED = Failure.closed("adapter");
  private static final int CAPABILITIES = Mix.CAN_USE_RINGS | Mix.CAN_PICK_PORT;

  final Session session;
  final Mappings mappings;
  final Copier copier;
  private final Scheduler scheduler;
  private final Monitor monitor;
  private final Sleepers sleepers = new Sleepers(this);
  private volatile boolean closed;

  // These are guarded by the monitor.
  final EndpointTable endpoints = new EndpointTable();
  final StreamTable streams = new StreamTable(this);
  private final Map<Long, PortListener> listeners = new LinkedHashMap<>();
  private final Set<RingCompletionQueue> queues = new LinkedHashSet<>();
  private long lastListenerToken;

  // These are set before open returns.
  private ByteBuffer hello = MixHello.LAYOUT.allocate();
  private @Nullable Rings rings;
  private @Nullable DaemonZone defaultZone;

  private DaemonAdapter(Wire wire, Scheduler scheduler, Duration patience) {
    this.scheduler = scheduler;
    session = new Session(wire, scheduler, patience);
    monitor = session.monitor;
    mappings = new Mappings(session);
    copier = new Copier(this);
  }

  static Adapter open(AdapterOptions options) {
    Optional<String> problem = NativeCalls.problem();
    if (problem.isPresent()) {
      throw new ProxyException(ErrorCode.UNSUPPORTED, problem.get());
    }
    return open(
        options, new SocketWire(DaemonLocator.connect(options, System.getenv())), new Scheduler());
  }

  static Adapter open(AdapterOptions options, Wire wire, Scheduler scheduler) {
    DaemonAdapter adapter = new DaemonAdapter(wire, scheduler, options.timeout);
    adapter.streams.flags = options.abortsStreams ? 0 : MixStream.CLOSE_ON_EXIT;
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
        request,
        CAPABILITIES
            | Mix.CAN_REGISTER
            | Mix.CAN_FAIL_COPIES
            | Mix.CAN_CONNECT_ANY
            | Mix.CAN_NOTIFY
            | Mix.CAN_STREAM);
    MixHello.NAME.put(request, 0, name);
    hello = session.call(request);
    if (!daemonCan(CAPABILITIES)) {
      throw new ProxyException(
          ErrorCode.UNSUPPORTED, session + " offers no shared rings: upgrade it");
    }
    var unused = session.call(Mix.message(MixOp.IA_OPEN));
    defaultZone = new DaemonZone(this);
    monitor.run(
        () -> {
          rings = new Rings(session, mappings, sleepers);
          rings.openDoorbell();
        });
  }

  @Override
  public Region allocate(long bytes) {
    if (bytes < 0) {
      throw Checks.invalid("a region cannot have %d bytes".formatted(bytes));
    }
    Mappings.Shared shared = mappings.create(Math.max(bytes, 1));
    try {
      shared.handle().take();
    } catch (ProxyException failure) {
      mappings.discard(shared);
      throw failure;
    }
    return new SharedRegion(this, shared.handle(), shared.mapped(), bytes);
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
    return make(
        () -> {
          RingCompletionQueue queue = newCompletionQueue(depth, false);
          queue.handle.undoneBy(queue::finish).take();
          return queue;
        });
  }

  @Override
  public ReceiveQueue createReceiveQueue(int depth, CompletionQueue completions) {
    RingCompletionQueue queue = own(completions).requireShareable();
    Checks.depth("receive depth", depth);
    return make(
        () -> {
          SharedReceiveQueue receives = new SharedReceiveQueue(this, depth, queue);
          receives.handle.take();
          return receives;
        });
  }

  @Override
  public Listener listen(int port, ListenOptions options) {
    RingCompletionQueue queue =
        options.completions == null ? null : own(options.completions).requireShareable();
    ByteBuffer request = Mix.message(MixOp.LISTEN);
    MixListen.SID.put(request, Checks.inRange("port", port, 0, 65535));
    MixListen.BACKLOG.put(request, options.backlog);
    if (options.localOnly) {
      streams.requireCapability();
      MixHdr.REQ_ID.put(request, Mix.LISTEN_LOCALLY);
    }
    return make(
        () -> {
          long token = ++lastListenerToken;
          MixListen.SP_CTX.put(request, token);
          PortListener listener = new PortListener(this, request, queue);
          listeners.put(token, listener);
          listener.handle.gone.then(() -> listeners.remove(token));
          listener.handle.take();
          return listener;
        });
  }

  @Override
  public Endpoint connect(Address address, Duration timeout, EndpointOptions options) {
    return connector(address, timeout, options).connect();
  }

  @Override
  public Endpoint startConnect(Address address, Duration timeout, EndpointOptions options) {
    return connector(address, timeout, options).start(options.nonBlocking);
  }

  private Connector<RingEndpoint> connector(
      Address address, Duration timeout, EndpointOptions options) {
    return new Connector<>(
        this, address, timeout, options.privateData, opening -> newEndpoint(options, opening));
  }

  /**
   * Every closer does every step, so none returns before all is done. The memory is taken away at
   * the end, so unlike other closes this one need not wait for a silent daemon to let go.
   */
  @Override
  public void close() {
    List<RingEndpoint> open = new ArrayList<>();
    List<Outcome<?>> ends = new ArrayList<>();
    monitor.run(
        () -> {
          monitor.close(CLOSED);
          for (PortListener listener : List.copyOf(listeners.values())) {
            listener.beginClose();
            ends.add(listener.handle.gone);
          }
          open.addAll(endpoints.all());
          open.forEach(endpoint -> ends.add(endpoint.connection.ended));
        });
    try {
      open.forEach(RingEndpoint::beginClose);
      long deadline = monitor.now() + RingEndpoint.CLOSE_NANOS;
      streams.close(deadline);
      if (!open.stream().allMatch(endpoint -> endpoint.connection.awaitEnd(deadline))
          || !awaitAll(ends, deadline)) {
        boolean interrupted = Thread.interrupted();
        open.forEach(RingEndpoint::discard);
        awaitAll(ends, monitor.now());
        if (interrupted) {
          Thread.currentThread().interrupt();
        }
      }
      copier.catchUp();
    } finally {
      closed = true;
      session.hangUp(CLOSED);
      monitor.awaitRelease(session.over);
      monitor.run(() -> queues.forEach(RingCompletionQueue::abandon));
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
    if (streams.onEvent(op, event)) {
      return;
    }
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
              .ifPresent(endpoint -> endpoint.connection.onEnded(Failure.ofEnd(event)));
      case CLOSE_DELAYED ->
          endpoints
              .byQueuePair(MixDisconnect.QP_ID.get(event))
              .ifPresent(
                  endpoint ->
                      endpoint.connection.onCloseDelayed(MixDisconnect.TIMEOUT_MS.getLong(event)));
      default -> throw new ProtocolViolation("it sent " + op + " as an event");
    }
  }

  @Override
  public void onLost(Failure why) {
    mappings.onLost(why);
    List.copyOf(listeners.values()).forEach(listener -> listener.failTakers(why));
    endpoints.all().forEach(endpoint -> endpoint.onLost(why));
    streams.onLost(why);
    queues.forEach(RingCompletionQueue::onLost);
    copier.onLost();
    sleepers.onLost();
  }

  ReentrantLock newLock() {
    return scheduler.newLock();
  }

  /** What peers dial to reach that port of the daemon. */
  Address addressOf(int port) {
    return Address.of(MixHello.DAEMON_IP.get(hello, 0), MixHello.DAEMON_PORT.get(hello), port);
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

  /** Does not wait. */
  RingEndpoint newEndpoint(EndpointOptions options, Connection.Opening opening) {
    RingCompletionQueue shared = sharedQueueOf(options);
    return make(
        () -> {
          RingCompletionQueue queue =
              shared != null
                  ? shared
                  : newCompletionQueue(options.sendDepth + options.receiveDepth, true);
          try {
            queue.requireOpen();
            return new RingEndpoint(this, queue, options, opening);
          } catch (ProxyException failure) {
            if (shared == null) {
              queue.finish();
            }
            throw failure;
          }
        });
  }

  void forget(RingCompletionQueue queue) {
    queues.remove(queue);
  }

  static DaemonAdapter own(Adapter adapter) {
    if (adapter instanceof DaemonAdapter ours) {
      return ours;
    }
    throw Checks.invalid("that adapter was not made by Adapter.open");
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

  private boolean awaitAll(List<Outcome<?>> outcomes, long deadline) {
    return outcomes.stream()
        .allMatch(outcome -> monitor.await(outcome, deadline + Deadlines.GRACE_NANOS));
  }

  <T> T make(Supplier<T> maker) {
    return monitor.get(
        () -> {
          session.requireOpen();
          return maker.get();
        });
  }

  private RingCompletionQueue newCompletionQueue(int depth, boolean ownedByEndpoint) {
    RingCompletionQueue queue = new RingCompletionQueue(this, depth, ownedByEndpoint);
    queues.add(queue);
    return queue;
  }

  private Optional<PortListener> listener(ByteBuffer event) {
    return Optional.ofNullable(listeners.get(MixCm.SP_CTX.getLong(event)));
  }
}
