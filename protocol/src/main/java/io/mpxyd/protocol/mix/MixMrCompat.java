package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** MR_CREATE of MIX version 4. */
public final class MixMrCompat {
  public static final Layout LAYOUT = new Layout("mix_mr_compat", 32);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned MR_ID = LAYOUT.u32("mr_id");
  public static final Field.Unsigned LEN = LAYOUT.u32("len");
  public static final Field.Unsigned OFF = LAYOUT.u64("off");
  public static final Field.Unsigned CTX = LAYOUT.u64("ctx");

  private MixMrCompat() {}
}
