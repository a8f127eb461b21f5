package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** The connection manager's message of MIX version 4. */
public final class McmMsgCompat {
  public static final Layout LAYOUT = new Layout("mcm_msg_compat", 208);
  public static final Field.Unsigned VER = LAYOUT.u16("ver");
  public static final Field.Unsigned OP = LAYOUT.u16("op");
  public static final Field.Unsigned SPORT = LAYOUT.u16("sport");
  public static final Field.Unsigned DPORT = LAYOUT.u16("dport");
  public static final Field.Unsigned SQPN = LAYOUT.u32("sqpn");
  public static final Field.Unsigned DQPN = LAYOUT.u32("dqpn");
  public static final Field.Unsigned P_SIZE = LAYOUT.u16("p_size");
  public static final Field.Unsigned S_ID = LAYOUT.u32("s_id");
  public static final Field.Unsigned D_ID = LAYOUT.u32("d_id");
  public static final Field.Unsigned RD_IN = LAYOUT.u8("rd_in");
  public static final Field.Bytes RESV = LAYOUT.bytes("resv", 5);
  public static final int SADDR_AT = LAYOUT.nested("saddr", McmAddr.LAYOUT);
  public static final int SADDR2_AT = LAYOUT.nested("saddr2", McmAddr.LAYOUT);
  public static final int DADDR_AT = LAYOUT.nested("daddr", McmAddr.LAYOUT);
  public static final int DADDR2_AT = LAYOUT.nested("daddr2", McmAddr.LAYOUT);
  public static final Field.Bytes P_DATA = LAYOUT.bytes("p_data", 64);

  private McmMsgCompat() {}
}
