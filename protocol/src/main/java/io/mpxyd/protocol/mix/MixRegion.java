package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** REGION_MAP, which comes with a memfd, the later event REGION_READY, and REGION_REGISTER. */
public final class MixRegion {
  public static final Layout LAYOUT = new Layout("mix_region", 20);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned REGION_ID = LAYOUT.u32("region_id");
  public static final Field.Unsigned SIZE = LAYOUT.u64("size");

  private MixRegion() {}
}
