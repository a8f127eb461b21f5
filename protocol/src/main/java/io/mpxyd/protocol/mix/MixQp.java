package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** QP_CREATE. */
public final class MixQp {
  public static final Layout LAYOUT = new Layout("mix_qp", 144);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final int QP_T_AT = LAYOUT.nested("qp_t", MixQpAttr.LAYOUT);
  public static final int QP_R_AT = LAYOUT.nested("qp_r", MixQpAttr.LAYOUT);
  public static final Field.Unsigned M_OFF = LAYOUT.u64("m_off");
  public static final Field.Unsigned WR_OFF = LAYOUT.u64("wr_off");
  public static final Field.Unsigned M_LEN = LAYOUT.u32("m_len");
  public static final Field.Unsigned M_SEG = LAYOUT.u32("m_seg");
  public static final Field.Unsigned WR_LEN = LAYOUT.u32("wr_len");
  public static final Field.Unsigned M_INLINE = LAYOUT.u32("m_inline");

  private MixQp() {}
}
