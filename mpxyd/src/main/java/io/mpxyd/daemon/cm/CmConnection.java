package io.mpxyd.daemon.cm;

import io.mpxyd.daemon.cm.ConnectionManager.Party;
import io.mpxyd.daemon.cm.ConnectionManager.Target;
import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.daemon.fabric.Claimant;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.PortNumbers;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.Ending;
import io.mpxyd.protocol.mcm.McmAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One connection's state machine. Any message may be lost, repeated or late. */
public final class CmConnection implements Router.Waiter, Traffic.Supervisor {
  private static final Logger LOG = LoggerFactory.getLogger(CmConnection.class);
  private static final byte[] NO_DATA = new byte[0];
  private static final Claimant NOBODY = new Claimant(-1, 0, true);

  /** Each delay of a close is an event, so none is short. */
  private static final long LEAST_DELAY_MS = 1000;

  public static final int DREQ_TIMEOUT_MS = 1000;
  public static final int DREQ_TRANSMISSIONS = 6;

  /** Where a connection is in its life. */
  public enum State {
    /** We asked, and there is no route yet. */
    ROUTE_PENDING,
    REP_PENDING,
    /** They asked, and the client has not answered. */
    ACCEPTING,
    RTU_PENDING,
    CONNECTED,
    /** The client has been told of the end; the peer has not confirmed it. */
    DISC_PENDING,
    FREE
  }

  private final ConnectionManager manager;
  private final Timers timers;
  private final long id;
  private final boolean active;
  private final CmMessage.End ours;
  private final Retransmitter retransmitter;
  private final Timers.Timer connectDeadline;
  private final Timers.Timer closeDeadline;
  private State state;
  private CmMessage.End theirs;
  private CmMessage.Rings ourRings = new CmMessage.Rings(0, 0);
  private CmMessage.Rings theirRings = new CmMessage.Rings(0, 0);
  private Claimant ourClient = NOBODY;
  private Claimant theirClient = NOBODY;
  private long closeTimeoutMs = Long.MAX_VALUE;
  private boolean looped;
  private long connectByMs;
  private @Nullable Silence silence;
  private Runnable cancelRouting = () -> {};
  private Runnable onFree = () -> {};
  private @Nullable Route route;
  private @Nullable Lane lane;
  private @Nullable Party party;
  private @Nullable Listener listener;
  private @Nullable CmMessage request;

  CmConnection(
      ConnectionManager manager,
      long id,
      boolean active,
      CmMessage.End ours,
      CmMessage.End theirs) {
    this.manager = manager;
    timers = manager.timers.guardedBy(this::onFault);
    this.id = id;
    this.active = active;
    this.ours = ours;
    this.theirs = theirs;
    state = active ? State.ROUTE_PENDING : State.ACCEPTING;
    retransmitter = new Retransmitter(timers, this::send, this::onNoAnswer);
    connectDeadline = timers.create(this::onNoAnswer);
    closeDeadline = timers.create(this::onCloseDeadline);
  }

  public long id() {
    return id;
  }

  public int number() {
    return ours.number();
  }

  public State state() {
    return state;
  }

  public int ourPort() {
    return ours.port();
  }

  public int theirPort() {
    return theirs.port();
  }

  /** The other daemon; empty for this one, and while there is no route. */
  public Optional<InetSocketAddress> peer() {
    return route == null ? Optional.empty() : route.peer();
  }

  /** The address of an upstream peer, once there is a route. */
  public Optional<McmAddress> published() {
    return route == null ? Optional.empty() : route.published();
  }

  /** The REQ of a connection that the client has yet to answer. */
  public CmMessage request() {
    return Objects.requireNonNull(request);
  }

  /** It and its port can outlive its client, until the peer confirms the end. */
  public void whenFree(Runnable action) {
    onFree = action;
  }

  @Override
  public String toString() {
    return "connection " + HexFormat.of().toHexDigits(id);
  }

  /** A fault in the step ends only this connection. */
  void guard(Runnable step) {
    timers.run(step);
  }

  int theirNumber() {
    return theirs.number();
  }

  boolean isActive() {
    return active;
  }

  void connect(Router router, Target target, Party requester) {
    adopt(requester);
    connectByMs = nowMs() + target.timeoutMs();
    connectDeadline.startMs(target.timeoutMs());
    timers.soon(() -> findRoute(router, target));
  }

