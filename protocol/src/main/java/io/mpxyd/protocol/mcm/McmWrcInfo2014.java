package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** The ring descriptor as peers of 2014 send it, with only the low half of each length. */
public final class McmWrcInfo2014 {
  public static final Layout LAYOUT = new Layout("mcm_wrc_info_2014", 40);
  public static final Field.Unsigned WR_ADDR = LAYOUT.u64("wr_addr");
  public static final Field.Unsigned WR_RKEY = LAYOUT.u32("wr_rkey");
  public static final Field.Unsigned WR_LEN = LAYOUT.u16("wr_len");

  static {
    LAYOUT.skip(2);
  }

  public static final Field.Unsigned WR_SZ = LAYOUT.u16("wr_sz");
  public static final Field.Unsigned WR_END = LAYOUT.u16("wr_end");
  public static final Field.Unsigned WC_ADDR = LAYOUT.u64("wc_addr");
  public static final Field.Unsigned WC_RKEY = LAYOUT.u32("wc_rkey");
  public static final Field.Unsigned WC_LEN = LAYOUT.u16("wc_len");

  static {
    LAYOUT.skip(2);
  }

  public static final Field.Unsigned WC_SZ = LAYOUT.u16("wc_sz");
  public static final Field.Unsigned WC_END = LAYOUT.u16("wc_end");

  private McmWrcInfo2014() {}
}
