package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.mcm.McmAddr;

/**
 * CONNECT. A peer_addr with a QPN names an upstream peer. Otherwise a daemon_port of 0 means this
 * daemon. The response has the connection's id.
 */
public final class MixConnect {
  public static final Layout LAYOUT = new Layout("mix_connect", 138);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned QP_ID = LAYOUT.u32("qp_id");
  public static final Field.Unsigned TIMEOUT_MS = LAYOUT.u32("timeout_ms");
  public static final Field.Bytes DAEMON_IP = LAYOUT.bytes("daemon_ip", 16);
  public static final Field.Unsigned DAEMON_PORT = LAYOUT.u16("daemon_port");
  public static final Field.Unsigned PORT = LAYOUT.u16("port");
  public static final Field.Unsigned P_SIZE = LAYOUT.u16("p_size");
  public static final Field.Bytes P_DATA = LAYOUT.bytes("p_data", 64);
  public static final Field.Unsigned CONNECTION_ID = LAYOUT.u64("connection_id");
  public static final int PEER_ADDR_AT = LAYOUT.nested("peer_addr", McmAddr.LAYOUT);

  private MixConnect() {}
}
