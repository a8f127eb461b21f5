package io.mpxyd.daemon.client;

import io.mpxyd.daemon.cm.CmConnection;
import io.mpxyd.daemon.cm.ConnectionManager;
import io.mpxyd.daemon.cm.ConnectionManager.Party;
import io.mpxyd.daemon.cm.ConnectionManager.Target;
import io.mpxyd.daemon.cm.Listener;
import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.config.Resource;
import io.mpxyd.daemon.fabric.AddressRace;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.proxy.NumberedPair;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stream.Stream;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.PortNumbers;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixAnnex;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixConnectAny;
import io.mpxyd.protocol.mix.MixDisconnect;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.protocol.stat.Row;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A client's requests to listen, connect, accept, reject and disconnect. */
final class ConnectionRequests {
  static final String DRAINING =
      "our daemon is being drained by its administrator, and makes no new connections: try later";

  private record Pending(CmConnection request, Port port) {}

  private final Client client;
  private final ConnectionManager manager;
  private final Router router;
  private final PairDirectory directory;

  /** For numbered pairs and streams, which no device carries. */
  private final Router links;

  private final HeldPorts heldPorts;
  private final Endpoints endpoints;
  private final Map<Integer, Port> ports = new LinkedHashMap<>();
  private final Map<Integer, Pending> pending = new HashMap<>();
  private ByteBuffer nextAnnex = CmMessage.NO_ANNEX;

  ConnectionRequests(
      Client client,
      PairDirectory directory,
      Router router,
      Router links,
      HeldPorts heldPorts,
      Endpoints endpoints) {
    this.client = client;
    this.directory = directory;
    manager = directory.manager;
    this.router = router;
    this.links = links;
    this.heldPorts = heldPorts;
    this.endpoints = endpoints;
  }

  void listen(ByteBuffer request) {
    Port bound = ports.get(spaceOf(request) + MixListen.SID.get(request));
    Port port = bound == null || bound.backlog > 0 ? take(request) : bound;
    port.local =
        client.can(Mix.CAN_STREAM) && (MixHdr.REQ_ID.get(request) & Mix.LISTEN_LOCALLY) != 0;
    port.token = MixListen.SP_CTX.getLong(request);
    port.backlog = Math.max(MixListen.BACKLOG.get(request), 1);
    client.respond(request);
  }

  void bind(ByteBuffer request) {
    take(request);
    client.respond(request);
  }

  void keepAnnex(ByteBuffer request) {
    nextAnnex = ByteBuffer.wrap(MixAnnex.ANNEX.get(request, 0));
  }

  private ByteBuffer takeAnnex() {
    ByteBuffer annex = nextAnnex;
    nextAnnex = CmMessage.NO_ANNEX;
    return annex;
  }

  /** Upstream's clients leave any value in that field. */
  private int spaceOf(ByteBuffer request) {
    return client.can(Mix.CAN_NUMBER) ? MixHdr.REQ_ID.get(request) & PortNumbers.DATAGRAM : 0;
  }

  private Port take(ByteBuffer request) {
    int wanted = spaceOf(request) + MixListen.SID.get(request);
    Port port = new Port(PortNumbers.within(wanted) != 0);
    if (!port.named && !client.can(Mix.CAN_PICK_PORT)) {
      throw Refused.inUse("port 0 needs the capability to pick a port");
    }
    if (isAnothers(wanted)) {
      throw Refused.inUse(
          "port %s is kept for the user who last listened on it, for %d s: wait, or choose another port"
              .formatted(PortNumbers.format(wanted), HeldPorts.SECONDS));
    }
    client.account.requireRoom(Quota.LISTENERS, 1);
    client.account.requireRoom(Resource.LISTENING_PORTS, 1);
    int number =
        manager
            .listen(wanted, port, this::isAnothers)
            .orElseThrow(
                () ->
                    Refused.inUse(
                        !port.named
                            ? "all of the daemon's ports have listeners: close some"
                            : "port %s of this daemon already has a listener: stop it, or choose another port"
                                .formatted(PortNumbers.format(wanted))));
    ports.put(number, port);
    client.account.charge(Quota.LISTENERS, 1);
    client.account.charge(Resource.LISTENING_PORTS, 1);
    MixListen.SID.put(request, PortNumbers.within(number));
    client.count(Counter.MCM_LISTEN_CREATE);
    return port;
  }

  void stopListening(ByteBuffer request) {
    int number = MixHdr.REQ_ID.get(request);
    Port port = ports.remove(number);
    if (port == null) {
      throw Refused.unknown("listener on port", number);
    }
    closePort(number, port);
    client.respond(request);
  }

  void connect(ByteBuffer request) {
    connect(request, takeAnnex(), finder -> finder);
  }

  void connectToAny(ByteBuffer request) {
    ByteBuffer annex = takeAnnex();
    if (!client.can(Mix.CAN_CONNECT_ANY)) {
      throw new Refused(MixStatus.EPERM, "CONNECT_ANY needs its capability: ask for it in HELLO");
    }
    connect(
        request,
        annex,
        finder ->
            new AddressRace(
                finder, client.timers, MixConnectAny.others(request), directory.tcp::hasRouteTo));
  }

