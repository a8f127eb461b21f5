package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.fabric.Connection;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.CmDatagram;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.mcm.McmWcRx;
import io.mpxyd.protocol.mcm.McmWrRx2014;
import io.mpxyd.protocol.mcm.RingAddress;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One connection with an upstream peer: what its CM messages have said, and what ours must. */
final class UpstreamSession {
  private static final int DEFAULT_MTU = 4;

  final long id;
  final boolean active;
  final int ourPort;
  final int theirPort;

  /** The connection manager's number for it; 0 while it has not said. */
  int ourNumber;

  @Nullable UpstreamLane lane;

  /** The peer's REQ or REP. */
  @Nullable CmDatagram theirs;

  private final VerbsFabric fabric;
  private final McmAddress target;
  private McmAddress receive;
  private McmAddress transmit;

  /** The target is the address that the peer publishes. */
  UpstreamSession(
      VerbsFabric fabric, long id, boolean active, int ourPort, int theirPort, McmAddress target) {
    this.fabric = fabric;
    this.id = id;
    this.active = active;
    this.ourPort = ourPort;
    this.theirPort = theirPort;
    this.target = target;
    receive = fabric.address().reliable(0);
    transmit = receive;
  }

  /** A peer with a proxy-in needs one queue pair, and any other, or an unknown one, two. */
  void createLane(Connection connection) {
    boolean onePair = (theirs == null ? target : theirs.source().receive()).hasProxyIn();
    lane = fabric.createLane(connection, parts -> UpstreamLane.create(parts, !onePair));
    if (lane != null) {
      transmit = transmit.withQpn(lane.transmit.pair.number());
      receive =
          onePair && !active
              ? new McmAddress(0, transmit.lid(), 0, 0, 0, McmAddress.MFO, 0)
              : receive.withQpn(lane.receive.pair.number());
    }
  }

  Lane open(Path path) {
    if (lane == null) {
      return Lane.NONE;
    }
    CmDatagram offer = Objects.requireNonNull(theirs);
    lane.start(path, offer, mtu());
    if (!awaitsRing()) {
      lane.answerTo(offer.terms().wcRing());
    }
    return lane;
  }

  /** False if it names no usable ring, in which case the connection is being ended. */
  boolean onRtu(CmDatagram rtu) {
    if (lane == null || lane.isReleased() || !awaitsRing()) {
      return true;
    }
    boolean usable = isTheirWcRing(rtu.terms().wcRing());
    if (usable) {
      lane.answerTo(rtu.terms().wcRing());
    } else {
      lane.onFailure(new ProtocolViolation("its RTU names no usable WC ring"));
    }
    return usable;
  }

  /** Ports are used again at once, so only queue pairs tell a connection from the one before. */
  boolean isMeantBy(CmDatagram datagram) {
    return switch (datagram.op()) {
      case REQ ->
          active
              || datagram.source().transmit().qpn()
                  == Objects.requireNonNull(theirs).source().transmit().qpn();
      case REJ_USER, REJ_CM -> true;
      case REP, RTU, DREQ, DREP ->
          datagram.target().transmit().qpn() == transmit.qpn()
              || datagram.target().transmit().qpn() == 0;
    };
  }

  /** What is wrong with the peer's REQ or REP, if anything. */
  Optional<String> findFault() {
    CmDatagram offer = Objects.requireNonNull(theirs);
    McmAddress peer = offer.source().receive();
    CmDatagram.Terms terms = offer.terms();
    if (peer.kind() < McmAddress.HST || peer.kind() > McmAddress.MFO) {
      return Optional.of("its kind of endpoint is unknown");
    } else if (active && target.hasProxyIn() && !peer.hasProxyIn()) {
      return Optional.of("it is another kind of endpoint than its address says");
    } else if (!UpstreamPeers.isQueuePair(offer.source().transmit().qpn())
        || !(peer.hasProxyIn() || UpstreamPeers.isQueuePair(peer.qpn()))) {
      return Optional.of("it names no queue pair");
    } else if (peer.hasProxyIn()
        && (!terms.wrRing().holds(McmWrRx2014.LAYOUT.size())
            || (lane != null && terms.wrRing().equals(lane.wrRing)))) {
      return Optional.of("it names no usable WR ring");
    } else if (!awaitsRing() && !isTheirWcRing(terms.wcRing())) {
      return Optional.of("it names no usable WC ring");
    }
    return Optional.empty();
  }

  /** The data of a REJ_CM or a DREQ is for our own daemons, and is left out. */
  CmDatagram compose(CmMessage message) {
    CmOp op = message.op();
    boolean refusal = op == CmOp.REJ_USER || op == CmOp.REJ_CM;
    McmAddress unknown = target.withQpn(0);
    CmDatagram.Side peer =
        theirs == null
            ? new CmDatagram.Side(theirPort, target.qpn(), 0, unknown, unknown)
            : theirs.source();
    return new CmDatagram(
        op,
        new CmDatagram.Side(ourPort, fabric.datagrams.number(), 0, receive, transmit),
        peer,
        refusal ? CmDatagram.Terms.NONE : terms(),
        op == CmOp.REQ || op == CmOp.REP || op == CmOp.REJ_USER
            ? message.data()
            : ByteBuffer.allocate(0),
        refusal ? 0 : id);
  }

  /** After the REP a requester echoes the rings in it, as upstream's does. */
  private CmDatagram.Terms terms() {
    RingAddress wrRing = lane == null ? RingAddress.NONE : lane.wrRing;
    RingAddress wcRing = lane == null ? RingAddress.NONE : lane.wcRing;
    if (active && theirs != null) {
      wrRing = theirs.terms().wrRing();
      wcRing = theirs.terms().wcRing();
    }
    return new CmDatagram.Terms(0, mtu(), Sizes.UPSTREAM_SEGMENT_SHIFT, wrRing, wcRing);
  }

  /** A requester with no daemon makes its WC ring only once it has seen our REP. */
  private boolean awaitsRing() {
    return !active && Objects.requireNonNull(theirs).source().receive().kind() == McmAddress.HST;
  }

  private boolean isTheirWcRing(RingAddress ring) {
    return ring.holds(McmWcRx.LAYOUT.size()) && (lane == null || !ring.equals(lane.wcRing));
  }

  private int mtu() {
    int ours = fabric.port().mtu();
    if (theirs == null) {
      return ours;
    }
    return Math.min(ours, theirs.terms().mtu() == 0 ? DEFAULT_MTU : theirs.terms().mtu());
  }
}
