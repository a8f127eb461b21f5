package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** One side of a queue pair. */
public final class MixQpAttr {
  public static final Layout LAYOUT = new Layout("mix_qp_attr", 52);
  public static final Field.Unsigned QP_TYPE = LAYOUT.u8("qp_type");
  public static final Field.Unsigned STATE = LAYOUT.u8("state");
  public static final Field.Unsigned CUR_STATE = LAYOUT.u8("cur_state");
  public static final Field.Unsigned SQ_SIG_ALL = LAYOUT.u8("sq_sig_all");
  public static final Field.Unsigned QP_NUM = LAYOUT.u32("qp_num");
  public static final Field.Unsigned QKEY = LAYOUT.u32("qkey");
  public static final Field.Unsigned MAX_SEND_WR = LAYOUT.u32("max_send_wr");
  public static final Field.Unsigned MAX_RECV_WR = LAYOUT.u32("max_recv_wr");
  public static final Field.Unsigned MAX_SEND_SGE = LAYOUT.u32("max_send_sge");
  public static final Field.Unsigned MAX_RECV_SGE = LAYOUT.u32("max_recv_sge");
  public static final Field.Unsigned MAX_INLINE_DATA = LAYOUT.u32("max_inline_data");
  public static final Field.Unsigned QP_ID = LAYOUT.u32("qp_id");
  public static final Field.Unsigned SCQ_ID = LAYOUT.u32("scq_id");
  public static final Field.Unsigned RCQ_ID = LAYOUT.u32("rcq_id");
  public static final Field.Unsigned CTX = LAYOUT.u64("ctx");

  private MixQpAttr() {}
}