  void loop(Route local, Party only) {
    looped = true;
    adopt(only);
    join(local);
    reserve();
    theirRings = ourRings;
    theirClient = ourClient;
    openLane();
    establish(offer(CmOp.REP), Counter.MCM_CM_ACTIVE_EST);
  }

  private void findRoute(Router router, Target target) {
    if (state != State.ROUTE_PENDING) {
      return;
    }
    if (ours.port() == 0) {
      onNoRoute(
          Cause.NO_RESOURCES, "the daemon already has 65535 outgoing connections: close some");
    } else if (target.upstream().isPresent()) {
      router.find(target.upstream().get(), this);
    } else if (target.daemon().isEmpty()) {
      onRoute(router.local());
    } else {
      InetSocketAddress daemon = target.daemon().get();
      cancelRouting = () -> router.cancel(daemon, this);
      router.find(daemon, this);
    }
  }

  @Override
  public void onRoute(Route found) {
    guard(() -> ask(found));
  }

  private void ask(Route found) {
    if (party().traffic().rings().stream() && !found.carriesStreams()) {
      onNoRoute(Cause.NOT_SUPPORTED, "that host's daemon cannot carry streams: upgrade it");
      return;
    }
    join(found);
    reserve();
    state = State.REP_PENDING;
    ProxySettings settings = manager.settings;
    retransmitter.start(offer(CmOp.REQ), settings.requestTimeoutMs(), settings.retryCount());
    long patienceMs = Math.min(connectByMs - nowMs(), retransmitter.patienceMs());
    silence = new Silence(timers, found, patienceMs);
  }

  @Override
  public void onNoRoute(Cause cause, String text) {
    tellClient(cause, text, null, NO_DATA);
    free();
  }

  void onRequest(Route from, CmMessage message, @Nullable Listener listening) {
    join(from);
    request = message;
    theirRings = message.rings();
    theirClient = new Claimant(message.user(), message.client(), true);
    if (!theirRings.isValid()) {
      refuse(Cause.PROTOCOL_ERROR);
    } else if (theirRings.stream() && (!from.carriesStreams() || ours.port() == 0)) {
      refuse(Cause.NOT_SUPPORTED);
    } else if (manager.isDraining()) {
      refuse(Cause.DRAINING);
    } else if (listening == null) {
      refuse(Cause.NO_LISTENER);
    } else if (listening.offer(this)) {
      listener = listening;
    } else {
      refuse(Cause.BACKLOG_FULL);
    }
  }

  /** Only in state ACCEPTING. */
  public void accept(Party acceptor) {
    listener = null;
    request = null;
    adopt(acceptor);
    reserve();
    openLane();
    state = State.RTU_PENDING;
    ProxySettings settings = manager.settings;
    retransmitter.start(offer(CmOp.REP), settings.replyTimeoutMs(), settings.retryCount());
    awaitConfirmation();
  }

  /** No program has to act for an RTU, so only a route that is away can hold one up for long. */
  private void awaitConfirmation() {
    if (state == State.RTU_PENDING && route().peer().isPresent()) {
      connectDeadline.startMs(route().timeoutMs() + manager.settings.replyTimeoutMs());
    }
  }

  /** The client's own refusal of a request. Nothing happens if the requester has left. */
  public void reject(byte[] privateData, ByteBuffer annex) {
    refuse(message(CmOp.REJ_USER, privateData).with(annex));
  }

  /** The daemon's refusal of a request. Nothing happens if the requester has left. */
  public void refuse(Cause cause) {
    refuse(message(CmOp.REJ_CM, Ending.of(cause).encode()));
  }

  private void refuse(CmMessage refusal) {
    if (state == State.ACCEPTING) {
      send(refusal);
      manager.table(route()).remember(refusal);
      free();
    }
  }

  /** Delivers what is posted and then closes, or aborts when the time is up. */
  public void close(long timeoutMs) {
    if (party != null) {
      closeTimeoutMs = Math.min(closeTimeoutMs, timeoutMs);
      closeDeadline.startNoLaterThanMs(timeoutMs);
      party.traffic().drain();
    }
  }

