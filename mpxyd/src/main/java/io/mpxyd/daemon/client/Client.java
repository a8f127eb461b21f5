package io.mpxyd.daemon.client;

import io.mpxyd.channel.Ring;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.daemon.config.Resource;
import io.mpxyd.daemon.fabric.Claimant;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.fabric.Valve;
import io.mpxyd.daemon.memory.Descriptor;
import io.mpxyd.daemon.memory.MemoryTable;
import io.mpxyd.daemon.proxy.ring.RingOwner;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Counters;
import io.mpxyd.daemon.stats.Disconnects;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.stats.Totals;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixAnnex;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.protocol.mix.MixText;
import io.mpxyd.protocol.stat.Moved;
import io.mpxyd.protocol.stat.Row;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client's session: it lives exactly as long as its socket. */
final class Client implements ClientSocket.Events, RingOwner {
  private static final Logger LOG = LoggerFactory.getLogger(Client.class);
  private static final int UNREAD_POLL_MS = 500;

  private enum Phase {
    SERVING,
    /** It is neither read nor written, and is closed after the current handler. */
    ENDING,
    /** It holds nothing but its socket. */
    CLOSED,
    LEFT
  }

  /** By which statistics and the administrator know it. */
  final long id;

  final ClientSocket socket;
  final Account account;
  final Timers timers;
  final Outbox outbox;
  private final Counters counters;
  private final ErrorLog errors;
  private final Totals totals;
  private final MemoryTable memory;
  private final Handlers handlers;
  private final Timers.Timer unread;
  private final Passing passing;
  private final ByteBuffer inbox = ByteBuffer.allocate(Mix.LENGTH_BYTES + Mix.MAX_MESSAGE_BYTES);
  private final Consumer<Client> onClosed;

  private Moved moved = Moved.NOTHING;
  private boolean owesResponse;
  private Phase phase = Phase.SERVING;
  private boolean damaged;

  Client(
      long id,
      ClientSocket socket,
      Timers timers,
      Counters counters,
      Accounts accounts,
      MemoryTable memory,
      Function<Client, Handlers> makeHandlers,
      Consumer<Client> onClosed) {
    this.id = id;
    this.socket = socket;
    this.timers = timers.guardedBy(this::onFault);
    this.counters = counters;
    this.errors = accounts.errors;
    this.totals = accounts.totals;
    this.memory = memory;
    this.onClosed = onClosed;
    account = new Account(accounts, this, socket.credentials().uid());
    outbox = new Outbox(socket);
    unread = this.timers.create(this::leaveOnceRead);
    passing = new Passing(this);
    handlers = makeHandlers.apply(this);
    socket.setEvents(this);
  }

  @Override
  public void onReadable() {
    timers.run(this::read);
  }

  private void read() {
    if (!outbox.isStalled() && inbox.hasRemaining() && socket.read(inbox) < 0) {
      onGone();
      return;
    }
    serve();
  }

  @Override
  public void onWritable() {
    timers.run(this::write);
  }

  private void write() {
    if (outbox.flush()) {
      handlers.notifiers().onRoomInSocket();
      serve();
    } else {
      onGone();
    }
  }

  @Override
  public void onDoorbell() {
    try {
      handlers.doorbell().onRung(handlers.keys().onBell());
    } catch (RuntimeException fault) {
      onFault(fault);
    }
  }

  @Override
  public MemoryTable memory() {
    return memory;
  }

  @Override
  public void wake(Ring ring) {
    wake(ring, true);
  }

  void wake(Ring ring, boolean urgent) {
    handlers.doorbell().lookout.expectMoves();
    if (ring.claimSleepers()) {
      socket.wake(ring.wakeAddress());
    }
    if (urgent || !can(Mix.CAN_NUMBER) || !ring.awaitsUrgentEntry()) {
      handlers.notifiers().onMoved(ring);
    }
  }

  @Override
  public boolean borrow(int requests) {
    return account.tryCharge(Resource.REQUESTS, costOf(requests));
  }

  @Override
  public void giveBack(int requests) {
    account.refund(Resource.REQUESTS, costOf(requests));
  }

  /** A numbered pair's request can have a list of 17 spans. */
  private long costOf(int requests) {
    return can(Mix.CAN_NUMBER) ? 2L * requests : requests;
  }

