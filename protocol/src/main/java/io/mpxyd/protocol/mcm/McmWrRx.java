package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** A slot of a WR ring on an RDMA device. */
public final class McmWrRx {
  public static final Layout LAYOUT = new Layout("mcm_wr_rx", 256);
  public static final int WR_AT = LAYOUT.nested("wr", MixWr.LAYOUT);
  public static final int SG_AT = LAYOUT.array("sg", MixSge.LAYOUT, 4);
  public static final Field.Unsigned ORG_ID = LAYOUT.u64("org_id");
  public static final Field.Unsigned CONTEXT = LAYOUT.u64("context");
  public static final Field.Unsigned M_IDX = LAYOUT.u32("m_idx");
  public static final Field.Unsigned W_IDX = LAYOUT.u32("w_idx");
  public static final Field.Unsigned S_IDX = LAYOUT.u32("s_idx");
  public static final Field.Unsigned FLAGS = LAYOUT.u32("flags");
  public static final Field.Unsigned TIME = LAYOUT.u32("time");
  public static final Field.Unsigned QCNT = LAYOUT.u32("qcnt");
  public static final Field.Bytes INLINE_DATA = LAYOUT.bytes("inline_data", 96);

  private McmWrRx() {}
}
