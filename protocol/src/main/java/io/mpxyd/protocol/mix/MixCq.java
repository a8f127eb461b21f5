package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** CQ_CREATE. */
public final class MixCq {
  public static final Layout LAYOUT = new Layout("mix_cq", 60);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned CQ_CTX = LAYOUT.u64("cq_ctx");
  public static final Field.Unsigned CQ_LEN = LAYOUT.u32("cq_len");
  public static final Field.Unsigned CQ_ID = LAYOUT.u32("cq_id");
  public static final Field.Unsigned WR_ID = LAYOUT.u64("wr_id");
  public static final Field.Unsigned STATUS = LAYOUT.u32("status");
  public static final Field.Unsigned OPCODE = LAYOUT.u32("opcode");
  public static final Field.Unsigned VENDOR_ERR = LAYOUT.u32("vendor_err");
  public static final Field.Unsigned BYTE_LEN = LAYOUT.u32("byte_len");
  public static final Field.Unsigned QP_NUM = LAYOUT.u32("qp_num");
  public static final Field.Unsigned SRC_QP = LAYOUT.u32("src_qp");
  public static final Field.Unsigned WC_FLAGS = LAYOUT.u32("wc_flags");

  private MixCq() {}
}
