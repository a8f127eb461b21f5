package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** ENDED: the one event for a connection that has ended or failed, with its {@link Cause}. */
public final class MixEnded {
  public static final Layout LAYOUT = new Layout("mix_ended", 512);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned QP_ID = LAYOUT.u32("qp_id");
  public static final Field.Unsigned CAUSE = LAYOUT.u8("cause");
  public static final Field.Unsigned P_SIZE = LAYOUT.u8("p_size");
  public static final Field.Bytes P_DATA = LAYOUT.bytes("p_data", 64);
  public static final Field.Chars TEXT = LAYOUT.chars("text", 434);

  private MixEnded() {}
}
