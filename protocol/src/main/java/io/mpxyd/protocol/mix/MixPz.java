package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** PZ_CREATE and PZ_FREE. */
public final class MixPz {
  public static final Layout LAYOUT = new Layout("mix_pz", 24);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned CTX = LAYOUT.u64("ctx");
  public static final Field.Unsigned IB_PD = LAYOUT.u64("ib_pd");

  private MixPz() {}
}
