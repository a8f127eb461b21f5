package io.mpxyd.provider;

import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.McmAddr;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixOp;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Function;

/** A connection request that the daemon holds for us. */
final class IncomingRequest implements ConnectionRequest {
  final int id;
  private final PortListener listener;
  final DaemonAdapter adapter;
  private final Monitor monitor;
  private final CmMessage message;
  private final Address peer;
  private final long peerUid;
  private volatile boolean withdrawn;

  /** Whether it has been answered, or an endpoint is being made for it. Guarded by the monitor. */
  private boolean claimed;

  IncomingRequest(PortListener listener, ByteBuffer event) {
    this.listener = listener;
    adapter = listener.adapter;
    monitor = adapter.session.monitor;
    id = MixCm.CM_ID.get(event);
    message = CmMessage.decode(event, MixCm.MSG_AT).orElseThrow();
    peerUid = McmMsg.D_ID.getLong(event, MixCm.MSG_AT);
    int at = MixCm.MSG_AT + McmMsg.DADDR1_AT;
    int port = Math.max(1, message.target().port());
    McmAddress upstream = McmAddress.get(event, MixCm.MSG_AT + McmMsg.DADDR2_AT);
    peer =
        upstream.isPublished()
            ? Address.of(upstream, port)
            : Address.of(McmAddr.GID.get(event, at), McmAddr.LID.get(event, at), port);
  }

  @Override
  public Listener listener() {
    return listener;
  }

  @Override
  public Address peer() {
    return peer;
  }

  @Override
  public long peerUid() {
    return peerUid;
  }

  @Override
  public byte[] privateData() {
    return message.privateData();
  }

  @Override
  public Endpoint accept(EndpointOptions options) {
    return accept(options.privateData, makerOf(options));
  }

  <T extends Connection.User> T accept(byte[] privateData, Function<Connection.Opening, T> maker) {
    T endpoint = start(privateData, maker, Connection.Handover.ONCE_ESTABLISHED, false);
    var unused = monitor.take(endpoint.connection().started);
    // The requester's daemon answers by itself, and ours gives a failing link up.
    return awaitEstablished(endpoint, monitor.now() + Deadlines.NEVER_NANOS);
  }

  @Override
  public Endpoint accept(EndpointOptions options, Duration timeout) {
    long deadline = monitor.after(timeout);
    return accept(options.privateData, makerOf(options), deadline, deadline);
  }

  @Override
  public Endpoint startAccept(EndpointOptions options) {
    if (options.nonBlocking) {
      return start(options.privateData, makerOf(options), Connection.Handover.AT_ONCE, true);
    }
    RingEndpoint endpoint =
        start(options.privateData, makerOf(options), Connection.Handover.ONCE_STARTED, false);
    var unused = monitor.take(endpoint.connection.started);
    return endpoint;
  }

  @Override
  public void reject(byte[] privateData) {
    byte[] data = Checks.privateData(privateData);
    monitor.run(
        () -> {
          requireUnclaimed();
          answer(MixOp.CM_REJECT, 0, data);
        });
  }

  /** For a call whose deadline was for a request to come, and so may have all but passed. */
  <T extends Connection.User> T acceptAfterWait(
      byte[] privateData, Function<Connection.Opening, T> maker, long deadline) {
    long ours = monitor.atLeast(Deadlines.GRACE_NANOS, deadline);
    return accept(
        privateData, maker, ours, monitor.atLeast(ours - monitor.now(), monitor.endOfPatience()));
  }

  static IncomingRequest own(ConnectionRequest request) {
    if (request instanceof IncomingRequest ours) {
      return ours;
    }
    throw Checks.invalid("that connection request was not made by an adapter");
  }

  boolean isStream() {
    return message.rings().stream();
  }

  void withdraw() {
    withdrawn = true;
  }

  /** Whether the program should see it. One whose sender has left is answered here instead. */
  boolean handOver() {
    boolean stale = withdrawn || listener.isClosed();
    if (stale) {
      rejectUnlessClaimed();
    }
    return !stale;
  }

  void rejectUnlessClaimed() {
    monitor.run(
        () -> {
          if (!claimed) {
            answer(MixOp.CM_REJECT, 0, new byte[0]);
          }
        });
  }

  private Function<Connection.Opening, RingEndpoint> makerOf(EndpointOptions options) {
    return opening -> adapter.newEndpoint(options, opening);
  }

  private <T extends Connection.User> T accept(
      byte[] privateData,
      Function<Connection.Opening, T> maker,
      long startDeadline,
      long deadline) {
    T endpoint = start(privateData, maker, Connection.Handover.ONCE_ESTABLISHED, true);
    var unused = monitor.take(endpoint.connection().started, startDeadline, adapter.session::late);
    return awaitEstablished(endpoint, deadline);
  }

  private <T extends Connection.User> T awaitEstablished(T endpoint, long deadline) {
    var unused =
        monitor.take(
            endpoint.connection().handedOver,
            deadline,
            () ->
                new Failure(
                    ErrorCode.TIMED_OUT,
                    "%s was not confirmed in time: check the link, and that neither daemon is stopped or overloaded"
                        .formatted(endpoint)));
    return endpoint;
  }

  /** If no acceptance gets sent, the request is rejected, or else can be answered again. */
  <T extends Connection.User> T start(
      byte[] privateData,
      Function<Connection.Opening, T> maker,
      Connection.Handover handover,
      boolean rejectsOnFailure) {
    Consumer<Connection> accept =
        connection -> {
          answer(MixOp.CM_ACCEPT, connection.queuePair(), privateData);
          connection.started.succeed(true);
        };
    return monitor.get(
        () -> {
          requireUnclaimed();
          T endpoint =
              maker.apply(new Connection.Opening(peer, handover, listener.handle.made, accept));
          claimed = true;
          endpoint.connection().accepted = true;
          endpoint.connection().id = message.id();
          endpoint.connection().peerUid = peerUid;
          endpoint.connection().peerData = message.data();
          endpoint
              .connection()
              .started
              .onFailure(
                  why -> {
                    claimed = false;
                    if (rejectsOnFailure) {
                      rejectUnlessClaimed();
                    }
                  });
          return endpoint;
        });
  }

  private void requireUnclaimed() {
    if (claimed) {
      throw new ProxyException(
          ErrorCode.CLOSED, "this connection request has already been answered");
    }
  }

  private void answer(MixOp op, int queuePair, byte[] privateData) {
    claimed = true;
    listener.onAnswered(id);
    ByteBuffer request = Mix.message(op);
    MixCm.CM_ID.put(request, id);
    MixCm.QP_ID.put(request, queuePair);
    McmMsg.P_SIZE.put(request, MixCm.MSG_AT, privateData.length);
    McmMsg.P_DATA.put(request, MixCm.MSG_AT, privateData);
    adapter.session.send(request);
  }
}
