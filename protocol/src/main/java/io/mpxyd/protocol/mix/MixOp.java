package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Layout;
import java.nio.ByteBuffer;
import java.util.Optional;

/** The ops that the daemon serves or sends, each with the structure of its request or event. */
public enum MixOp {
  IA_OPEN(2, MixOpen.LAYOUT),
  LISTEN(4, MixListen.LAYOUT),
  LISTEN_FREE(5, MixHdr.LAYOUT),
  MR_FREE(7, MixMr.LAYOUT),
  QP_CREATE(8, MixQp.LAYOUT),
  QP_FREE(10, MixHdr.LAYOUT),
  CQ_CREATE(11, MixCq.LAYOUT),
  CQ_FREE(12, MixHdr.LAYOUT),
  CM_REQ(15, MixCm.LAYOUT),
  CM_REP(16, MixCm.LAYOUT),
  CM_ACCEPT(17, MixCm.LAYOUT),
  CM_REJECT(18, MixCm.LAYOUT),
  CM_RTU(19, MixCm.LAYOUT),
  DTO_EVENT(24, MixDtoComp.LAYOUT),
  SEND(25, MixSr.LAYOUT),
  PROV_ATTR(27, MixHdr.LAYOUT),
  RECV(28, MixSr.LAYOUT),
  PZ_CREATE(30, MixPz.LAYOUT),
  PZ_FREE(31, MixPz.LAYOUT),
  QUERY_DEVICE(32, MixHdr.LAYOUT),
  QUERY_PORT(33, MixHdr.LAYOUT),
  HELLO(64, MixHello.LAYOUT),
  ERROR_TEXT(65, MixText.LAYOUT),
  REGION_MAP(66, MixRegion.LAYOUT),
  REGION_READY(67, MixRegion.LAYOUT),
  DOORBELL_OPEN(68, MixDoorbell.LAYOUT),
  GRANT_OPEN(69, MixGrant.LAYOUT),
  GRANT_CLOSE(70, MixHdr.LAYOUT),
  RING_CQ_CREATE(71, MixQueue.LAYOUT),
  RING_QP_CREATE(72, MixRingQp.LAYOUT),
  SRQ_CREATE(73, MixQueue.LAYOUT),
  SRQ_FREE(74, MixHdr.LAYOUT),
  CONNECT(75, MixConnect.LAYOUT),
  DISCONNECT(76, MixDisconnect.LAYOUT),
  ENDED(77, MixEnded.LAYOUT),
  STAT(78, MixHdr.LAYOUT),
  STAT_PAGE(79, MixStatPage.LAYOUT),
  PING(80, MixPing.LAYOUT),
  PONG(81, MixPong.LAYOUT),
  COPY_RING_OPEN(82, MixQueue.LAYOUT),
  STAGING_ADD(83, MixHdr.LAYOUT),
  REGION_REGISTER(84, MixRegion.LAYOUT),
  NOTIFIER_KEY(85, MixNotifier.LAYOUT),
  NOTIFIER_OPEN(86, MixNotifier.LAYOUT),
  NOTICE(87, MixHdr.LAYOUT),
  TRY_KEYS(89, MixPing.LAYOUT),
  CONNECT_ANY(90, MixConnectAny.LAYOUT),
  QUERY_ADDRESS(100, MixAddress.LAYOUT),
  KEY_REGISTER(101, MixKeyed.LAYOUT),
  PAIR_CREATE(102, MixPair.LAYOUT),
  PAIR_MODIFY(103, MixPairState.LAYOUT),
  SRQ_MODIFY(104, MixSrq.LAYOUT),
  ASYNC_EVENT(105, MixAsync.LAYOUT),
  PORT_BIND(106, MixListen.LAYOUT),
  CM_ANNEX(107, MixAnnex.LAYOUT),
  DATAGRAM_PAIR_CREATE(108, MixPair.LAYOUT),
  ADDRESS_FIND(109, MixAddress.LAYOUT),
  STREAM_CREATE(110, MixStream.LAYOUT),
  STREAM_GROW(111, MixStream.LAYOUT),
  STREAM_MEMORY(112, MixStream.LAYOUT),
  STREAM_WANTS(113, MixStream.LAYOUT),
  EVICT(120, MixEvict.LAYOUT),
  DRAIN(121, MixHdr.LAYOUT),
  CLOSE_DELAYED(122, MixDisconnect.LAYOUT),
  KEY_RING_OPEN(125, MixQueue.LAYOUT);

  public final int code;

  @SuppressWarnings("ImmutableEnumChecker") // A layout is complete once its class is initialised.
  public final Layout layout;

  MixOp(int code, Layout layout) {
    this.code = code;
    this.layout = layout;
  }

  /** Whether the daemon answers a request with this op. */
  public boolean hasResponse() {
    return switch (this) {
      case CM_ACCEPT, CM_REJECT, CM_ANNEX, DISCONNECT, SEND, RECV -> false;
      default -> true;
    };
  }

  /** The size that a request with this op and that start must have. */
  public long requestBytes(ByteBuffer request) {
    boolean inline = request.capacity() >= layout.size() && MixSr.isInline(request);
    return layout.size() + (inline ? MixSr.LEN.getLong(request) : 0);
  }

  public static Optional<MixOp> of(int code) {
    for (MixOp op : values()) {
      if (op.code == code) {
        return Optional.of(op);
      }
    }
    return Optional.empty();
  }
}
