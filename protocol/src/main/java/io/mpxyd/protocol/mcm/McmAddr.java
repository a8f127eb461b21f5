package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;
import java.nio.ByteOrder;

/** A queue pair's address. Between our daemons the GID is an IP address and the LID a TCP port. */
public final class McmAddr {
  public static final Layout LAYOUT = new Layout("mcm_addr", 28);
  public static final Field.Unsigned FAMILY = LAYOUT.unsigned("family", 2, ByteOrder.LITTLE_ENDIAN);
  public static final Field.Unsigned LID = LAYOUT.u16("lid");
  public static final Field.Unsigned QPN = LAYOUT.u32("qpn");
  public static final Field.Bytes GID = LAYOUT.bytes("gid", 16);
  public static final Field.Unsigned PORT = LAYOUT.u8("port");
  public static final Field.Unsigned EP_MAP = LAYOUT.u8("ep_map");
  public static final Field.Unsigned SL = LAYOUT.u8("sl");
  public static final Field.Unsigned QP_TYPE = LAYOUT.u8("qp_type");

  private McmAddr() {}
}
