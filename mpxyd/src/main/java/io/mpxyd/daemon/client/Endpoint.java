package io.mpxyd.daemon.client;

import io.mpxyd.daemon.cm.CmConnection;
import io.mpxyd.daemon.cm.ConnectionEvents;
import io.mpxyd.daemon.cm.Traffic;
import io.mpxyd.daemon.datagram.DatagramPair;
import io.mpxyd.daemon.proxy.NumberedPair;
import io.mpxyd.daemon.proxy.ring.Rings;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Disconnects;
import io.mpxyd.daemon.stats.EndpointState;
import io.mpxyd.daemon.stats.Load;
import io.mpxyd.daemon.stats.Stall;
import io.mpxyd.daemon.stats.Words;
import io.mpxyd.daemon.stream.Stream;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.PortNumbers;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixDisconnect;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.stat.Moved;
import io.mpxyd.protocol.stat.Row;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** A client's end of a connection, whatever that carries. It turns CM events into MIX ones. */
final class Endpoint implements ConnectionEvents {

  final int id;
  Traffic traffic;

  /** Whether it has named a peer by its number, and so takes no other. */
  boolean named;

  @Nullable CmConnection connection;

  private final Client client;
  private final Rings rings;
  private final Disconnects ends;
  private final Runnable release;
  private final IntFunction<Traffic> successor;
  private ByteBuffer rejectionsAnnex = CmMessage.NO_ANNEX;

  // The connection's names outlive it, so that an ended endpoint can still be told from others.
  private long connectionId;
  private int port;
  private int peerPort;
  private Optional<InetSocketAddress> peer = Optional.empty();

  Endpoint(Client client, Rings rings, Disconnects ends, int id, Endpoints.Queues queues) {
    this.client = client;
    this.rings = rings;
    this.ends = ends;
    this.id = id;
    traffic = queues.traffic();
    release = queues.release();
    successor = queues.successor();
  }

  /** The daemon is empty for this one. */
  void attach(CmConnection attached, Optional<InetSocketAddress> daemon) {
    connection = attached;
    connectionId = attached.id();
    port = attached.ourPort();
    peerPort = attached.theirPort();
    peer = daemon;
  }

  boolean stands() {
    return connection != null && connection.state() == CmConnection.State.CONNECTED;
  }

  /** A connection by numbers has no ports, and shows these in their place. */
  void showPorts(int ours, int theirs) {
    port = ours;
    peerPort = theirs;
  }

  /** The names are those of peers, which many endpoints share. */
  Row.Endpoint describe(long clientId, Map<Optional<InetSocketAddress>, String> names) {
    Load load = traffic.load();
    Stall stall = load.stall();
    return new Row.Endpoint(
        clientId,
        connectionId,
        Words.of(state()),
        port,
        names.computeIfAbsent(peer, Endpoint::name),
        peerPort,
        load.queuedSends(),
        load.postedReceives(),
        load.credits(),
        load.sentBytes(),
        load.receivedBytes(),
        stall == null ? "" : Words.of(stall.reason()),
        stall == null ? 0 : client.timers.now() - stall.since());
  }

  /** Adds what it has moved of late to the totals. */
  void book(Map<Optional<InetSocketAddress>, String> names) {
    Moved moved = traffic.tally().take();
    if (!moved.equals(Moved.NOTHING)) {
      client.book(names.computeIfAbsent(peer, Endpoint::name), moved);
    }
  }

  /** Ends it now, whether or not it has ever had a connection. */
  void end(Cause cause, String text) {
    if (connection != null) {
      connection.endConnection(cause, text);
    } else if (traffic.isFresh()) {
      traffic.end(cause, null);
      onEnded(cause, text, new byte[0]);
    }
  }

  /** Gives it new traffic in the same rings. */
  void renew(int token) {
    closeTraffic(Cause.ABORTED, "its queue pair was reset");
    traffic = successor.apply(token);
    named = false;
  }

  void close(Cause cause, String text) {
    closeTraffic(cause, text);
    release.run();
    client.count(Counter.MCM_QP_FREE);
  }

