package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** A slot of a WC ring on an RDMA device. */
public final class McmWcRx {
  public static final Layout LAYOUT = new Layout("mcm_wc_rx", 80);
  public static final int WC_AT = LAYOUT.nested("wc", MixWc.LAYOUT);
  public static final Field.Unsigned ORG_ID = LAYOUT.u64("org_id");
  public static final Field.Unsigned CONTEXT = LAYOUT.u64("context");
  public static final Field.Unsigned WR_IDX = LAYOUT.u32("wr_idx");
  public static final Field.Unsigned WR_TL = LAYOUT.u32("wr_tl");
  public static final Field.Unsigned FLAGS = LAYOUT.u32("flags");
  public static final Field.Bytes RSV = LAYOUT.bytes("rsv", 6);

  private McmWcRx() {}
}
