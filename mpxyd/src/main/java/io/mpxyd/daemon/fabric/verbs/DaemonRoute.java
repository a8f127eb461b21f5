package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.daemon.fabric.Connection;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.fabric.LinkedRoute;
import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.stats.LinkState;
import io.mpxyd.daemon.stats.Words;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.mcm.CmDatagram;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.mcm.RingWr;
import io.mpxyd.protocol.mcm.VerbsExtension;
import io.mpxyd.protocol.stat.Row;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The way to another of our daemons over the device. Its CM messages are those of two upstream
 * daemons, with each side's number for the connection as its id.
 */
final class DaemonRoute implements Route {
  /** A connection, from its first CM message. */
  private static final class Session {
    /** The other side's REQ or REP. */
    @Nullable CmDatagram theirs;

    @Nullable DaemonLane lane;

    /** The most that we offer: the requester has proved the path. */
    int mtu;
  }

  /** Twice what a daemon can ask for, and what ours can. */
  private static final int MAX_SESSIONS = 1 << 18;

  final Negotiation negotiation;

  private final VerbsFabric fabric;
  private final LinkedRoute link;
  private final Map<Long, Session> sessions = new HashMap<>();

  DaemonRoute(VerbsFabric fabric, LinkedRoute link) {
    this.fabric = fabric;
    this.link = link;
    negotiation = new Negotiation(fabric, link, this);
  }

  @Override
  public Optional<InetSocketAddress> peer() {
    return link.peer();
  }

  @Override
  public String fabric() {
    return VerbsFabric.NAME;
  }

  @Override
  public long timeoutMs() {
    return link.timeoutMs();
  }

  @Override
  public void ping(Echo echo) {
    negotiation.ping(echo);
  }

  @Override
  public void cancel(Echo echo) {
    negotiation.cancel(echo);
  }

  @Override
  public CmMessage.Rings reserve(Ends ends, Connection connection, CmMessage.Rings wanted) {
    Session session = sessions.computeIfAbsent(ends.id(), unused -> new Session());
    session.mtu = ends.weAsked() ? negotiation.mtu() : fabric.port().mtu();
    session.lane = fabric.createLane(connection, DaemonLane::new);
    return new CmMessage.Rings(fabric.sizes.wrSlots() - 1, fabric.sizes.wcSlots() - 1);
  }

  @Override
  public Lane open(Ends ends, Connection connection) {
    Session session = Objects.requireNonNull(sessions.get(ends.id()));
    if (session.lane == null) {
      return Lane.NONE;
    }
    session.lane.start(
        negotiation.destination().path, Objects.requireNonNull(session.theirs), mtu(session));
    return session.lane;
  }

  @Override
  public void forget(Ends ends) {
    Session session = sessions.remove(ends.id());
    if (session != null && session.lane != null) {
      session.lane.close();
    }
  }

  @Override
  public void send(CmMessage message, @Nullable Lane after) {
    Session session = sessions.get(message.id());
    DaemonLane lane = session == null ? null : session.lane;
    McmAddress ours = fabric.address().reliable(0);
    CmDatagram.Terms terms = CmDatagram.Terms.NONE;
    if (message.op() == CmOp.REQ || message.op() == CmOp.REP) {
      if (session == null || lane == null || lane.isReleased()) {
        return; // It is being ended.
      }
      ours = ours.withQpn(lane.transmit.pair.number());
      terms =
          new CmDatagram.Terms(fabric.sizes.readsIn(), mtu(session), 0, lane.wrRing, lane.wcRing);
    } else if (lane == null && message.op() == CmOp.REJ_CM) {
      // The manager may repeat a refusal, and then has no connection to forget.
      sessions.remove(message.id());
    }
    McmAddress theirs = negotiation.theirs().address();
    ByteBuffer bytes =
        new CmDatagram(
                message.op(),
                side(message.source(), fabric.datagrams.number(), ours),
                side(message.target(), theirs.qpn(), theirs.withQpn(0)),
                terms,
                message.data(),
                message.id())
            .encode(VerbsExtension.CM.allocate());
    VerbsExtension.CM_TOKEN.put(bytes, negotiation.theirs().token());
    VerbsExtension.CM_USER.put(bytes, message.user());
    VerbsLane.sendWhenReady(lane, () -> negotiation.destination().send(bytes));
  }

  void onDatagram(CmDatagram datagram, int user) {
    Session session = sessions.get(datagram.guid());
    if (session == null && datagram.op() == CmOp.REQ) {
      if (sessions.size() == MAX_SESSIONS) {
        fabric.drop(
            negotiation.destination().path, "its daemon has asked for too many connections");
        return;
      }
      session = new Session();
      session.theirs = datagram;
      sessions.put(datagram.guid(), session);
    } else if (session != null && session.theirs == null && datagram.op() == CmOp.REP) {
      session.theirs = datagram;
    } else if (session != null && session.lane != null && datagram.op() == CmOp.DREQ) {
      session.lane.catchUp();
    }
    CmDatagram.Terms terms = datagram.terms();
    boolean usable =
        terms.readDepth() > 0
            && terms.mtu() > 0
            && terms.wrRing().holds(RingWr.SLOT_BYTES)
            && terms.wcRing().holds(VerbsExtension.WC.size());
    fabric.events.onMessage(
        this,
        new CmMessage(
            datagram.op(),
            datagram.guid(),
            new CmMessage.End(datagram.source().port(), datagram.source().id()),
            new CmMessage.End(datagram.target().port(), datagram.target().id()),
            user,
            usable
                ? new CmMessage.Rings(terms.wrRing().end(), terms.wcRing().end())
                : new CmMessage.Rings(0, 0),
            datagram.data()));
  }

  void describe(ToLongFunction<String> credits, Consumer<Row> rows) {
    if (negotiation.hasWorked() || !sessions.isEmpty()) {
      String name = IpAddresses.format(peer().orElseThrow());
      rows.accept(
          new Row.Link(
              name,
              fabric(),
              Words.of(LinkState.UP),
              negotiation.roundTripNanos(),
              sessions.size(),
              credits.applyAsLong(name),
              false));
    }
  }

  private static int mtu(Session session) {
    return session.theirs == null
        ? session.mtu
        : Math.min(session.mtu, session.theirs.terms().mtu());
  }

  private static CmDatagram.Side side(CmMessage.End end, int manager, McmAddress pair) {
    return new CmDatagram.Side(end.port(), manager, end.number(), pair, pair);
  }
}