  @Override
  public Valve openValve(Lane lane) {
    return new Valve(timers, counters, account.ownThrottle, account.userThrottle, lane);
  }

  @Override
  public Timers timers() {
    return timers;
  }

  @Override
  public void onFault(RuntimeException fault) {
    errors.reportInternal(toString(), fault);

    drop(MixStatus.EFAULT, "the daemon had an internal error: see its log", "an internal error");
  }

  @Override
  public void brokeRule(String rule) {
    drop(MixStatus.EINVAL, "the daemon dropped this client: " + rule, rule);
  }

  /** Disconnects its peers, says goodbye and frees all that it holds. */
  void onDaemonStopping() {
    String text = "the daemon was stopped: start it, and open a new adapter";
    send(explanation(MixStatus.ECONNRESET, text));
    close(Cause.DAEMON_STOPPED, text);
    leave();
  }

  /** Likewise, while the daemon goes on. */
  void evict(String text) {
    send(explanation(MixStatus.ECONNRESET, text));
    close(Cause.EVICTED, text);
  }

  /** Ends a session that may not open, after the current handler. */
  void turnAway(String toClient, String toLog) {
    errors.report(Counter.CLIENTS_REFUSED, toString(), toLog);
    send(explanation(MixStatus.EPERM, toClient));
    endSoon();
  }

  @Override
  public String toString() {
    UnixSockets.Credentials who = socket.credentials();
    return "client '%s' (uid %s, pid %d)"
        .formatted(handlers.opening().name(), Integer.toUnsignedString(who.uid()), who.pid());
  }

  /** Its own row, then those of its listeners and endpoints. The names are a cache of peers'. */
  void describe(Map<Optional<InetSocketAddress>, String> names, Consumer<Row> rows) {
    if (!isAttached()) {
      return;
    }
    handlers.keys().take();
    List<Endpoint> endpoints = handlers.endpoints().all();
    rows.accept(
        new Row.Client(
            id,
            uid(),
            socket.credentials().pid(),
            name(),
            memory().regionCount(),
            memory().regionBytes(),
            endpoints.size(),
            handlers.doorbell().lookout.size()));
    endpoints.forEach(endpoint -> endpoint.book(names));
    handlers.datagrams().book();
    rows.accept(new Row.ClientTotal(id, moved));
    handlers.connections().describe(id, rows);
    endpoints.forEach(endpoint -> rows.accept(endpoint.describe(id, names)));
  }

  /** Whether it is a program's session, and not one that only asks or administers. */
  boolean isAttached() {
    return !isClosed() && !handlers.opening().onlyObserves() && !socket.isAdminSocket();
  }

  void book(String peer, Moved more) {
    moved = moved.plus(more);
    totals.add(uid(), peer, more);
  }

  Disconnects.Owner owner() {
    return new Disconnects.Owner(uid(), socket.credentials().pid(), name());
  }

  Claimant claimant() {
    return new Claimant(socket.credentials().uid(), (int) id, false);
  }

  long uid() {
    return Integer.toUnsignedLong(socket.credentials().uid());
  }

  String name() {
    return handlers.opening().name();
  }

  boolean isClosed() {
    return phase == Phase.CLOSED || phase == Phase.LEFT;
  }

