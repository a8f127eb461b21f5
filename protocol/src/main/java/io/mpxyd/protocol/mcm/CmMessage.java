package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.PortNumbers;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;

/**
 * The parts of an {@link McmMsg} that our daemons use between themselves.
 *
 * @param id the connection's id, random and chosen by the requester; travels as sys_guid
 * @param user the sending client's user id; travels as s_id
 * @param client a number that the connections of the sending client share; travels as d_id
 * @param annex more private data, or {@link #NO_ANNEX}; a link carries it in a frame of its own
 */
public record CmMessage(
    CmOp op,
    long id,
    End source,
    End target,
    int user,
    int client,
    Rings rings,
    ByteBuffer data,
    ByteBuffer annex) {
  public static final int VERSION = 1;
  public static final ByteBuffer NO_ANNEX = ByteBuffer.allocate(0);

  private static final int FULL_OFFLOAD = 4;
  private static final int RELIABLE_CONNECTION = 2;
  private static final int UNRELIABLE_DATAGRAM = 4;
  private static final int WR_SLOT_BYTES = 256;
  private static final int WC_SLOT_BYTES = 128;
  private static final int STREAM_SLOT_BYTES = 1;

  /**
   * One end of a connection.
   *
   * @param port see {@link PortNumbers}; only a REQ's target keeps its space on the way
   * @param number its daemon's name for it, as a QP number is; 0 while it is unknown
   */
  public record End(int port, int number) {}

  /** The last slots of the sender's own rings. Those of a stream mean nothing. */
  public record Rings(int wrEnd, int wcEnd, boolean stream) {
    public static final Rings OF_STREAM = new Rings(1, 1, true);

    public Rings(int wrEnd, int wcEnd) {
      this(wrEnd, wcEnd, false);
    }

    public boolean isValid() {
      return RingIndex.isValidEnd(wrEnd) && RingIndex.isValidEnd(wcEnd);
    }
  }

  /** One that does not tell its sender's clients apart. */
  public CmMessage(
      CmOp op, long id, End source, End target, int user, Rings rings, ByteBuffer data) {
    this(op, id, source, target, user, 0, rings, data);
  }

  public CmMessage(
      CmOp op,
      long id,
      End source,
      End target,
      int user,
      int client,
      Rings rings,
      ByteBuffer data) {
    this(op, id, source, target, user, client, rings, data, NO_ANNEX);
  }

  public CmMessage with(ByteBuffer newAnnex) {
    return new CmMessage(op, id, source, target, user, client, rings, data, newAnnex);
  }

  public byte[] privateData() {
    byte[] bytes = new byte[data.capacity()];
    data.get(0, bytes);
    return bytes;
  }

  /** An answer from a daemon that keeps no state for this connection. */
  public CmMessage answer(CmOp answer, byte[] privateData) {
    return new CmMessage(
        answer,
        id,
        /* source= */ target,
        /* target= */ source,
        0,
        new Rings(0, 0),
        ByteBuffer.wrap(privateData));
  }

  /** Empty if the version, the op or the size of the private data is wrong. */
  public static Optional<CmMessage> decode(ByteBuffer buffer, int at) {
    return decode(buffer, at, false);
  }

  /** Only there does the type UD mean a datagram port. Upstream's addresses have it too. */
  public static Optional<CmMessage> decodeFromLink(ByteBuffer buffer, int at) {
    int type = McmAddr.QP_TYPE.get(buffer, at + McmMsg.DADDR2_AT);
    return decode(buffer, at, type == UNRELIABLE_DATAGRAM);
  }

  private static Optional<CmMessage> decode(ByteBuffer buffer, int at, boolean datagram) {
    int dataBytes = McmMsg.P_SIZE.get(buffer, at);
    if (McmMsg.VER.get(buffer, at) != VERSION || dataBytes > Limits.MAX_PRIVATE_DATA_BYTES) {
      return Optional.empty();
    }
    int rings = at + McmMsg.P_PROXY_AT;
    return CmOp.of(McmMsg.OP.get(buffer, at))
        .map(
            op ->
                new CmMessage(
                    op,
                    McmMsg.SYS_GUID.getLong(buffer, at),
                    new End(
                        McmMsg.SPORT.get(buffer, at),
                        McmAddr.QPN.get(buffer, at + McmMsg.SADDR2_AT)),
                    new End(
                        McmMsg.DPORT.get(buffer, at)
                            + (datagram && op == CmOp.REQ ? PortNumbers.DATAGRAM : 0),
                        McmAddr.QPN.get(buffer, at + McmMsg.DADDR2_AT)),
                    McmMsg.S_ID.get(buffer, at),
                    McmMsg.D_ID.get(buffer, at),
                    new Rings(
                        McmWrcInfo.WR_END.get(buffer, rings),
                        McmWrcInfo.WC_END.get(buffer, rings),
                        McmWrcInfo.WR_SZ.get(buffer, rings) == STREAM_SLOT_BYTES),
                    ByteBuffer.wrap(Arrays.copyOf(McmMsg.P_DATA.get(buffer, at), dataBytes))));
  }

  /** Writes all 256 bytes. */
  public void encode(ByteBuffer buffer, int at) {
    buffer.put(at, new byte[McmMsg.LAYOUT.size()]);
    McmMsg.VER.put(buffer, at, VERSION);
    McmMsg.OP.put(buffer, at, op.code);
    McmMsg.SPORT.put(buffer, at, PortNumbers.within(source.port()));
    McmMsg.DPORT.put(buffer, at, PortNumbers.within(target.port()));
    McmMsg.S_ID.put(buffer, at, user);
    McmMsg.D_ID.put(buffer, at, client);
    McmMsg.P_SIZE.put(buffer, at, data.capacity());
    McmMsg.P_DATA.put(buffer, at, privateData());
    McmMsg.SYS_GUID.put(buffer, at, id);
    encodeAddress(buffer, at + McmMsg.SADDR1_AT, source);
    encodeAddress(buffer, at + McmMsg.SADDR2_AT, source);
    encodeAddress(buffer, at + McmMsg.DADDR1_AT, target);
    encodeAddress(buffer, at + McmMsg.DADDR2_AT, target);
    if (op == CmOp.REQ && PortNumbers.isDatagram(target.port())) {
      McmAddr.QP_TYPE.put(buffer, at + McmMsg.DADDR2_AT, UNRELIABLE_DATAGRAM);
    }
    int ringsAt = at + McmMsg.P_PROXY_AT;
    int slotBytes = rings.stream() ? STREAM_SLOT_BYTES : WR_SLOT_BYTES;
    McmWrcInfo.WR_LEN.put(buffer, ringsAt, slotBytes * (rings.wrEnd() + 1L));
    McmWrcInfo.WR_SZ.put(buffer, ringsAt, slotBytes);
    McmWrcInfo.WR_END.put(buffer, ringsAt, rings.wrEnd());
    McmWrcInfo.WC_LEN.put(buffer, ringsAt, WC_SLOT_BYTES * (rings.wcEnd() + 1L));
    McmWrcInfo.WC_SZ.put(buffer, ringsAt, WC_SLOT_BYTES);
    McmWrcInfo.WC_END.put(buffer, ringsAt, rings.wcEnd());
  }

  private static void encodeAddress(ByteBuffer buffer, int at, End end) {
    McmAddr.QPN.put(buffer, at, end.number());
    McmAddr.EP_MAP.put(buffer, at, FULL_OFFLOAD);
    McmAddr.QP_TYPE.put(buffer, at, RELIABLE_CONNECTION);
  }
}
