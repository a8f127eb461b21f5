package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.mcm.McmMsg;

/** A connection request, answer or event, with its MCM message. */
public final class MixCm {
  public static final Layout LAYOUT = new Layout("mix_cm", 288);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned SP_CTX = LAYOUT.u64("sp_ctx");
  public static final Field.Unsigned CM_CTX = LAYOUT.u64("cm_ctx");
  public static final Field.Unsigned CM_ID = LAYOUT.u32("cm_id");
  public static final Field.Unsigned QP_ID = LAYOUT.u32("qp_id");
  public static final int MSG_AT = LAYOUT.nested("msg", McmMsg.LAYOUT);

  private MixCm() {}
}
