package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** A work completion. */
public final class MixWc {
  public static final Layout LAYOUT = new Layout("mix_wc", 46);
  public static final Field.Unsigned WR_ID = LAYOUT.u64("wr_id");
  public static final Field.Unsigned STATUS = LAYOUT.u32("status");
  public static final Field.Unsigned OPCODE = LAYOUT.u32("opcode");
  public static final Field.Unsigned VENDOR_ERR = LAYOUT.u32("vendor_err");
  public static final Field.Unsigned BYTE_LEN = LAYOUT.u32("byte_len");
  public static final Field.Unsigned IMM_DATA = LAYOUT.u32("imm_data");
  public static final Field.Unsigned QP_NUM = LAYOUT.u32("qp_num");
  public static final Field.Unsigned SRC_QP = LAYOUT.u32("src_qp");
  public static final Field.Unsigned WC_FLAGS = LAYOUT.u32("wc_flags");
  public static final Field.Unsigned PKEY_INDEX = LAYOUT.u16("pkey_index");
  public static final Field.Unsigned SLID = LAYOUT.u16("slid");
  public static final Field.Unsigned SL = LAYOUT.u8("sl");
  public static final Field.Unsigned DLID_PATH_BITS = LAYOUT.u8("dlid_path_bits");

  private MixWc() {}
}
