package io.mpxyd.daemon.client;

import io.mpxyd.channel.UnixSockets;
import io.mpxyd.daemon.config.Resource;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.memory.MemoryTable;
import io.mpxyd.daemon.proxy.RingOwner;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.protocol.mix.MixText;
import io.mpxyd.protocol.stat.Row;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client's session: it lives exactly as long as its socket. */
public final class Client implements ClientSocket.Events, RingOwner {
  private static final Logger LOG = LoggerFactory.getLogger(Client.class);
  private static final int UNREAD_POLL_MS = 500;

  final Services services;
  final ClientSocket socket;
  final Account account;
  final Router router;
  final Doorbell doorbell;
  final MemoryRequests memoryRequests;
  final QueueRequests queueRequests;
  final CopyRequests copyRequests;
  final SocketRequests socketRequests;

  private final ConnectionRequests connectionRequests;
  private final Opening opening;
  private final StatRequests statRequests;
  private final PingRequests pingRequests;
  private final Outbox outbox;
  private final Timers.Timer unread;
  private final ByteBuffer inbox = ByteBuffer.allocate(Mix.LENGTH_BYTES + Mix.MAX_MESSAGE_BYTES);
  private final Consumer<Client> onClosed;
  private boolean serving;
  private boolean owesResponse;
  private boolean ending;
  private boolean closed;
  private boolean left;

  public Client(Services services, ClientSocket socket, Consumer<Client> onClosed) {
    this.services = services;
    this.socket = socket;
    this.onClosed = onClosed;
    account = new Account(services.accounts(), this, socket.credentials().uid());
    router = new ClientRouter(services.fabrics(), account);
    doorbell = new Doorbell(this);
    outbox = new Outbox(socket);
    unread = services.timers().create(this::leaveOnceRead);
    opening = new Opening(this);
    memoryRequests = new MemoryRequests(this);
    queueRequests = new QueueRequests(this);
    copyRequests = new CopyRequests(this);
    socketRequests = new SocketRequests(this);
    connectionRequests = new ConnectionRequests(this);
    statRequests = new StatRequests(this);
    pingRequests = new PingRequests(this);
    socket.setEvents(this);
  }

  /** Tells a newcomer why it cannot be served, and hangs up. */
  public static void turnAway(Services services, ClientSocket socket, String why) {
    String who = "a client of uid " + Integer.toUnsignedString(socket.credentials().uid());
    services.errors().report(Counter.CLIENTS_REFUSED, who, why);
    socket.write(Mix.framed(explanation(MixStatus.ENOMEM, why)), false);
    socket.close();
  }

  @Override
  public void onReadable() {
    if (!outbox.isStalled() && inbox.hasRemaining() && socket.read(inbox) < 0) {
      onGone();
      return;
    }
    serve();
  }

  @Override
  public void onWritable() {
    if (outbox.flush()) {
      serve();
    } else {
      onGone();
    }
  }

  @Override
  public void onDoorbell() {
    doorbell.onRung();
  }

  @Override
  public MemoryTable memory() {
    return memoryRequests.table;
  }

  @Override
  public void wake(long address) {
    socket.wake(address);
  }

  @Override
  public boolean borrow(int requests) {
    return account.tryCharge(Resource.REQUESTS, requests);
  }

  @Override
  public void giveBack(int requests) {
    account.refund(Resource.REQUESTS, requests);
  }

  @Override
  public void brokeRule(String rule) {
    drop(MixStatus.EINVAL, "the daemon dropped this client: " + rule, rule);
  }

  /** Disconnects its peers, says goodbye and frees all that it holds. */
  public void onDaemonStopping() {
    String text = "the daemon was stopped: start it, and open a new adapter";
    send(explanation(MixStatus.ECONNRESET, text));
    close(Cause.DAEMON_STOPPED, text);
    leave();
  }

  @Override
  public String toString() {
    UnixSockets.Credentials who = socket.credentials();
    return "client '%s' (uid %s, pid %d)"
        .formatted(opening.name(), Integer.toUnsignedString(who.uid()), who.pid());
  }