  /** A fault in such a step spares the next. */
  void closeGuarded(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException fault) {
      onDamaged(fault);
    }
  }

  /** A fault has cut short the closing of something, which may still refer to its memory. */
  void onDamaged(RuntimeException fault) {
    damaged = true;
    onFault(fault);
  }

  boolean isDamaged() {
    return damaged;
  }

  boolean can(int capability) {
    return handlers.opening().can(capability);
  }

  void count(Counter counter) {
    counters.increment(counter);
  }

  void report(Counter counter, String subject, String text) {
    errors.report(counter, subject, text);
  }

  void send(ByteBuffer message) {
    send(message, false, Descriptor.NONE);
  }

  /** Takes over the descriptor. False if the client has too many that it has not read. */
  boolean pass(ByteBuffer message, Descriptor descriptor) {
    if (phase != Phase.SERVING || !passing.tryCharge()) {
      descriptor.close();
      return phase != Phase.SERVING;
    }
    send(message, false, descriptor);
    return true;
  }

  /** Answers with the request's own structure, in which the handler has set its results. */
  void respond(ByteBuffer request) {
    MixHdr.FLAGS.put(request, Mix.RESPONSE);
    send(
        request,
        MixHdr.OP.get(request) == MixOp.DOORBELL_OPEN.code && succeeded(request),
        Descriptor.NONE);
  }

  /**
   * Serves no further request until the result, which sends that response, is run in a later
   * handler.
   */
  Runnable respondLater(ByteBuffer response) {
    owesResponse = true;
    MixHdr.FLAGS.put(response, Mix.RESPONSE);
    return () ->
        timers.run(
            () -> {
              send(response);
              owesResponse = false;
              if (phase == Phase.SERVING) {
                serve();
              }
            });
  }

  /** Likewise, for a request that is finished, or refused, by the step that the result is given. */
  Consumer<Runnable> finishLater(MixOp op) {
    owesResponse = true;
    return step ->
        timers.soon(
            () -> {
              owesResponse = false;
              if (phase == Phase.SERVING) {
                carryOut(op, step);
                serve();
              }
            });
  }

  /** Before the event with the private data that it belongs to. */
  void sendAnnex(ByteBuffer annex) {
    if (annex.capacity() > 0 && can(Mix.CAN_NUMBER)) {
      send(Mix.message(MixOp.CM_ANNEX).put(MixAnnex.ANNEX.offset(), annex, 0, annex.capacity()));
    }
  }

  /** Sends the words for the failure that follows. */
  void explain(MixOp failed, int status, String text) {
    ByteBuffer message = explanation(status, text);
    MixHdr.REQ_ID.put(message, failed.code);
    send(message);
  }

  static ByteBuffer explanation(int status, String text) {
    ByteBuffer message = Mix.message(MixOp.ERROR_TEXT);
    MixHdr.STATUS.put(message, status);
    MixText.TEXT.put(message, 0, text);
    return message;
  }

  /** Ends the session after the current handler. */
  void drop(int status, String toClient, String toLog) {
    if (phase == Phase.SERVING) {
      errors.report(Counter.CLIENTS_DROPPED, toString(), toLog);
      dismiss(status, toClient);
    }
  }

  /** Likewise, but blames nobody. */
  void dismiss(int status, String text) {
    send(explanation(status, text));
    endSoon();
  }

  private static boolean succeeded(ByteBuffer response) {
    return MixHdr.STATUS.get(response) == MixStatus.SUCCESS;
  }

  private void send(ByteBuffer message, boolean withDoorbell, Descriptor passed) {
    try {
      if (phase == Phase.SERVING && !outbox.send(message, withDoorbell, passed)) {
        endSoon();
      }
    } catch (RuntimeException fault) {
      endSoon();
      onFault(fault);
    }
  }

  private void endSoon() {
    if (phase == Phase.SERVING) {
      phase = Phase.ENDING;
      timers.soon(this::onGone);
    }
  }

  private void serve() {

    inbox.flip();
    try {
      while (phase == Phase.SERVING && !owesResponse && !outbox.isStalled()) {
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
      onFault(fault);
    }
    inbox.compact();

    if (phase == Phase.SERVING) {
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
    if (handlers.notifiers().isNotifier()) {
      throw new ProtocolViolation("it sent " + op + " on a notifier");
    }
    if (!handlers.opening().admits(op, request)) {
      return;
    }
    MixHdr.STATUS.put(request, MixStatus.SUCCESS);
    carryOut(op, () -> handlers.dispatch(op, request));
  }

  private void carryOut(MixOp op, Runnable step) {
    try {
      step.run();
    } catch (Refused refused) {
      explain(op, refused.status, String.valueOf(refused.getMessage()));
      if (op.hasResponse()) {
        ByteBuffer response = Mix.response(op, MixHdr.LAYOUT);
        MixHdr.STATUS.put(response, refused.status);
        send(response);
      }
    }
  }

  void onGone() {
    close(Cause.CLIENT_GONE, "its program has gone");
  }

  private void close(Cause cause, String text) {
    if (isClosed()) {
      return;
    }
    phase = Phase.CLOSED;
    handlers.close(cause, text, this::closeGuarded);
    totals.onLeft(id, owner(), moved);
    socket.endSession();
    handlers.opening().close();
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
    if (phase != Phase.LEFT) {
      phase = Phase.LEFT;
      unread.cancel();
      outbox.clear();
      passing.refund();
      account.close();
      socket.close();
      onClosed.accept(this);
    }
  }
}