  private void connect(ByteBuffer request, ByteBuffer annex, Function<Router, Router> strategy) {
    Endpoint endpoint = freshEndpoint(MixConnect.QP_ID.get(request));
    requireNoDrain(manager);
    byte[] data = privateData(MixConnect.P_DATA.get(request, 0), MixConnect.P_SIZE.get(request));
    boolean numbered = endpoint.traffic instanceof NumberedPair;
    if (spaceOf(request) != 0 && !numbered) {
      throw Refused.invalid("only a numbered pair can ask at a datagram port");
    }
    boolean linked = numbered || endpoint.traffic instanceof Stream;
    byte[] ip = MixConnect.DAEMON_IP.get(request, 0);
    int daemonPort = MixConnect.DAEMON_PORT.get(request);
    McmAddress upstream = McmAddress.get(request, MixConnect.PEER_ADDR_AT);
    Target target =
        new Target(
            daemonPort == 0
                ? (linked ? directory.addresses.ofHost(ip) : Optional.empty())
                : Optional.of(IpAddresses.decode(ip, daemonPort)),
            Optional.of(upstream).filter(address -> address.qpn() != 0 && spaceOf(request) == 0),
            spaceOf(request) + MixConnect.PORT.get(request),
            MixConnect.TIMEOUT_MS.getLong(request));
    if (endpoint.traffic instanceof Stream && target.upstream().isPresent()) {
      throw new Refused(
          MixStatus.EAFNOSUPPORT,
          "a peer that is reached only over verbs cannot carry streams: if it is an mpxyd, dial HOST/PORT");
    }
    client.account.requireRoom(Resource.OUTGOING_PORTS, 1);
    client.account.requireRoom(Resource.HEAP_BYTES, HeapCosts.CONNECTION);
    // Private data for port 0 would be taken for the daemon's word on a pair's number.
    Party party = party(endpoint, target.port() == 0 ? new byte[0] : data, annex);
    CmConnection connection =
        manager.connect(strategy.apply(linked ? links : router), target, party);
    chargeUntilFree(client.account, connection, 1);
    endpoint.attach(connection, target.daemon());
    MixConnect.CONNECTION_ID.put(request, connection.id());
    client.respond(request);
  }

  void accept(ByteBuffer request) {
    ByteBuffer annex = takeAnnex();
    Endpoint endpoint = freshEndpoint(MixCm.QP_ID.get(request));
    byte[] data = privateDataOf(request);
    Pending asked = pending.get(MixCm.CM_ID.get(request));
    if (asked != null && PortNumbers.isDatagram(asked.request().ourPort())) {
      throw Refused.invalid("a datagram port makes no connection: answer with CM_REJECT");
    }
    CmConnection connection = answer(MixCm.CM_ID.get(request));
    if (connection == null || connection.state() != CmConnection.State.ACCEPTING) {
      endpoint.end(Cause.WITHDRAWN, "the requester has left, or the listener was closed");
      return;
    }
    if (connection.request().rings().stream() != endpoint.traffic instanceof Stream) {
      connection.refuse(Cause.OTHER_KIND);
      endpoint.end(Cause.WITHDRAWN, "of the requester and this end, only one is a stream");
      return;
    }
    chargeUntilFree(client.account, connection, 0);
    endpoint.attach(connection, connection.peer());
    connection.accept(party(endpoint, data, annex));
  }

  void reject(ByteBuffer request) {
    ByteBuffer annex = takeAnnex();
    byte[] data = privateDataOf(request);
    CmConnection connection = answer(MixCm.CM_ID.get(request));
    if (connection != null) {
      connection.reject(data, annex);
    }
  }

  void disconnect(ByteBuffer request) {
    Endpoint endpoint = endpoints.get(MixDisconnect.QP_ID.get(request));
    long timeoutMs = MixDisconnect.TIMEOUT_MS.getLong(request);
    if (timeoutMs > 0 && endpoint.connection != null) {
      endpoint.connection.close(timeoutMs);
    } else if (endpoint.traffic instanceof NumberedPair pair) {
      pair.fail();
    } else {
      endpoint.end(Cause.ABORTED, "it was aborted");
    }
  }

  void describe(long clientId, Consumer<Row> rows) {
    ports.forEach(
        (number, port) ->
            rows.accept(new Row.Listener(clientId, number, port.unanswered.size(), port.backlog)));
  }

  void close() {
    ports.forEach(this::closePort);
  }

  static void requireNoDrain(ConnectionManager manager) {
    if (manager.isDraining()) {
      throw new Refused(MixStatus.EPERM, DRAINING);
    }
  }

  static void chargeUntilFree(Account account, CmConnection connection, int outgoingPorts) {
    chargeUntilFree(account, connection, outgoingPorts, 0);
  }