  /** Its own row, then those of its listeners and endpoints. The names are a cache of peers'. */
  public void describe(
      long id, Map<Optional<InetSocketAddress>, String> names, Consumer<Row> rows) {
    if (closed || opening.onlyObserves()) {
      return;
    }
    List<Endpoint> endpoints = queueRequests.endpoints.all();
    rows.accept(
        new Row.Client(
            id,
            uid(),
            socket.credentials().pid(),
            name(),
            memory().regionCount(),
            memory().regionBytes(),
            endpoints.size()));
    connectionRequests.describe(id, rows);
    endpoints.forEach(endpoint -> rows.accept(endpoint.describe(id, names)));
  }

  long uid() {
    return Integer.toUnsignedLong(socket.credentials().uid());
  }

  String name() {
    return opening.name();
  }

  boolean isClosed() {
    return closed;
  }

  boolean can(int capability) {
    return opening.can(capability);
  }

  void count(Counter counter) {
    services.counters().increment(counter);
  }

  void send(ByteBuffer message) {
    send(message, false);
  }

  /** Answers with the request's own structure, in which the handler has set its results. */
  void respond(ByteBuffer request) {
    MixHdr.FLAGS.put(request, Mix.RESPONSE);
    send(request, MixHdr.OP.get(request) == MixOp.DOORBELL_OPEN.code && succeeded(request));
  }

  /** Serves no further request until the result is run, which sends that response. */
  Runnable respondLater(ByteBuffer response) {
    owesResponse = true;
    MixHdr.FLAGS.put(response, Mix.RESPONSE);
    return () -> {
      send(response);
      owesResponse = false;
      if (!serving && !ending) {
        serve();
      }
    };
  }

  /** Sends the words for the failure that follows. */
  void explain(MixOp failed, int status, String text) {
    ByteBuffer message = explanation(status, text);
    MixHdr.REQ_ID.put(message, failed.code);
    send(message);
  }

  private static ByteBuffer explanation(int status, String text) {
    ByteBuffer message = Mix.message(MixOp.ERROR_TEXT);
    MixHdr.STATUS.put(message, status);
    MixText.TEXT.put(message, 0, text);
    return message;
  }

  /** Ends the session after the current handler. */
  void drop(int status, String toClient, String toLog) {
    if (!ending) {
      services.errors().report(Counter.CLIENTS_DROPPED, toString(), toLog);
      send(explanation(status, toClient));
      ending = true;
      services.timers().soon(this::onGone);
    }
  }

  private static boolean succeeded(ByteBuffer response) {
    return MixHdr.STATUS.get(response) == MixStatus.SUCCESS;
  }

  private void send(ByteBuffer message, boolean withDoorbell) {
    if (!ending && !outbox.send(message, withDoorbell)) {
      ending = true;
      services.timers().soon(this::onGone);
    }
  }

  private void serve() {
    serving = true;
    inbox.flip();
    try {
      while (!ending && !owesResponse && !outbox.isStalled()) {
        Optional<ByteBuffer> request = Mix.unframe(inbox);
        if (request.isEmpty()) {
          // A descriptor comes with the first byte of its message.
          if (socket.descriptors() > (inbox.hasRemaining() ? 1 : 0)) {
            throw new ProtocolViolation("it passed descriptors that no request uses");
          }
          break;
        }
        serve(request.get());
      }
    } catch (ProtocolViolation violation) {
      brokeRule(String.valueOf(violation.getMessage()));
    } catch (RuntimeException fault) {
      services.errors().reportInternal(toString(), fault);
      drop(MixStatus.EFAULT, "the daemon had an internal error: see its log", "an internal error");
    }
    inbox.compact();
    serving = false;
    if (!ending) {
      outbox.setInboxFull(owesResponse && !inbox.hasRemaining());
    }
  }

  private void serve(ByteBuffer request) {
    MixOp op =
        MixOp.of(MixHdr.OP.get(request))
            .orElseThrow(() -> new ProtocolViolation("it sent an unknown op"));
    if (request.capacity() != op.requestBytes(request)
        || (MixHdr.FLAGS.get(request) & Mix.REQUEST) == 0) {
      throw new ProtocolViolation("its " + op + " has the wrong size or flags");
    }
    if (!opening.admits(op, request)) {
      return;
    }
    MixHdr.STATUS.put(request, MixStatus.SUCCESS);
    try {
      dispatch(op, request);
    } catch (Refused refused) {
      explain(op, refused.status, String.valueOf(refused.getMessage()));
      if (op.hasResponse()) {
        ByteBuffer response = Mix.response(op, MixHdr.LAYOUT);
        MixHdr.STATUS.put(response, refused.status);
        send(response);
      }
    }
  }

