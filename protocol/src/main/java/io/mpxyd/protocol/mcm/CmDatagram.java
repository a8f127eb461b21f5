package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Limits;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;

/** All of an {@link McmMsg}, as it crosses an RDMA fabric. */
public record CmDatagram(
    CmOp op, Side source, Side target, Terms terms, ByteBuffer data, long guid) {
  public static final int QUEUE_KEY = 0x78655322;

  /**
   * One end of a connection.
   *
   * @param manager the number of its connection manager's datagram queue pair
   */
  public record Side(int port, int manager, int id, McmAddress receive, McmAddress transmit) {}

  /** What a REQ or a REP proposes. A ring may be the receiver's own, echoed. */
  public record Terms(
      int readDepth, int mtu, int segmentShift, RingAddress wrRing, RingAddress wcRing) {
    public static final Terms NONE = new Terms(0, 0, 0, RingAddress.NONE, RingAddress.NONE);
  }

  /** Empty if the length, the version, the op or the size of the private data is wrong. */
  public static Optional<CmDatagram> decode(ByteBuffer datagram) {
    int length = datagram.capacity();
    if (length < McmMsg.LAYOUT.size() && length != McmMsgCompat.LAYOUT.size()) {
      return Optional.empty();
    }
    ByteBuffer bytes =
        McmMsg.LAYOUT.allocate().put(0, datagram, 0, Math.min(length, McmMsg.LAYOUT.size()));
    int dataBytes = McmMsg.P_SIZE.get(bytes);
    if (McmMsg.VER.get(bytes) != CmMessage.VERSION || dataBytes > Limits.MAX_PRIVATE_DATA_BYTES) {
      return Optional.empty();
    }
    Side source =
        new Side(
            McmMsg.SPORT.get(bytes),
            McmMsg.SQPN.get(bytes),
            McmMsg.S_ID.get(bytes),
            McmAddress.get(bytes, McmMsg.SADDR1_AT),
            McmAddress.get(bytes, McmMsg.SADDR2_AT));
    Side target =
        new Side(
            McmMsg.DPORT.get(bytes),
            McmMsg.DQPN.get(bytes),
            McmMsg.D_ID.get(bytes),
            McmAddress.get(bytes, McmMsg.DADDR1_AT),
            McmAddress.get(bytes, McmMsg.DADDR2_AT));
    Terms terms =
        new Terms(
            McmMsg.RD_IN.get(bytes),
            McmMsg.MTU.get(bytes),
            McmMsg.SEG_SZ.get(bytes),
            RingAddress.get(bytes, McmMsg.P_PROXY_AT),
            RingAddress.get(bytes, McmMsg.P_PROXY_AT + RingAddress.WC_HALF_AT));
    ByteBuffer data = ByteBuffer.wrap(Arrays.copyOf(McmMsg.P_DATA.get(bytes, 0), dataBytes));
    return CmOp.of(McmMsg.OP.get(bytes))
        .map(op -> new CmDatagram(op, source, target, terms, data, McmMsg.SYS_GUID.getLong(bytes)));
  }

  /** Fills the first 256 bytes of a zeroed buffer, and returns it. */
  public ByteBuffer encode(ByteBuffer bytes) {
    McmMsg.VER.put(bytes, CmMessage.VERSION);
    McmMsg.OP.put(bytes, op.code);
    McmMsg.SPORT.put(bytes, source.port());
    McmMsg.DPORT.put(bytes, target.port());
    McmMsg.SQPN.put(bytes, source.manager());
    McmMsg.DQPN.put(bytes, target.manager());
    McmMsg.P_SIZE.put(bytes, data.capacity());
    McmMsg.S_ID.put(bytes, source.id());
    McmMsg.D_ID.put(bytes, target.id());
    McmMsg.RD_IN.put(bytes, terms.readDepth());
    McmMsg.MTU.put(bytes, terms.mtu());
    McmMsg.SEG_SZ.put(bytes, terms.segmentShift());
    source.receive().put(bytes, McmMsg.SADDR1_AT);
    source.transmit().put(bytes, McmMsg.SADDR2_AT);
    target.receive().put(bytes, McmMsg.DADDR1_AT);
    target.transmit().put(bytes, McmMsg.DADDR2_AT);
    bytes.put(McmMsg.P_DATA.offset(), data, 0, data.capacity());
    terms.wrRing().put(bytes, McmMsg.P_PROXY_AT);
    terms.wcRing().put(bytes, McmMsg.P_PROXY_AT + RingAddress.WC_HALF_AT);
    McmMsg.SYS_GUID.put(bytes, guid);
    return bytes;
  }
}
