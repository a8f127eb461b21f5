package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.mcm.McmAddr;

/** IA_OPEN. */
public final class MixOpen {
  public static final Layout LAYOUT = new Layout("mix_open", 118);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Chars NAME = LAYOUT.chars("name", 64);
  public static final Field.Unsigned PORT = LAYOUT.u16("port");
  public static final int DEV_ATTR_AT = LAYOUT.nested("dev_attr", MixDevAttr.LAYOUT);
  public static final int DEV_ADDR_AT = LAYOUT.nested("dev_addr", McmAddr.LAYOUT);

  private MixOpen() {}
}
