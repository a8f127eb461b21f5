package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** DISCONNECT: deliver what is posted, and abort when the time is up or if it is 0. No response. */
public final class MixDisconnect {
  public static final Layout LAYOUT = new Layout("mix_disconnect", 16);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned QP_ID = LAYOUT.u32("qp_id");
  public static final Field.Unsigned TIMEOUT_MS = LAYOUT.u32("timeout_ms");

  private MixDisconnect() {}
}
