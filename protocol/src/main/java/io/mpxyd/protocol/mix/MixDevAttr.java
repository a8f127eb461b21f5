package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** Transport settings of a device. */
public final class MixDevAttr {
  public static final Layout LAYOUT = new Layout("mix_dev_attr", 16);
  public static final Field.Unsigned ACK_TIMER = LAYOUT.u8("ack_timer");
  public static final Field.Unsigned ACK_RETRY = LAYOUT.u8("ack_retry");
  public static final Field.Unsigned RNR_TIMER = LAYOUT.u8("rnr_timer");
  public static final Field.Unsigned RNR_RETRY = LAYOUT.u8("rnr_retry");
  public static final Field.Unsigned GLOBAL = LAYOUT.u8("global");
  public static final Field.Unsigned HOP_LIMIT = LAYOUT.u8("hop_limit");
  public static final Field.Unsigned TCLASS = LAYOUT.u8("tclass");
  public static final Field.Unsigned SL = LAYOUT.u8("sl");
  public static final Field.Unsigned MTU = LAYOUT.u8("mtu");
  public static final Field.Unsigned RD_ATOM_IN = LAYOUT.u8("rd_atom_in");
  public static final Field.Unsigned RD_ATOM_OUT = LAYOUT.u8("rd_atom_out");
  public static final Field.Unsigned PKEY_IDX = LAYOUT.u8("pkey_idx");
  public static final Field.Unsigned PKEY = LAYOUT.u16("pkey");
  public static final Field.Unsigned MAX_INLINE = LAYOUT.u16("max_inline");

  private MixDevAttr() {}
}
