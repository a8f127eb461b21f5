package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.daemon.device.Gid;
import io.mpxyd.daemon.fabric.Connection;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.LinkState;
import io.mpxyd.daemon.stats.Words;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmDatagram;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.Ending;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.stat.Row;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The way to one upstream connection manager. Upstream knows a connection by its two ports, so this
 * gives each the id and the numbers that our own goes by.
 */
final class UpstreamRoute implements Route {
  /** Upstream does not say whose program asks. No user has this id. */
  private static final int UNKNOWN_USER = -1;

  private static final ByteBuffer NO_DATA = ByteBuffer.allocate(0);

  private final VerbsFabric fabric;
  private final Datagrams.Destination destination;
  private final Runnable onIdle;
  private final Map<Integer, UpstreamSession> byPorts = new HashMap<>();
  private final Map<Long, UpstreamSession> byId = new HashMap<>();
  private McmAddress address;

  UpstreamRoute(
      VerbsFabric fabric, Datagrams.Destination destination, McmAddress address, Runnable onIdle) {
    this.fabric = fabric;
    this.destination = destination;
    this.address = address;
    this.onIdle = onIdle;
  }

  /** The GID stands for an IP address, and the LID for a port. */
  @Override
  public Optional<InetSocketAddress> peer() {
    byte[] gid = new Gid(address.gidHigh(), address.gidLow()).bytes();
    return Optional.of(IpAddresses.decode(gid, address.lid()));
  }

  @Override
  public Optional<McmAddress> published() {
    return Optional.of(address);
  }

  @Override
  public String fabric() {
    return VerbsFabric.NAME;
  }

  @Override
  public long timeoutMs() {
    return TimeUnit.NANOSECONDS.toMillis(fabric.timeoutNanos);
  }

  @Override
  public void ping(Echo echo) {
    echo.onNoRoute(
        Cause.NOT_SUPPORTED, "a ping is not supported by the peer: connect to it instead");
  }

  @Override
  public void cancel(Echo echo) {
    // Every echo has been told already.
  }

  @Override
  public CmMessage.Rings reserve(Ends ends, Connection connection, CmMessage.Rings wanted) {
    if (ends.weAsked()) {
      if (byPorts.containsKey(ports(ends.ours().port(), ends.theirs().port()))) {
        connection.broken(
            Cause.NO_RESOURCES, "the peer has a connection between the same two ports: try again");
        return UpstreamLane.OUR_PROXY_RINGS;
      }
      add(
          new UpstreamSession(
              fabric, ends.id(), true, ends.ours().port(), ends.theirs().port(), address));
    }
    UpstreamSession session = Objects.requireNonNull(byId.get(ends.id()));
    session.ourNumber = ends.ourNumber();
    session.createLane(connection);
    return UpstreamLane.OUR_PROXY_RINGS;
  }

  @Override
  public Lane open(Ends ends, Connection connection) {
    return Objects.requireNonNull(byId.get(ends.id())).open(destination.path);
  }

  @Override
  public void forget(Ends ends) {
    UpstreamSession session = byId.remove(ends.id());
    if (session != null) {
      byPorts.remove(ports(session.ourPort, session.theirPort));
      if (session.lane != null && !session.lane.isConnected()) {
        session.lane.close();
      }
    }
    onIdle.run();
  }

  @Override
  public void send(CmMessage message, @Nullable Lane after) {
    UpstreamSession session = byId.get(message.id());
    if (session == null) {
      return;
    }
    UpstreamLane lane = session.lane;
    CmDatagram datagram = session.compose(message);
    Runnable send = () -> VerbsLane.sendWhenReady(lane, () -> send(datagram));
    if (message.op() == CmOp.DREQ && lane != null) {
      lane.afterAnswering(send);
    } else if ((message.op() != CmOp.REQ && message.op() != CmOp.REP)
        || (lane != null && !lane.isReleased())) {
      send.run();
    }
  }

  /** For the connection that is about to be reserved, which needs the kind of endpoint. */
  void aimAt(McmAddress published) {
    address = published;
  }

  boolean isIdle() {
    return byId.isEmpty();
  }

  Row.Link describe() {
    return new Row.Link(
        IpAddresses.format(peer().orElseThrow()),
        fabric(),
        Words.of(LinkState.UP),
        0,
        byId.size(),
        0,
        false);
  }

