package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** MR_CREATE and MR_FREE. */
public final class MixMr {
  public static final Layout LAYOUT = new Layout("mix_mr", 52);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned CTX = LAYOUT.u64("ctx");
  public static final Field.Unsigned MR_ID = LAYOUT.u32("mr_id");
  public static final Field.Unsigned MR_LEN = LAYOUT.u32("mr_len");
  public static final Field.Unsigned IB_LKEY = LAYOUT.u32("ib_lkey");
  public static final Field.Unsigned IB_RKEY = LAYOUT.u32("ib_rkey");
  public static final Field.Unsigned IB_ADDR = LAYOUT.u64("ib_addr");
  public static final Field.Unsigned SCI_ADDR = LAYOUT.u64("sci_addr");
  public static final Field.Unsigned SCI_OFF = LAYOUT.u32("sci_off");

  private MixMr() {}
}
