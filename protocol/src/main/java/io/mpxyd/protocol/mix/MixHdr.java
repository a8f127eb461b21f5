package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** The start of every MIX message. The meaning of req_id depends on the op. */
public final class MixHdr {
  public static final Layout LAYOUT = new Layout("mix_hdr", 8);
  public static final Field.Unsigned VER = LAYOUT.u8("ver");
  public static final Field.Unsigned OP = LAYOUT.u8("op");
  public static final Field.Unsigned FLAGS = LAYOUT.u8("flags");
  public static final Field.Unsigned STATUS = LAYOUT.u8("status");
  public static final Field.Unsigned REQ_ID = LAYOUT.u32("req_id");

  private MixHdr() {}
}
