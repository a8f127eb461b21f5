package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** Where an endpoint's WR and WC rings are, and their sizes. */
public final class McmWrcInfo {
  public static final Layout LAYOUT = new Layout("mcm_wrc_info", 40);
  public static final Field.Unsigned WR_ADDR = LAYOUT.u64("wr_addr");
  public static final Field.Unsigned WR_RKEY = LAYOUT.u32("wr_rkey");
  public static final Field.Unsigned WR_LEN = LAYOUT.u32("wr_len");
  public static final Field.Unsigned WR_SZ = LAYOUT.u16("wr_sz");
  public static final Field.Unsigned WR_END = LAYOUT.u16("wr_end");
  public static final Field.Unsigned WC_ADDR = LAYOUT.u64("wc_addr");
  public static final Field.Unsigned WC_RKEY = LAYOUT.u32("wc_rkey");
  public static final Field.Unsigned WC_LEN = LAYOUT.u32("wc_len");
  public static final Field.Unsigned WC_SZ = LAYOUT.u16("wc_sz");
  public static final Field.Unsigned WC_END = LAYOUT.u16("wc_end");

  private McmWrcInfo() {}
}
