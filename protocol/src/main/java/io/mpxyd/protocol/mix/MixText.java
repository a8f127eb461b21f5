package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** ERROR_TEXT: explains the failed response or event that follows, or the hang-up. */
public final class MixText {
  public static final Layout LAYOUT = new Layout("mix_text", 512);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Chars TEXT = LAYOUT.chars("text", 504);

  private MixText() {}
}
