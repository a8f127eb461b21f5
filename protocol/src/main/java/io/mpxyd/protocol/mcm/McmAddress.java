package io.mpxyd.protocol.mcm;

import java.nio.ByteBuffer;

/**
 * An {@link McmAddr} on an RDMA fabric, without its port and service level, which are always 0.
 *
 * @param kind the ep_map: which of the endpoint's queue pairs a daemon holds
 */
public record McmAddress(
    int family, int lid, int qpn, long gidHigh, long gidLow, int kind, int qpType) {
  public static final McmAddress NONE = new McmAddress(0, 0, 0, 0, 0, 0, 0);

  public static final int HST = 1;
  public static final int MSS = 2;
  public static final int MXS = 3;
  public static final int MFO = 4;

  private static final int PUBLISHED_FAMILY = 10;
  private static final int RELIABLE = 2;
  private static final int DATAGRAM = 4;

  /** What a listener hands out: its connection manager's datagram queue pair. */
  public static McmAddress published(int lid, int qpn, long gidHigh, long gidLow, int kind) {
    return new McmAddress(PUBLISHED_FAMILY, lid, qpn, gidHigh, gidLow, kind, DATAGRAM);
  }

  public static McmAddress get(ByteBuffer buffer, int at) {
    ByteBuffer gid = ByteBuffer.wrap(McmAddr.GID.get(buffer, at));
    return new McmAddress(
        McmAddr.FAMILY.get(buffer, at),
        McmAddr.LID.get(buffer, at),
        McmAddr.QPN.get(buffer, at),
        gid.getLong(),
        gid.getLong(),
        McmAddr.EP_MAP.get(buffer, at),
        McmAddr.QP_TYPE.get(buffer, at));
  }

  /** Writes all 28 bytes. */
  public void put(ByteBuffer buffer, int at) {
    buffer.put(at, new byte[McmAddr.LAYOUT.size()]);
    McmAddr.FAMILY.put(buffer, at, family);
    McmAddr.LID.put(buffer, at, lid);
    McmAddr.QPN.put(buffer, at, qpn);
    McmAddr.GID.put(
        buffer, at, ByteBuffer.allocate(2 * Long.BYTES).putLong(gidHigh).putLong(gidLow).array());
    McmAddr.EP_MAP.put(buffer, at, kind);
    McmAddr.QP_TYPE.put(buffer, at, qpType);
  }

  public boolean isPublished() {
    return qpType == DATAGRAM;
  }

  /** Whether data for it goes through a WR ring. Otherwise it goes straight into its memory. */
  public boolean hasProxyIn() {
    return kind == MXS || kind == MFO;
  }

  /** A connection's queue pair on the same port. */
  public McmAddress reliable(int number) {
    return new McmAddress(0, lid, number, gidHigh, gidLow, kind, RELIABLE);
  }

  public McmAddress withQpn(int number) {
    return new McmAddress(family, lid, number, gidHigh, gidLow, kind, qpType);
  }
}
