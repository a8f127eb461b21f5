package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.mcm.MixWc;

/** DTO_EVENT. */
public final class MixDtoComp {
  public static final Layout LAYOUT = new Layout("mix_dto_comp", 208);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned CQ_CTX = LAYOUT.u64("cq_ctx");
  public static final Field.Unsigned CQ_ID = LAYOUT.u32("cq_id");
  public static final Field.Unsigned WC_CNT = LAYOUT.u32("wc_cnt");
  public static final int WC_AT = LAYOUT.array("wc", MixWc.LAYOUT, 4);

  private MixDtoComp() {}
}