  /** Ends it now, from our side. Nothing happens if it has ended. */
  @Override
  public void endConnection(Cause cause, String text) {
    if (party == null) {
      return;
    }
    Ending ending = tellClient(cause, text, null, NO_DATA);
    if (!looped && (state == State.RTU_PENDING || state == State.CONNECTED)) {
      state = State.DISC_PENDING;
      retransmitter.start(
          message(CmOp.DREQ, ending.encode()), DREQ_TIMEOUT_MS, dreqTransmissions());
      return;
    }
    if (state == State.REP_PENDING) {
      Cause told = cause == Cause.PROTOCOL_ERROR ? cause : Cause.WITHDRAWN;
      send(message(CmOp.REJ_CM, Ending.of(told).encode()));
    }
    free();
  }

  /** A peer that came back after the last would never learn of the end. */
  private int dreqTransmissions() {
    int transmissions = DREQ_TRANSMISSIONS;
    while ((long) DREQ_TIMEOUT_MS << (transmissions - 1) < route().timeoutMs()) {
      transmissions++;
    }
    return transmissions;
  }

  void onMessage(CmMessage message) {
    switch (message.op()) {
      case REQ -> manager.counters.increment(Counter.MCM_CM_ERR_REQ_DUP);
      case REP -> onReply(message);
      case RTU -> {
        if (state == State.RTU_PENDING) {
          establish(message, Counter.MCM_CM_PASSIVE_EST);
        }
      }
      case REJ_USER -> {
        if (party != null) {
          party.events().beforeRejection(message.annex());
        }
        endByPeer(Cause.REJECTED, null, message.privateData());
      }
      case REJ_CM ->
          endByPeer(
              Ending.decode(message.privateData()).map(Ending::cause).orElse(Cause.NO_LISTENER),
              null,
              NO_DATA);
      case DREQ -> {
        send(message.answer(CmOp.DREP, NO_DATA));
        Optional<Ending> ending = Ending.decode(message.privateData());
        endByPeer(ending.map(Ending::cause).orElse(Cause.CLOSED), ending.orElse(null), NO_DATA);
      }
      case DREP -> {
        if (state == State.DISC_PENDING) {
          free();
        } else {
          manager.counters.increment(Counter.MCM_CM_ERR_UNEXPECTED_STATE);
        }
      }
    }
  }

  void sendAgain() {
    retransmitter.sendAgain();
    awaitConfirmation();
  }

  void onRouteLost(Cause cause, String text) {
    endQuietly(cause, text, null, NO_DATA);
  }

  private void onReply(CmMessage reply) {
    if (!active) {
      manager.counters.increment(Counter.MCM_CM_ERR_UNEXPECTED_STATE);
    } else if (state != State.REP_PENDING) {
      send(message(CmOp.RTU, NO_DATA));
    } else if (!reply.rings().isValid() || reply.source().number() == 0) {
      endConnection(Cause.PROTOCOL_ERROR, "the peer's daemon offered rings of an impossible size");
    } else if (reply.rings().stream() != ourRings.stream()) {
      endConnection(Cause.PROTOCOL_ERROR, "the peer's daemon offered a connection of another kind");
    } else if (PortNumbers.isDatagram(theirs.port())) {
      endConnection(
          Cause.PROTOCOL_ERROR, "the peer's daemon offered a connection at a datagram port");
    } else {
      theirs = reply.source();
      theirRings = reply.rings();
      theirClient = new Claimant(reply.user(), reply.client(), true);
      openLane();
      send(message(CmOp.RTU, NO_DATA));
      establish(reply, Counter.MCM_CM_ACTIVE_EST);
    }
  }

  private void establish(CmMessage answer, Counter counter) {
    state = State.CONNECTED;
    retransmitter.stop();
    stopConnecting();
    manager.counters.increment(counter);
    LOG.debug("{} stands, from our port {} to port {}", this, ours.port(), theirs.port());
    party().events().onEstablished(answer);
    party().traffic().establish(ourRings, theirRings);
  }

  private void stopConnecting() {
    connectDeadline.cancel();
    if (silence != null) {
      silence.close();
      silence = null;
    }
  }

  private long nowMs() {
    return TimeUnit.NANOSECONDS.toMillis(timers.now());
  }

  private void onNoAnswer() {
    if (state == State.DISC_PENDING) {
      free();
      return;
    }
    manager.counters.increment(Counter.MCM_CM_TIMEOUT_EVENT);
    endConnection(
        Cause.TIMED_OUT,
        switch (state) {
          case ROUTE_PENDING ->
              "the host's daemon did not answer in time: check the address, the network and any"
                  + " firewall, and that mpxyd runs there";
          case REP_PENDING -> Objects.requireNonNull(silence).explain(theirs.port());
          default ->
              "the requester fell silent before it had confirmed the connection: check that it"
                  + " still runs, and the network";
        });
  }

