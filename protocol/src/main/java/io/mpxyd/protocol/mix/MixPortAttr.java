package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** The response to QUERY_PORT. */
public final class MixPortAttr {
  public static final Layout LAYOUT = new Layout("mix_port_attr", 50);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned GID_TBL_LEN = LAYOUT.u64("gid_tbl_len");
  public static final Field.Unsigned PORT_CAP_FLAGS = LAYOUT.u32("port_cap_flags");
  public static final Field.Unsigned MAX_MSG_SZ = LAYOUT.u32("max_msg_sz");
  public static final Field.Unsigned BAD_PKEY_CNTR = LAYOUT.u32("bad_pkey_cntr");
  public static final Field.Unsigned QKEY_VIOL_CNTR = LAYOUT.u32("qkey_viol_cntr");
  public static final Field.Unsigned PKEY_TBL_LEN = LAYOUT.u16("pkey_tbl_len");
  public static final Field.Unsigned LID = LAYOUT.u16("lid");
  public static final Field.Unsigned SM_LID = LAYOUT.u16("sm_lid");
  public static final Field.Unsigned LMC = LAYOUT.u8("lmc");
  public static final Field.Unsigned MAX_VL_NUM = LAYOUT.u8("max_vl_num");
  public static final Field.Unsigned SM_SL = LAYOUT.u8("sm_sl");
  public static final Field.Unsigned SUBNET_TIMEOUT = LAYOUT.u8("subnet_timeout");
  public static final Field.Unsigned INIT_TYPE_REPLY = LAYOUT.u8("init_type_reply");
  public static final Field.Unsigned ACTIVE_WIDTH = LAYOUT.u8("active_width");
  public static final Field.Unsigned ACTIVE_SPEED = LAYOUT.u8("active_speed");
  public static final Field.Unsigned PHYS_STATE = LAYOUT.u8("phys_state");
  public static final Field.Unsigned LINK_LAYER = LAYOUT.u8("link_layer");
  public static final Field.Unsigned STATE = LAYOUT.u8("state");
  public static final Field.Unsigned MAX_MTU = LAYOUT.u8("max_mtu");
  public static final Field.Unsigned ACTIVE_MTU = LAYOUT.u8("active_mtu");

  private MixPortAttr() {}
}
