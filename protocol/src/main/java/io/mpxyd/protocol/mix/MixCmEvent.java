package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** CM_EVENT. */
public final class MixCmEvent {
  public static final Layout LAYOUT = new Layout("mix_cm_event", 36);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned CM_CTX = LAYOUT.u64("cm_ctx");
  public static final Field.Unsigned QP_CTX = LAYOUT.u64("qp_ctx");
  public static final Field.Unsigned CM_ID = LAYOUT.u32("cm_id");
  public static final Field.Unsigned QP_ID = LAYOUT.u32("qp_id");
  public static final Field.Unsigned EVENT = LAYOUT.u32("event");

  private MixCmEvent() {}
}
