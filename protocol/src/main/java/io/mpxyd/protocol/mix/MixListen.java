package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** LISTEN. */
public final class MixListen {
  public static final Layout LAYOUT = new Layout("mix_listen", 20);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned SP_CTX = LAYOUT.u64("sp_ctx");
  public static final Field.Unsigned SID = LAYOUT.u16("sid");
  public static final Field.Unsigned BACKLOG = LAYOUT.u16("backlog");

  private MixListen() {}
}
