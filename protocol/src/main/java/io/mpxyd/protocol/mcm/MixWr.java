package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** A work request, without its buffers. */
public final class MixWr {
  public static final Layout LAYOUT = new Layout("mix_wr", 56);
  public static final Field.Unsigned WR_ID = LAYOUT.u64("wr_id");
  public static final Field.Unsigned NUM_SGE = LAYOUT.u32("num_sge");
  public static final Field.Unsigned OPCODE = LAYOUT.u32("opcode");
  public static final Field.Unsigned SEND_FLAGS = LAYOUT.u32("send_flags");
  public static final Field.Unsigned IMM_DATA = LAYOUT.u32("imm_data");
  public static final Field.Unsigned REMOTE_ADDR = LAYOUT.u64("remote_addr");
  public static final Field.Unsigned RKEY = LAYOUT.u32("rkey");

  private MixWr() {}
}
