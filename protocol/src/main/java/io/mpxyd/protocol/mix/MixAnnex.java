package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.Limits;

/** CM_ANNEX: more private data, for the message that follows. */
public final class MixAnnex {
  public static final Layout LAYOUT = new Layout("mix_annex", 200);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Bytes ANNEX = LAYOUT.bytes("annex", Limits.ANNEX_BYTES);

  private MixAnnex() {}
}
