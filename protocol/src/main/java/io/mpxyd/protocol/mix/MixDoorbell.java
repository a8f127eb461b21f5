package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** DOORBELL_OPEN: where the ready map lies. The response comes with an eventfd. */
public final class MixDoorbell {
  public static final Layout LAYOUT = new Layout("mix_doorbell", 20);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned REGION_ID = LAYOUT.u32("region_id");
  public static final Field.Unsigned OFFSET = LAYOUT.u64("offset");

  private MixDoorbell() {}
}