  private void onFault(RuntimeException fault) {
    manager.errors.reportInternal(toString(), fault);
    if (party != null) {
      endConnection(Cause.LINK_LOST, ErrorLog.INTERNAL);
    } else if (state != State.FREE) {
      endQuietly(Cause.LINK_LOST, ErrorLog.INTERNAL, null, NO_DATA);
    }
  }

  /**
   * The bandwidth limit must fail nothing, so the time starts again whenever that has delayed it.
   */
  private void onCloseDeadline() {
    long sinceMs = TimeUnit.NANOSECONDS.toMillis(party().traffic().nanosSinceLimited());
    long leftMs = Math.max(closeTimeoutMs, LEAST_DELAY_MS) - sinceMs;
    if (leftMs > 0) {
      closeDeadline.startMs(leftMs);
      party().events().onCloseDelayed(leftMs);
      return;
    }
    endConnection(
        Cause.CLOSE_TIMED_OUT,
        "it was aborted, as its last requests were not delivered in time: check that the peer posts"
            + " receives, or allow longer");
  }

  private void endByPeer(Cause cause, @Nullable Ending ending, byte[] privateData) {
    Optional<String> ownAccount = party == null ? Optional.empty() : party.traffic().explain(cause);
    String text = ownAccount.orElseGet(() -> PeerCauses.explain(cause, theirs.port()));
    endQuietly(cause, text, ending, privateData);
  }

  private void endQuietly(Cause cause, String text, @Nullable Ending ending, byte[] privateData) {
    if (party != null) {
      tellClient(cause, text, ending, privateData);
    }
    free();
    if (listener != null) {
      listener.onWithdrawn(this);
    }
  }

  private Ending tellClient(Cause cause, String text, @Nullable Ending ending, byte[] privateData) {
    Party told = party();
    party = null;
    stopConnecting();
    closeDeadline.cancel();
    manager.counters.increment(Counter.MCM_CM_DISC_EVENT);
    LOG.debug("{} has ended: {}", this, text);
    Ending toPeer = new Ending(cause, Ending.UNKNOWN, false);
    try {
      // The traffic ends first: the event tells the client that we have finished with its buffers.
      toPeer = told.traffic().end(cause, ending);
      told.events().onEnded(cause, text, privateData);
    } catch (RuntimeException fault) {
      told.events().onFault(fault);
    }
    return toPeer;
  }

  private void free() {
    if (state == State.ROUTE_PENDING) {
      cancelRouting.run();
    }
    state = State.FREE;
    retransmitter.stop();
    manager.forget(this);
    onFree.run();
    if (active) {
      manager.ports.freeOutgoing(ours.port());
    }
    if (route != null) {
      route.forget(ends());
      RouteTable table = manager.table(route);
      table.remove(this);
      if (!active && table.refusalOf(id) == null) {
        table.remember(message(CmOp.REJ_CM, Ending.of(Cause.ABORTED).encode()));
      }
    }
  }

  private void adopt(Party owner) {
    party = owner;
    ourClient = owner.client();
    owner.traffic().supervise(this, toString());
  }

  private void join(Route found) {
    route = found;
    manager.table(found).add(this);
  }

  private Route.Ends ends() {
    return new Route.Ends(id, ours, theirs, active, ourClient, theirClient);
  }

  private void reserve() {
    Traffic traffic = party().traffic();
    ourRings = route().reserve(ends(), traffic, traffic.rings());
  }

  private void openLane() {
    Traffic traffic = party().traffic();
    lane = route().open(ends(), traffic);
    traffic.start(lane, ourRings, theirRings);
  }

  private CmMessage offer(CmOp op) {
    Party owner = party();
    return new CmMessage(
        op,
        id,
        ours,
        theirs,
        ourClient.user(),
        ourClient.client(),
        ourRings,
        owner.privateData(),
        owner.annex());
  }

  private CmMessage message(CmOp op, byte[] privateData) {
    return new CmMessage(
        op, id, ours, theirs, 0, new CmMessage.Rings(0, 0), ByteBuffer.wrap(privateData));
  }

  private void send(CmMessage message) {
    manager.send(route(), message, lane);
  }

  /** Once it has one, as a request has. */
  public Route route() {
    return Objects.requireNonNull(route);
  }

  private Party party() {
    return Objects.requireNonNull(party);
  }
}