  static void chargeUntilFree(
      Account account, CmConnection connection, int outgoingPorts, int moreHeapBytes) {
    account.charge(Resource.HEAP_BYTES, HeapCosts.CONNECTION + moreHeapBytes);
    account.charge(Resource.OUTGOING_PORTS, outgoingPorts);
    connection.whenFree(
        () -> {
          account.refund(Resource.OUTGOING_PORTS, outgoingPorts);
          account.refund(Resource.HEAP_BYTES, HeapCosts.CONNECTION + moreHeapBytes);
        });
  }

  private boolean isAnothers(int port) {
    return !client.socket.isPrivileged() && heldPorts.isAnothers(port, client.uid());
  }

  private void closePort(int number, Port port) {
    manager.stopListening(number);
    if (port.named) {
      heldPorts.hold(number, client.uid());
    }
    client.account.refund(Resource.LISTENING_PORTS, 1);
    client.account.refund(Quota.LISTENERS, 1);
    client.account.refund(Quota.PENDING_REQUESTS, port.unanswered.size());
    for (CmConnection request : port.unanswered) {
      pending.remove(request.number());
      request.refuse(Cause.NO_LISTENER);
    }
    client.count(Counter.MCM_LISTEN_FREE);
  }

  private @Nullable CmConnection answer(int id) {
    Pending answered = pending.remove(id);
    if (answered == null) {
      return null;
    }
    answered.port().unanswered.remove(answered.request());
    client.account.refund(Quota.PENDING_REQUESTS, 1);
    return answered.request();
  }

  private Endpoint freshEndpoint(int id) {
    Endpoint endpoint = endpoints.get(id);
    if (endpoint.named || !endpoint.traffic.isFresh()) {
      throw Refused.inUse("an endpoint can be connected only once");
    }
    return endpoint;
  }

  private Party party(Endpoint endpoint, byte[] privateData, ByteBuffer annex) {
    return new Party(
        endpoint.traffic, endpoint, client.claimant(), ByteBuffer.wrap(privateData), annex);
  }

  private static byte[] privateDataOf(ByteBuffer cm) {
    return privateData(McmMsg.P_DATA.get(cm, MixCm.MSG_AT), McmMsg.P_SIZE.get(cm, MixCm.MSG_AT));
  }

  private static byte[] privateData(byte[] field, int size) {
    if (size > field.length) {
      throw new ProtocolViolation("it sent over 64 bytes of private data");
    }
    return Arrays.copyOf(field, size);
  }

  /**
   * A withdrawn request fills the backlog until it is answered, which bounds a paused client's
   * events.
   */
  private final class Port implements Listener {
    private long token;
    private boolean local;

    /** 0 while it is only bound. */
    private int backlog;

    /** Whether the program chose its number, as a service that will come back does. */
    private final boolean named;

    private final Set<CmConnection> unanswered = new LinkedHashSet<>();

    Port(boolean named) {
      this.named = named;
    }

    @Override
    public boolean isListening() {
      return backlog > 0;
    }

    @Override
    public boolean offer(CmConnection request) {
      if (!isListening() || (local && !request.route().equals(router.local()))) {
        request.refuse(Cause.NO_LISTENER);
        return true;
      }
      if (request.request().rings().stream() && !client.can(Mix.CAN_STREAM)) {
        request.refuse(Cause.OTHER_KIND);
        return true;
      }
      if (unanswered.size() >= backlog) {
        client.report(
            Counter.BACKLOGS_FULL,
            client + ", port " + PortNumbers.format(request.ourPort()),
            "a connection was refused, as the listener's backlog is full: accept sooner, or"
                + " raise the backlog");
        return false;
      }
      if (client.account.whyNoRoom(Quota.PENDING_REQUESTS, 1).isPresent()) {
        return false;
      }
      client.account.charge(Quota.PENDING_REQUESTS, 1);
      unanswered.add(request);
      pending.put(request.number(), new Pending(request, this));
      ByteBuffer event = event(MixOp.CM_REQ, request);
      // As upstream's is, the message is turned round: its destination is the requester.
      CmMessage asked = request.request();
      new CmMessage(
              CmOp.REQ,
              asked.id(),
              /* source= */ asked.target(),
              /* target= */ asked.source(),
              0,
              asked.rings(),
              asked.data())
          .encode(event, MixCm.MSG_AT);
      McmMsg.D_ID.put(event, MixCm.MSG_AT, asked.user());
      request
          .peer()
          .ifPresent(peer -> Attributes.putAddress(event, MixCm.MSG_AT + McmMsg.DADDR1_AT, peer));
      request.published().ifPresent(peer -> peer.put(event, MixCm.MSG_AT + McmMsg.DADDR2_AT));
      client.sendAnnex(asked.annex());
      client.send(event);
      return true;
    }

    @Override
    public void onWithdrawn(CmConnection request) {
      client.send(event(MixOp.CM_REJECT, request));
    }

    private ByteBuffer event(MixOp op, CmConnection request) {
      ByteBuffer event = Mix.message(op);
      MixCm.SP_CTX.put(event, token);
      MixCm.CM_ID.put(event, request.number());
      return event;
    }
  }
}