  /** Sends the message, once the rings show all that it may speak of. */
  void tell(ByteBuffer message) {
    rings.publish();
    client.send(message);
  }

  /** It has waited in vain for the peer that it named. */
  void onGaveUp(String text) {
    record(Cause.TIMED_OUT, text);
    onEnded(Cause.TIMED_OUT, text, new byte[0]);
  }

  private void closeTraffic(Cause cause, String text) {
    traffic.beforeClose();
    end(cause, text);
    // What has finished is shown now: once the rings are closed, it never would be.
    rings.publish();
    book(new HashMap<>());
    traffic.close();
  }

  @Override
  public void onEstablished(CmMessage answer) {
    if (connection != null) {
      // The link may be known by another address than the one that was dialled.
      peer = connection.peer();
    }
    if (answer.op() == CmOp.RTU && traffic instanceof NumberedPair pair) {
      pair.onAccepted();
    }
    ByteBuffer event = Mix.message(answer.op() == CmOp.REP ? MixOp.CM_REP : MixOp.CM_RTU);
    MixCm.QP_ID.put(event, id);
    answer.encode(event, MixCm.MSG_AT);
    McmMsg.D_ID.put(event, MixCm.MSG_AT, 0); // The peer's number is for daemons only.
    client.sendAnnex(answer.annex());
    client.send(event);
  }

  @Override
  public void beforeRejection(ByteBuffer annex) {
    rejectionsAnnex = annex;
  }

  @Override
  public void onEnded(Cause cause, String text, byte[] privateData) {
    // At a datagram port a rejection is the answer, and no failure.
    if (connection != null
        && !(cause == Cause.REJECTED && PortNumbers.isDatagram(connection.theirPort()))) {
      record(cause, text);
    }
    connection = null;
    // A program whose disconnect returns on this event finds its last completions when it polls.
    rings.publish();
    ByteBuffer event = Mix.message(MixOp.ENDED);
    MixEnded.QP_ID.put(event, id);
    MixEnded.CAUSE.put(event, cause.code);
    MixEnded.P_SIZE.put(event, privateData.length);
    MixEnded.P_DATA.put(event, 0, privateData);
    MixEnded.TEXT.put(event, 0, text);
    client.sendAnnex(rejectionsAnnex);
    rejectionsAnnex = CmMessage.NO_ANNEX;
    client.send(event);
  }

  /** It is only news, and so must not pile up for a client that does not read. */
  @Override
  public void onCloseDelayed(long timeoutMs) {
    if (!client.outbox.isStalled()) {
      ByteBuffer event = Mix.message(MixOp.CLOSE_DELAYED);
      MixDisconnect.QP_ID.put(event, id);
      MixDisconnect.TIMEOUT_MS.put(event, timeoutMs);
      client.send(event);
    }
  }

  @Override
  public void onFault(RuntimeException fault) {
    client.onDamaged(fault);
  }

  private void record(Cause cause, String text) {

    Disconnects.Owner owner = client.owner();
    if (cause != Cause.ACCESS_DENIED) {
      // A peer could hide a violation, by ending the connection before it has the refusal.
      traffic
          .explain(Cause.ACCESS_DENIED)
          .ifPresent(why -> ends.log(owner, connectionId, name(peer), Cause.ACCESS_DENIED, why));
    }
    ends.add(owner, connectionId, name(peer), cause, text);
  }

  private EndpointState state() {
    if (traffic instanceof DatagramPair) {
      return EndpointState.DATAGRAMS;
    }
    if (connection == null) {
      return traffic.isFresh() ? EndpointState.CONNECTING : EndpointState.ENDED;
    }
    if (!stands()) {
      return EndpointState.CONNECTING;
    }
    if (traffic.isDraining()) {
      return EndpointState.CLOSING;
    }
    return traffic instanceof Stream ? EndpointState.STREAM : EndpointState.CONNECTED;
  }

  static String name(Optional<InetSocketAddress> daemon) {
    return daemon.map(IpAddresses::format).orElse("local");
  }
}