  void close() {
    destination.close();
  }

  void onDatagram(CmDatagram datagram) {
    UpstreamSession session =
        byPorts.get(ports(datagram.target().port(), datagram.source().port()));
    boolean matches = session != null && session.isMeantBy(datagram);
    if (session != null && matches) {
      onMatched(session, datagram);
    } else if (datagram.op() != CmOp.REQ || datagram.source().port() == 0) {
      onUnmatched(datagram);
    } else {
      if (session != null) {
        // Upstream sends no DREQ for a program that has died.
        ByteBuffer gone = ByteBuffer.wrap(Ending.of(Cause.CLIENT_GONE).encode());
        tell(session, CmOp.REJ_CM, false, gone);
      }
      onRequest(datagram);
    }
  }

  private void onRequest(CmDatagram request) {
    long id = fabric.random.nextLong(1, Long.MAX_VALUE);
    UpstreamSession session =
        new UpstreamSession(
            fabric, id, false, request.target().port(), request.source().port(), address);
    add(session);
    onOffer(session, request);
  }

  private void onOffer(UpstreamSession session, CmDatagram offer) {
    session.theirs = offer;
    Optional<String> fault = session.findFault();
    String peer = "the upstream peer at " + VerbsFabric.name(destination.path);
    fault.ifPresent(rule -> fabric.errors.report(Counter.PEER_PROTOCOL_ERRORS, peer, rule));
    tell(session, offer.op(), fault.isEmpty(), offer.data());
  }

  private void onMatched(UpstreamSession session, CmDatagram datagram) {
    CmOp op = datagram.op();
    if (op == CmOp.REP && session.theirs == null) {
      onOffer(session, datagram);
    } else if (op == CmOp.DREQ && session.lane != null) {
      session.lane.afterReceiving(() -> onDisconnect(session, datagram));
    } else if (op != CmOp.RTU || session.onRtu(datagram)) {
      tell(session, op, false, op == CmOp.REJ_USER ? datagram.data() : NO_DATA);
    }
  }

  private void onDisconnect(UpstreamSession session, CmDatagram request) {
    if (byId.containsKey(session.id)) {
      tell(session, CmOp.DREQ, false, NO_DATA);
    } else {
      answer(request, CmOp.DREP);
    }
  }

  private void onUnmatched(CmDatagram datagram) {
    if (datagram.op() == CmOp.REP) {
      // Upstream's daemon takes any message for the RTU, so a refusal alone would connect it.
      answer(datagram, CmOp.REJ_CM);
      answer(datagram, CmOp.DREQ);
    } else if (datagram.op() == CmOp.DREQ) {
      answer(datagram, CmOp.DREP);
    } else {
      fabric.counters.increment(Counter.MCM_CM_ERR_UNEXPECTED_MSG);
    }
  }

  /** Rings that are not usable make the manager refuse a REQ or a REP. */
  private void tell(UpstreamSession session, CmOp op, boolean usable, ByteBuffer data) {
    // The manager finds what we accepted by the requester's number, which is never 0.
    int theirNumber = session.active ? 1 : ports(session.ourPort, session.theirPort);
    fabric.events.onMessage(
        this,
        new CmMessage(
            op,
            session.id,
            new CmMessage.End(session.theirPort, theirNumber),
            new CmMessage.End(session.ourPort, session.active ? session.ourNumber : 0),
            UNKNOWN_USER,
            usable ? UpstreamLane.THEIR_PROXY_RINGS : new CmMessage.Rings(0, 0),
            data));
  }

  private void answer(CmDatagram to, CmOp op) {
    CmDatagram.Side ours = to.target();
    McmAddress pair = fabric.address().reliable(ours.transmit().qpn());
    send(
        new CmDatagram(
            op,
            new CmDatagram.Side(ours.port(), ours.manager(), 0, pair, pair),
            to.source(),
            CmDatagram.Terms.NONE,
            NO_DATA,
            0));
  }

  private void send(CmDatagram datagram) {
    destination.send(datagram.encode(McmMsg.LAYOUT.allocate()));
  }

  private void add(UpstreamSession session) {
    byId.put(session.id, session);
    byPorts.put(ports(session.ourPort, session.theirPort), session);
  }

  private static int ports(int ours, int theirs) {
    return ours << Short.SIZE | theirs;
  }
}
