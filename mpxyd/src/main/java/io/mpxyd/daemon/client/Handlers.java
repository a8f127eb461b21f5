package io.mpxyd.daemon.client;

import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatus;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;

/** The handlers of one client's requests. Each uses only those before it. */
record Handlers(
    Opening opening,
    MemoryRequests memory,
    Doorbell doorbell,
    Endpoints endpoints,
    CopyRequests copies,
    KeyRing keys,
    QueueRequests queues,
    SocketRequests ringless,
    ConnectionRequests connections,
    NumberedRequests numbered,
    DatagramRequests datagrams,
    StreamRequests streams,
    StatRequests stats,
    PingRequests pings,
    Notifiers notifiers,
    AdminRequests admin) {
  void dispatch(MixOp op, ByteBuffer request) {
    keys.take();
    switch (op) {
      case HELLO -> opening.hello(request);
      case IA_OPEN -> opening.open(request);
      case PROV_ATTR -> opening.describeProvider();
      case QUERY_DEVICE -> opening.describeDevice();
      case QUERY_PORT -> opening.describePort(request);
      case PZ_CREATE -> memory.createZone(request);
      case PZ_FREE -> memory.freeZone(request);
      case REGION_MAP -> memory.mapRegion(request);
      case COPY_RING_OPEN -> copies.openRing(request);
      case STAGING_ADD -> copies.addStaging(request);
      case REGION_REGISTER -> copies.registerRegion(request);
      case MR_FREE -> memory.freeRegion(request);
      case GRANT_OPEN -> memory.openGrant(request);
      case GRANT_CLOSE -> memory.closeGrant(request);
      case DOORBELL_OPEN -> doorbell.open(request);
      case RING_CQ_CREATE -> queues.createCompletionQueue(request);
      case CQ_CREATE -> ringless.createQueue(request);
      case CQ_FREE -> freeQueue(request);
      case QP_CREATE -> ringless.createEndpoint(request);
      case SEND -> ringless.send(request);
      case RECV -> ringless.receive(request);
      case SRQ_CREATE -> queues.createReceiveQueue(request);
      case SRQ_FREE -> queues.freeReceiveQueue(request);
      case RING_QP_CREATE -> queues.createEndpoint(request);
      case STREAM_CREATE -> streams.create(request);
      case STREAM_GROW -> streams.grow(request);
      case QP_FREE -> endpoints.free(request);
      case LISTEN -> connections.listen(request);
      case LISTEN_FREE -> connections.stopListening(request);
      case CONNECT -> connections.connect(request);
      case CONNECT_ANY -> connections.connectToAny(request);
      case CM_ACCEPT -> connections.accept(request);
      case CM_REJECT -> connections.reject(request);
      case DISCONNECT -> connections.disconnect(request);
      case QUERY_ADDRESS,
          KEY_REGISTER,
          KEY_RING_OPEN,
          PAIR_CREATE,
          PAIR_MODIFY,
          SRQ_MODIFY,
          PORT_BIND,
          CM_ANNEX,
          DATAGRAM_PAIR_CREATE,
          ADDRESS_FIND ->
          dispatchNumbered(op, request);
      case STAT -> stats.stat(request);
      case PING -> pings.ping(request);
      case TRY_KEYS -> pings.tryKeys(request);
      case NOTIFIER_KEY -> notifiers.tellKey(request);
      case NOTIFIER_OPEN -> notifiers.open(request);
      case EVICT -> admin.evict(request);
      case DRAIN -> admin.drain(request);
      case NOTICE,
          ASYNC_EVENT,
          CLOSE_DELAYED,
          STREAM_MEMORY,
          STREAM_WANTS,
          CM_REQ,
          CM_REP,
          CM_RTU,
          DTO_EVENT,
          ERROR_TEXT,
          REGION_READY,
          ENDED,
          STAT_PAGE,
          PONG ->
          throw new ProtocolViolation("it sent " + op + ", which only the daemon sends");
    }
  }

  /** Frees all that the client holds. Each step goes through the guard, and so spares the next. */
  void close(Cause cause, String text, Consumer<Runnable> guard) {
    List.<Runnable>of(
            pings::close,
            numbered::close,
            stats::close,
            connections::close,
            () -> streams.close(cause),
            () -> endpoints.close(cause, text),
            () -> datagrams.close(cause),
            ringless::close,
            queues::close,
            keys::close,
            copies::close,
            doorbell::close,
            memory::close,
            notifiers::close)
        .forEach(guard);
  }

  private void dispatchNumbered(MixOp op, ByteBuffer request) {
    if (!opening.can(Mix.CAN_NUMBER)) {
      throw new Refused(
          MixStatus.EPERM, op + " needs the capability NUMBERED: ask for it in HELLO");
    }
    switch (op) {
      case QUERY_ADDRESS -> numbered.tellAddress(request);
      case KEY_REGISTER -> copies.registerKeyed(request);
      case KEY_RING_OPEN -> keys.open(request);
      case PAIR_CREATE -> numbered.create(request);
      case DATAGRAM_PAIR_CREATE -> datagrams.create(request);
      case ADDRESS_FIND -> datagrams.findAddress(request);
      case PAIR_MODIFY -> {
        if (!datagrams.modify(request)) {
          numbered.modify(request);
        }
      }
      case SRQ_MODIFY -> queues.modifyReceiveQueue(request);
      case PORT_BIND -> connections.bind(request);
      default -> connections.keepAnnex(request);
    }
  }

  private void freeQueue(ByteBuffer request) {
    if (opening.can(Mix.CAN_USE_RINGS)) {
      queues.freeCompletionQueue(request);
    } else {
      ringless.freeQueue(request);
    }
  }
}
