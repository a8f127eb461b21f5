package io.mpxyd.provider;

import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.McmAddr;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixOp;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;

/** A connection request that the daemon holds for us. */
final class IncomingRequest implements ConnectionRequest {
  final int id;

  private final PortListener listener;
  private final DaemonAdapter adapter;
  private final CmMessage message;
  private final Address peer;
  private final long peerUid;
  private final AtomicBoolean answered = new AtomicBoolean();
  private volatile boolean withdrawn;

  IncomingRequest(PortListener listener, ByteBuffer event) {
    this.listener = listener;
    adapter = listener.adapter;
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
    // The requester's daemon answers by itself, so only a failing link makes this slow.
    return start(options, false).awaitEstablished(Deadlines.NEVER_NANOS, Deadlines.never());
  }

  @Override
  public Endpoint startAccept(EndpointOptions options) {
    return start(options, true);
  }

  @Override
  public void reject(byte[] privateData) {
    byte[] data = Checks.privateData(privateData);
    if (!answer(MixOp.CM_REJECT, 0, data)) {
      throw answeredAlready();
    }
  }

  void withdraw() {
    withdrawn = true;
  }

  /** Whether the program should see it. One whose sender has left is answered here instead. */
  boolean handOver() {
    boolean stale = withdrawn || listener.isClosed();
    if (stale) {
      rejectIfUnanswered();
    }
    return !stale;
  }

  void rejectIfUnanswered() {
    answer(MixOp.CM_REJECT, 0, new byte[0]);
  }

  private RingEndpoint start(EndpointOptions options, boolean announced) {
    RingEndpoint endpoint =
        adapter.newEndpoint(
            options,
            new RingEndpoint.Opening(peer, message.id(), message.data(), announced),
            Deadlines.never());
    if (!answer(MixOp.CM_ACCEPT, endpoint.queuePair, options.privateData)) {
      endpoint.discard();
      throw answeredAlready();
    }
    return endpoint;
  }

  private boolean answer(MixOp op, int queuePair, byte[] privateData) {
    if (answered.getAndSet(true)) {
      return false;
    }
    listener.onAnswered(id);
    ByteBuffer request = Mix.message(op);
    MixCm.CM_ID.put(request, id);
    MixCm.QP_ID.put(request, queuePair);
    McmMsg.P_SIZE.put(request, MixCm.MSG_AT, privateData.length);
    McmMsg.P_DATA.put(request, MixCm.MSG_AT, privateData);
    adapter.session.send(request);
    return true;
  }

  private static ProxyException answeredAlready() {
    return new ProxyException(
        ErrorCode.CLOSED, "this connection request has already been answered");
  }
}
