package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** ASYNC_EVENT, with verbs' types. */
public final class MixAsync {
  public static final int QP_FATAL = 1;
  public static final int QP_REQ_ERR = 2;
  public static final int QP_ACCESS_ERR = 3;
  public static final int SQ_DRAINED = 5;
  public static final int SRQ_LIMIT_REACHED = 15;
  public static final int QP_LAST_WQE_REACHED = 16;

  public static final Layout LAYOUT = new Layout("mix_async", 16);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned ID = LAYOUT.u32("id");
  public static final Field.Unsigned TYPE = LAYOUT.u32("type");

  private MixAsync() {}
}
