package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Layout;

/** The response to PROV_ATTR. */
public final class MixAttr {
  public static final Layout LAYOUT = new Layout("mix_attr", 128);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final int ATTR_AT = LAYOUT.nested("attr", MixProvAttr.LAYOUT);

  private MixAttr() {}
}