  private void dispatch(MixOp op, ByteBuffer request) {
    switch (op) {
      case HELLO -> opening.hello(request);
      case IA_OPEN -> opening.open(request);
      case PROV_ATTR -> send(Attributes.ofProvider(services.settings()));
      case QUERY_DEVICE ->
          send(Attributes.ofDevice(services.settings(), services.accounts().quotas));
      case QUERY_PORT -> send(Attributes.ofPort(request));
      case PZ_CREATE -> memoryRequests.createZone(request);
      case PZ_FREE -> memoryRequests.freeZone(request);
      case REGION_MAP -> memoryRequests.mapRegion(request);
      case COPY_RING_OPEN -> copyRequests.openRing(request);
      case STAGING_ADD -> copyRequests.addStaging(request);
      case REGION_REGISTER -> memoryRequests.registerRegion(request);
      case MR_FREE -> memoryRequests.freeRegion(request);
      case GRANT_OPEN -> memoryRequests.openGrant(request);
      case GRANT_CLOSE -> memoryRequests.closeGrant(request);
      case DOORBELL_OPEN -> queueRequests.openDoorbell(request);
      case RING_CQ_CREATE -> queueRequests.createCompletionQueue(request);
      case CQ_CREATE -> socketRequests.createQueue(request);
      case CQ_FREE -> freeCompletionQueue(request);
      case QP_CREATE -> socketRequests.createEndpoint(request);
      case SEND -> socketRequests.send(request);
      case RECV -> socketRequests.receive(request);
      case SRQ_CREATE -> queueRequests.createReceiveQueue(request);
      case SRQ_FREE -> queueRequests.freeReceiveQueue(request);
      case RING_QP_CREATE -> queueRequests.createEndpoint(request);
      case QP_FREE -> queueRequests.freeEndpoint(request);
      case LISTEN -> connectionRequests.listen(request);
      case LISTEN_FREE -> connectionRequests.stopListening(request);
      case CONNECT -> connectionRequests.connect(request);
      case CONNECT_ANY -> connectionRequests.connectToAny(request);
      case CM_ACCEPT -> connectionRequests.accept(request);
      case CM_REJECT -> connectionRequests.reject(request);
      case DISCONNECT -> connectionRequests.disconnect(request);
      case STAT -> statRequests.stat(request);
      case PING -> pingRequests.ping(request);
      case CM_REQ, CM_REP, CM_RTU, DTO_EVENT, ERROR_TEXT, REGION_READY, ENDED, STAT_PAGE, PONG ->
          throw new ProtocolViolation("it sent " + op + ", which only the daemon sends");
    }
  }

  private void freeCompletionQueue(ByteBuffer request) {
    if (can(Mix.CAN_USE_RINGS)) {
      queueRequests.freeCompletionQueue(request);
    } else {
      socketRequests.freeQueue(request);
    }
  }

  private void onGone() {
    close(Cause.CLIENT_GONE, "its program has gone");
  }

  private void close(Cause cause, String text) {
    if (closed) {
      return;
    }
    ending = true;
    closed = true;
    statRequests.close();
    pingRequests.close();
    connectionRequests.close();
    queueRequests.close(cause, text);
    copyRequests.close();
    socketRequests.close();
    memoryRequests.close();
    socket.endSession();
    opening.close();
    LOG.debug("{} has left", this);
    leaveOnceRead();
  }

  /**
   * The kernel counts a descriptor that lies unread against the daemon's open-file limit, and past
   * that lets it send nobody a doorbell. So this client stays charged for as long as its own does.
   */
  private void leaveOnceRead() {
    if (socket.mayHoldDoorbell()) {
      unread.startMs(UNREAD_POLL_MS);
    } else {
      leave();
    }
  }

  private void leave() {
    if (!left) {
      left = true;
      unread.cancel();
      account.close();
      socket.close();
      onClosed.accept(this);
    }
  }
}
