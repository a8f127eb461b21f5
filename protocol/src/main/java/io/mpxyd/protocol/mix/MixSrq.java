package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** SRQ_MODIFY. */
public final class MixSrq {
  public static final Layout LAYOUT = new Layout("mix_srq", 24);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned SRQ_ID = LAYOUT.u32("srq_id");
  public static final Field.Unsigned LIMIT = LAYOUT.u32("limit");
  public static final Field.Unsigned ZONE = LAYOUT.u64("zone");

  private MixSrq() {}
}
